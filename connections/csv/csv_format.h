#pragma once

#include "connections/files/output_buffer.h"
#include "runtime/columns/batch.h"

namespace rowflow {

struct CsvStyle {
    char separator = ',';
    /// At most two bytes.
    std::string lineEnd = "\n";
};

/// The rows as CSV text, with quotes only where they are needed.
OutputBuffer formatCsv(const Batch& batch, const CsvStyle& style);

}
