#pragma once

#include "connections/formats/excel/module/sheet_source.h"
#include "connections/formats/inference/cell_types.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// What the layout does not say of single rows.
struct SheetExceptions {
    /// These are skipped.
    const ExtraRows* extraRows = nullptr;
    /// Is told of a cell that is left out because it lies outside the table's columns.
    std::function<void(uint32_t row, const SheetCell&)> onOutsideCell;
};

/// The rows of data among the cells of one block, in the chosen columns of `types`, which knows the workbook
/// by the number `file`. `rowBefore` is the block's.
ScanResult readSheetRows(const SheetCells& cells, uint32_t rowBefore, const SheetSource& source,
                         const SheetExceptions& exceptions, const CellTypes& types, size_t file,
                         const std::vector<size_t>& columns, const std::string& fileName);

}
