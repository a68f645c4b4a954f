#include "connections/excel/module/sheet_layout.h"

#include "connections/files/table_header.h"

#include <algorithm>

namespace rowflow {
namespace {

/// The rows as a CSV file would have them, if it held only the columns of the fullest.
std::vector<LeadingRow> asLeadingRows(std::span<const SheetRowCells> rows) {
    const std::span<const SheetCell> fullest =
        std::ranges::max_element(rows, {}, [](const SheetRowCells& row) {
            return row.second.size();
        })->second;
    std::vector<LeadingRow> leading;
    uint32_t previous = rows.front().first;
    for (const auto& [number, cells] : rows) {
        LeadingRow& row =
            leading.emplace_back(LeadingRow{std::vector<std::string>(fullest.size()), number > previous + 1});
        previous = number;
        // A title may stand anywhere above the table, or to the left of it.
        const bool standsApart = cells.size() == 1 || cells.front().column < fullest.front().column ||
                                 cells.front().column > fullest.back().column;
        for (size_t index = 0; index < cells.size(); ++index) {
            const auto place = std::ranges::lower_bound(fullest, cells[index].column, {}, &SheetCell::column);
            // The start of a text is enough to judge it by, and one shared string may fill every cell.
            if (standsApart || place != fullest.end())
                row.cells[standsApart ? index : place - fullest.begin()] = cells[index].text.substr(0, 100);
        }
    }
    return leading;
}

}

SheetLayout findSheetLayout(std::span<const SheetRowCells> rows, const CellRange& range, bool hasHeader) {
    if (rows.empty())
        return {};
    const size_t top = hasHeader && !range.fixesTop
                           ? findHeader(asLeadingRows(rows.first(std::min(rows.size(), rowsExamined))))
                           : 0;
    SheetLayout layout{.firstColumn = range.fixesLeft ? range.first.column : mostSheetColumns,
                       .firstRow = rows[top].first + (hasHeader ? 1 : 0),
                       .title = top > 0 ? std::string(rows[0].second.front().text) : ""};
    uint32_t lastColumn = 0;
    for (const auto& [number, cells] : rows.subspan(top)) {
        for (const SheetCell& cell : cells) {
            if (!cell.isBlank()) {
                layout.firstColumn = std::min(layout.firstColumn, cell.column);
                lastColumn = std::max(lastColumn, cell.column);
            }
        }
    }
    std::vector<std::string> header(lastColumn - layout.firstColumn + 1);
    for (const SheetCell& cell : rows[top].second.first(hasHeader ? rows[top].second.size() : 0)) {
        if (cell.kind != SheetCell::Kind::Uncalculated && !cell.isBlank())
            header[cell.column - layout.firstColumn] = cell.text;
    }
    layout.names = columnNames(std::move(header));
    return layout;
}

}
