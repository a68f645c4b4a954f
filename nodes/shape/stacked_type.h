#pragma once

#include "runtime/columns/column_type.h"

namespace rowflow {

/// The type of a column that has the cells of both, one below the other.
ColumnType stackedType(const ColumnType& a, const ColumnType& b);

}
