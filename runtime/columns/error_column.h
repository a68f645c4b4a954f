#pragma once

#include "runtime/columns/row_errors.h"

// For errors that must travel with their rows, through a sort or a file.

namespace rowflow {

/// The message of each row that has one, and NULL for the others.
ColumnPtr errorColumn(const RowErrors& errors, size_t rows);
void addErrorsIn(const Column& messages, RowErrors& errors);

}
