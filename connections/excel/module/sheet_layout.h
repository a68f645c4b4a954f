#pragma once

#include "connections/excel/module/sheet_cells.h"

namespace rowflow {

using SheetRowCells = std::pair<uint32_t, std::span<const SheetCell>>;

/// Where the table lies on a sheet.
struct SheetLayout {
    /// None where the range is empty.
    std::vector<std::string> names;
    uint32_t firstColumn = 1;
    /// The first row after the header.
    uint32_t firstRow = 1;
    /// The first text above the header.
    std::string title;

    bool holds(const SheetCell& cell) const { return cell.column - firstColumn < names.size(); }
};

/// Judges by the first rows that are not blank, each with its number.
SheetLayout findSheetLayout(std::span<const SheetRowCells> rows, const CellRange& range, bool hasHeader);

}
