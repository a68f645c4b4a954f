#include "tests/support/sample_rows.h"

#include "runtime/columns/convert.h"

#include <stdexcept>

namespace rowflow::test {

ColumnPtr columnOf(const ColumnType& type, const std::vector<std::string>& cells) {
    auto text = makeColumn(type.encoding == Encoding::Value ? ColumnType{Type::Text} : type, cells.size());
    for (size_t row = 0; row < cells.size(); ++row) {
        if (cells[row] == "NULL")
            text->setNull(row);
        else
            text->setText(row, cells[row]);
    }
    if (type.encoding != Encoding::Value)
        return text;
    RowErrors errors;
    ColumnPtr values = convert(text, type.type, errors);
    if (!errors.empty())
        throw std::invalid_argument(errors.inRowOrder().front().message);
    return values;
}

std::string cellsOf(const Column& column) {
    std::string cells;
    for (size_t row = 0; row < column.size(); ++row)
        cells += (row > 0 ? "|" : "") + (column.isNull(row) ? "NULL" : spell(column, row));
    return cells;
}

}
