#pragma once

// The text format of COPY: tabs between cells, \N for NULL, and backslash escapes.

#include "connections/formats/output_buffer.h"
#include "connections/sql/raw_rows.h"

namespace rowflow {

/// Adds the row in a line that has no line end.
void addCopyLine(std::string_view line, RawRows& rows);

/// Writes the row's line at `out`, which is within `lines`, and gives its end.
char* writeCopyLine(OutputBuffer& lines, char* out, const std::vector<SqlColumn>& columns, const Batch& cells,
                    size_t row);

}
