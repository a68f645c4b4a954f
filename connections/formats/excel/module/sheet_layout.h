#pragma once

#include "connections/formats/excel/module/sheet_cells.h"
#include "connections/formats/inference/table_header.h"

namespace rowflow {

using SheetRowCells = std::pair<uint32_t, std::span<const SheetCell>>;

/// Where the table lies on a sheet.
struct SheetLayout {
    /// None where the range is empty.
    std::vector<std::string> names;
    uint32_t firstColumn = 1;
    /// The first and the last row of data.
    uint32_t firstRow = 1;
    uint32_t lastRow = UINT32_MAX;
    /// 0 where there is none.
    uint32_t headerRow = 0;
    /// The header as it is written, or empty.
    std::vector<std::string> header;
    StartNotes notes;

    bool holds(const SheetCell& cell) const { return cell.column - firstColumn < names.size(); }
    /// Sets the columns and their names from the rows that belong to the table.
    void fitColumnsTo(std::span<const SheetRowCells> rows, const CellRange& range);
    /// Sets `texts` to a trimmed text for each column. False if a cell lies outside them.
    bool spread(std::span<const SheetCell> cells, std::vector<std::string_view>& texts) const;
};

/// Judges by the first rows that are not blank, each with its number, and the settings `header` and `skip`.
/// `place` names the sheet. Throws RunError.
SheetLayout findSheetLayout(std::span<const SheetRowCells> rows, const CellRange& range,
                            std::span<const CellRange> merges, const Json& settings,
                            const std::string& place);

}
