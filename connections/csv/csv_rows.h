#pragma once

#include "connections/csv/csv_layout.h"
#include "connections/files/cell_types.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// The rows of a block as batch columns, the chosen ones only. They are those of `types`, which knows the
/// file by the number `file`; without it they are the file's own, as text.
ScanResult readCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes* types, size_t file,
                       const std::vector<size_t>& columns, const std::string& fileName);

}
