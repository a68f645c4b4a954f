#include "nodes/enrich/cache/store_keys.h"

#include "algorithms/matching/sameness.h"
#include "runtime/columns/convert.h"

namespace rowflow {

StoreKeys::StoreKeys(const Expression& key, const Batch& rows, RowErrors& errors) {
    const ColumnPtr cells = key.evaluate(rows, errors);
    const ColumnType& type = cells->type();
    refuseCutIds(*cells, "key", errors);
    asWritten = asText(cells);
    const ColumnPtr spelled =
        type.encoding == Encoding::Value ? relabel(*asWritten, {type.type, Encoding::Spelled}) : cells;
    const CanonicalCells values = canonicalForGroups(spelled);
    auto keys = relabel(*values.texts, {Type::Text});
    keys->holdTextOf(*asWritten);
    for (size_t row = 0; row < rows.rows; ++row) {
        std::string_view& text = keys->texts()[row];
        if (errors.has(row))
            keys->setNull(row);
        else if (keys->isNull(row) || text.starts_with(strayMark) ||
                 (isNumber(type.type) && text.find('.') != std::string_view::npos))
            text = asWritten->texts()[row];
    }
    for (const uint32_t row : values.codeRows)
        keys->texts()[row] = asWritten->texts()[row];
    canonical = keys;
}

}
