#include "nodes/flows/row_values.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

namespace rowflow {

std::vector<Json> valuesOf(const ColumnPtr& cells, RowErrors& errors) {
    const ColumnType& type = cells->type();
    RowErrors unread;
    const ColumnPtr standard = asText(type.encoding == Encoding::Spelled && type.type != Type::Text
                                          ? convert(cells, type.type, unread)
                                          : cells);
    std::vector<Json> values(cells->size());
    for (size_t row = 0; row < values.size(); ++row) {
        const std::string text(standard->texts()[row]);
        if (standard->isNull(row))
            continue;
        const bool isCode = type.encoding == Encoding::Spelled && type.spelling.units.empty() &&
                            staysText(type, cells->texts()[row]);
        values[row] = isCode                                      ? Json(cells->texts()[row])
                      : type.type == Type::Bool                   ? Json(text == "true")
                      : isNumber(type.type) && isJsonNumber(text) ? Json::number(text)
                                                                  : Json(text);
    }
    // A word among numbers is itself.
    for (const RowError& error : unread.inRowOrder()) {
        values[error.row] = cells->texts()[error.row];
        if (isAmbiguous(cells->texts()[error.row], type.type, type.spelling))
            errors.add(error.row, error.message);
    }
    return values;
}

std::vector<Json> recordsOf(const Batch& rows, const Schema& columns) {
    std::vector<Json> records(rows.rows, Json::object());
    for (size_t column = 0; column < columns.size(); ++column) {
        RowErrors errors;
        std::vector<Json> values = valuesOf(rows.columns[column], errors);
        if (!errors.empty())
            throw RunError("in column {}, {}", inQuotes(columns[column].name),
                           errors.inRowOrder().front().message);
        for (size_t row = 0; row < rows.rows; ++row)
            records[row].members().push_back({columns[column].name, std::move(values[row])});
    }
    return records;
}

}
