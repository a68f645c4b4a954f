#pragma once

#include "connections/csv/csv_layout.h"
#include "connections/files/cell_types.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// The rows of a block as batch columns, the chosen ones only. Without `types` every column is text.
ScanResult readCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes* types,
                       const std::vector<size_t>& columns, const std::string& fileName);

}
