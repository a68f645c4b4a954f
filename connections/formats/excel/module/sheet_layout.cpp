#include "connections/formats/excel/module/sheet_layout.h"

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
    bool isInTable = false;
    uint32_t previous = rows.front().first;
    for (const auto& [number, cells] : rows) {
        LeadingRow& row =
            leading.emplace_back(LeadingRow{std::vector<std::string>(fullest.size()), number > previous + 1});
        row.isMarkedAsText.resize(fullest.size());
        previous = number;
        // A title may stand anywhere above the table, or to the left of it. Over two columns, a lone text on
        // the right may be a header.
        const bool standsApart = (cells.size() == 1 && fullest.size() > 2 && !isInTable) ||
                                 cells.front().column < fullest.front().column ||
                                 cells.front().column > fullest.back().column;
        isInTable = isInTable || cells.size() * 2 > fullest.size() + 1;
        for (size_t index = 0; index < cells.size(); ++index) {
            const auto place = std::ranges::lower_bound(fullest, cells[index].column, {}, &SheetCell::column);
            if (!standsApart && place == fullest.end())
                continue;
            const size_t at = standsApart ? index : place - fullest.begin();
            // The start of a text is enough to judge it by, and one shared string may fill every cell.
            row.cells[at] = cells[index].text.substr(0, 100);
            row.isMarkedAsText[at] = cells[index].kind == SheetCell::Kind::String;
        }
    }
    return leading;
}

/// A header whose cells are merged down over several rows has its names in the last of them.
size_t lastRowOfHeader(std::span<const SheetRowCells> rows, size_t top, std::span<const CellRange> merges) {
    const auto hasNumbers = [](const SheetRowCells& row) {
        return std::ranges::count(row.second, SheetCell::Kind::Number, &SheetCell::kind) > 0;
    };
    for (const CellRange& merge : merges) {
        if (merge.first.row != rows[top].first)
            continue;
        const auto last = std::ranges::find(rows, merge.last.row, &SheetRowCells::first);
        if (last != rows.end() && last->second.size() > 1 && !(hasNumbers(rows[top]) && hasNumbers(*last)))
            return last - rows.begin();
    }
    return top;
}

}

void SheetLayout::fitColumnsTo(std::span<const SheetRowCells> rows, const CellRange& range) {
    firstColumn = range.fixesLeft ? range.first.column : mostSheetColumns;
    uint32_t lastColumn = 0;
    std::span<const SheetCell> headerCells;
    for (const auto& [number, cells] : rows) {
        headerCells = number == headerRow ? cells : headerCells;
        for (const SheetCell& cell :
             cells.first(number == headerRow || number >= firstRow ? cells.size() : 0)) {
            if (!cell.isBlank()) {
                firstColumn = std::min(firstColumn, cell.column);
                lastColumn = std::max(lastColumn, cell.column);
            }
        }
    }
    std::vector<std::string> written(lastColumn < firstColumn ? 0 : lastColumn - firstColumn + 1);
    for (const SheetCell& cell : headerCells) {
        if (cell.kind != SheetCell::Kind::Uncalculated && !cell.isBlank())
            written[cell.column - firstColumn] = cell.text;
    }
    if (headerRow > 0)
        header = written;
    names = columnNames(std::move(written));
}

bool SheetLayout::spread(std::span<const SheetCell> cells, std::vector<std::string_view>& texts) const {
    texts.assign(names.size(), {});
    bool fits = true;
    for (const SheetCell& cell : cells) {
        if (holds(cell))
            texts[cell.column - firstColumn] = trimAscii(cell.text);
        else
            fits = fits && cell.isBlank();
    }
    return fits;
}

SheetLayout findSheetLayout(std::span<const SheetRowCells> rows, const CellRange& range,
                            std::span<const CellRange> merges, const Json& settings,
                            const std::string& place) {
    if (rows.empty())
        return {};
    const std::span<const SheetRowCells> first = rows.first(std::min(rows.size(), rowsExamined));
    const std::vector<LeadingRow> leading = asLeadingRows(first);
    const size_t top = settings["header"] != Json(false) && !range.fixesTop
                           ? lastRowOfHeader(first, findTableTop(leading), merges)
                           : 0;
    const TableStart start = settleTableStart(leading, top, settings, {place, "row", "range"},
                                              [&](size_t row) { return rows[row].first; });
    SheetLayout layout{.firstRow = rows[top + start.unitRows].first + (start.hasHeader ? 1 : 0),
                       .lastRow = range.last.row,
                       .headerRow = start.hasHeader ? rows[top].first : 0,
                       .notes = start.notes};
    layout.fitColumnsTo(rows, range);
    return layout;
}

}
