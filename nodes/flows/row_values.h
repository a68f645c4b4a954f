#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/values/json.h"

namespace rowflow {

/// Each cell as the value of a parameter: null, a bool, a number, or a text in the standard spelling of its
/// type. One that could be read in two ways is an error.
std::vector<Json> valuesOf(const ColumnPtr& cells, RowErrors& errors);

/// For each row, an object with its values. Throws RunError.
std::vector<Json> recordsOf(const Batch& rows, const Schema& columns);

}
