#pragma once

#include "connections/formats/output_buffer.h"
#include "runtime/columns/batch.h"

#include <exception>

namespace rowflow {

/// What to do with a cell that a spreadsheet would run: write it as it is, put an apostrophe before it, or
/// give up.
enum class Formulas : uint8_t { Keep, Text, Refuse };

struct CsvStyle {
    char separator = ',';
    /// At most two bytes.
    std::string lineEnd = "\n";
    Formulas formulas = Formulas::Keep;
};

struct FormulaRefused : std::exception {};

/// The rows as CSV text, with quotes only where they are needed. Throws FormulaRefused.
OutputBuffer formatCsv(const Batch& batch, const CsvStyle& style);

}
