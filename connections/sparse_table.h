#pragma once

#include <cstddef>

namespace rowflow {

/// A Table of records that need not all have the same keys.
class SparseTable {
public:
    virtual ~SparseTable() = default;

    /// Whether some of the column's NULLs are known to stand for a key that the record lacks.
    virtual bool isSometimesAbsent(size_t column) const = 0;
};

}
