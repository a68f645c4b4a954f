#pragma once

#include "runtime/columns/schema.h"

namespace rowflow {

/// The type of a column that has the cells of both, one below the other.
ColumnType stackedType(const ColumnType& a, const ColumnType& b);

/// Adds the columns of one more input to those of a stack, and gives the place of each.
/// A name is matched exactly, or else ignoring case with a column that nothing in this input matches better.
std::vector<size_t> stackColumns(const Schema& input, Schema& columns);

}
