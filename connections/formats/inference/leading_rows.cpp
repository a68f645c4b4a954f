#include "connections/formats/inference/leading_rows.h"

#include "connections/formats/inference/table_words.h"

#include <algorithm>
#include <array>
#include <map>

namespace rowflow {

size_t LeadingRow::filled() const {
    return std::ranges::count_if(cells, isFilled);
}

size_t LeadingRow::width() const {
    return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), isFilled);
}

TableShape commonestShape(LeadingRows rows, size_t leastCells) {
    std::map<size_t, size_t> counts;
    TableShape best;
    for (const LeadingRow& row : rows) {
        if (row.cells.size() >= leastCells)
            best = std::max(best, {++counts[row.cells.size()], row.cells.size()});
    }
    return best;
}

LeadingRows rowsBelow(LeadingRows table) {
    constexpr size_t rowsCompared = 30;
    while (table.size() > 2 && table[0].filled() > 1 && table.back().filled() == 1 &&
           table.back().width() == 1 && !readsAsValue(table.back().cells[0]))
        table = table.first(table.size() - 1);
    return table.subspan(1, std::min(table.size() - 1, rowsCompared));
}

CellKind kindOfColumn(LeadingRows rows, size_t column) {
    std::array<size_t, 5> counts{};
    for (const LeadingRow& row : rows)
        ++counts[static_cast<size_t>(kindOfCell(row.cell(column)))];
    const size_t filled = rows.size() - counts[0];
    for (const CellKind kind : {CellKind::Number, CellKind::Time, CellKind::Bool}) {
        if (counts[static_cast<size_t>(kind)] * 2 > filled)
            return kind;
    }
    return filled == 0 ? CellKind::Empty : CellKind::Text;
}

}
