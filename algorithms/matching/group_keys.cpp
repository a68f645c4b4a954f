#include "algorithms/matching/group_keys.h"

#include "runtime/columns/convert.h"
#include "runtime/columns/row_codec.h"
#include "runtime/flow/settings.h"
#include "runtime/values/number_text.h"

#include <algorithm>
#include <cmath>

namespace rowflow {
namespace {

/// A hash and a length come before the group's key.
constexpr size_t clusteringHeadSize = sizeof(uint64_t) + sizeof(uint32_t);

/// The key of a NULL in a single text column. No UTF-8 text holds this byte.
constexpr char nullMark = '\xFD';

/// JSON says which of its values are numbers, so 1.10 and 1.1 are one.
ColumnPtr withCanonicalNumbers(const ColumnPtr& json) {
    RowList rows;
    for (uint32_t row = 0; row < json->size(); ++row) {
        if (!json->isNull(row) && isJsonNumber(json->texts()[row]))
            rows.push_back(row);
    }
    if (rows.empty())
        return json;
    auto cells = relabel(*json, {Type::Text});
    scatter(*cells, *canonicalForGroups(relabel(*take(*json, rows), {Type::Float, Encoding::Spelled})).texts,
            rows);
    return cells;
}

/// For cells that are stored as values: a column that packs to the same bytes exactly where they are equal.
ColumnPtr canonicalValues(const ColumnPtr& column) {
    const ColumnType& type = column->type();
    if (type.type == Type::Json)
        return withCanonicalNumbers(column);
    if (type.type != Type::Decimal && type.type != Type::Float)
        return column;
    auto cells = relabel(*column, type);
    for (size_t row = 0; row < cells->size(); ++row) {
        if (type.type == Type::Decimal)
            cells->values<Decimal>()[row] = withoutTrailingZeros(cells->values<Decimal>()[row]);
        else if (double& value = cells->values<double>()[row]; value == 0 || std::isnan(value))
            value = value == 0 ? 0.0 : std::nan("");
    }
    return cells;
}

}

Keys groupKeys(std::span<const ColumnPtr> columns, size_t rows, CutIds cutIds) {
    std::vector<ColumnPtr> parts;
    std::shared_ptr<Column> spellings;
    for (const ColumnPtr& column : columns) {
        if (cutIds == CutIds::Note)
            addSpellings(spellings, parts.size(), *column, rowsWithCutIds(*column));
        if (column->type().encoding == Encoding::Value) {
            parts.push_back(canonicalValues(column));
            continue;
        }
        const CanonicalCells canonical = canonicalForGroups(column);
        addSpellings(spellings, parts.size(), *column, canonical.codeRows);
        // Packed, a NULL would keep the word that stood for it.
        const bool hasWords = columns.size() > 1 && column->hasNulls();
        parts.push_back(hasWords ? asText(relabel(*canonical.texts, column->type())) : canonical.texts);
    }
    auto keys = makeColumn({Type::Bytes}, rows);
    if (parts.size() == 1 && parts.front()->type().storage() == Type::Text) {
        const std::string_view null = keys->keepText({&nullMark, 1});
        keys->holdTextOf(*parts.front());
        for (size_t row = 0; row < rows; ++row)
            keys->texts()[row] = parts.front()->isNull(row) ? null : parts.front()->texts()[row];
    } else {
        const PackedRows packed = packRows(parts, rows);
        keys->hold(packed.bytes);
        for (size_t row = 0; row < rows; ++row)
            keys->texts()[row] = packed.row(row);
    }
    Keys hashed = hashedKeys(keys);
    hashed.spellings = spellings;
    hashed.areCells = std::ranges::equal(parts, columns) && !(parts.size() == 1 && parts.front()->hasNulls());
    return hashed;
}

void requireColumnIn(const Expression& key, const std::string& place, std::string_view text) {
    if (key.columnsUsed().empty())
        throw SettingError(
            place,
            fmt::format("{} is the same for every row. Name a column, in double quotes if need be.", text));
}

ColumnPtr clusteringKeys(const Keys& keys, const ColumnPtr& ranks) {
    auto clustering = makeColumn({Type::Bytes}, keys.hashes.size());
    const size_t rows = clustering->size();
    const std::string_view* groups = keys.bytes->texts();
    const std::string_view* ranked = ranks ? ranks->texts() : nullptr;
    size_t total = rows * clusteringHeadSize;
    for (size_t row = 0; row < rows; ++row)
        total += groups[row].size() + (ranked ? ranked[row].size() : 0);
    char* out = clustering->startText(total);
    for (size_t row = 0; row < rows; ++row) {
        const auto size = static_cast<uint32_t>(groups[row].size());
        std::memcpy(out, &keys.hashes[row], sizeof(uint64_t));
        std::memcpy(out + sizeof(uint64_t), &size, sizeof size);
        out = packed::copyText(out + clusteringHeadSize, groups[row]);
        if (ranked)
            out = packed::copyText(out, ranked[row]);
        clustering->texts()[row] = clustering->finishText(out);
    }
    return clustering;
}

std::string_view groupIn(std::string_view clusteringKey) {
    uint32_t size = 0;
    std::memcpy(&size, clusteringKey.data() + sizeof(uint64_t), sizeof size);
    return clusteringKey.substr(0, clusteringHeadSize + size);
}

}
