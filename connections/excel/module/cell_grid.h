#pragma once

#include "connections/excel/module/sheet_source.h"
#include "connections/files/cell_types.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// The rows of data among the cells of one block, in the chosen columns of `types`, which knows the workbook
/// by the number `file`. `rowBefore` is the block's, and `extraRows` may be null.
ScanResult readSheetRows(const SheetCells& cells, uint32_t rowBefore, const SheetSource& source,
                         const ExtraRows* extraRows, const CellTypes& types, size_t file,
                         const std::vector<size_t>& columns, const std::string& fileName);

}
