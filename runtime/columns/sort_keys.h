#pragma once

#include "runtime/columns/column.h"

#include <span>

namespace rowflow {

struct SortTerm {
    /// Sorted as it is stored, so a column of spellings must be converted first.
    ColumnPtr values;
    bool descending = false;
    bool nullsFirst = false;
};

/// For each row, bytes that compare as the row sorts. No key is the start of another.
ColumnPtr sortKeys(std::span<const SortTerm> terms, size_t rows);

}
