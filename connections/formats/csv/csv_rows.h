#pragma once

#include "connections/formats/csv/csv_layout.h"
#include "connections/formats/inference/cell_types.h"
#include "runtime/tables/table.h"

namespace rowflow {

struct ExtraRows;

/// What the layout does not say of single rows.
struct CsvExceptions {
    /// These are skipped.
    const ExtraRows* extraRows = nullptr;
    /// Is told of text in a column that the header leaves unnamed and the first rows left empty. Without it,
    /// that makes a bad row.
    std::function<void(uint64_t line, size_t column, std::string_view text)> onUnnamedCell;
};

/// The rows of a block as batch columns, the chosen ones only. They are those of `types`, which knows the
/// file by the number `file`; without it they are the file's own, as text.
ScanResult readCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes* types, size_t file,
                       const std::vector<size_t>& columns, const std::string& fileName,
                       const CsvExceptions& exceptions = {});

/// Adds the first `mostRows` of the block to the sample. Gives all its rows, as text.
Batch sampleCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes& types,
                    CellTypes::Sample& sample, size_t mostRows, const CsvExceptions& exceptions = {});

}
