#pragma once

// The text format of COPY: tabs between cells, \N for NULL, and backslash escapes.

#include "connections/sql/raw_rows.h"

namespace rowflow {

/// Adds the row in a line that has no line end.
void addCopyLine(std::string_view line, RawRows& rows);

void appendCopyLine(std::string& lines, const std::vector<SqlColumn>& columns, const Batch& cells,
                    size_t row);

/// As PostgreSQL reads a bytea.
std::string hexLiteral(std::string_view bytes);

}
