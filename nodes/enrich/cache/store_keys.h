#pragma once

#include "expressions/expression.h"

namespace rowflow {

/// The keys of a batch for put, get and delete. A store has no column whose type could say whether 1.10 is a
/// code, so fractions and exponents keep their spelling. Dates, bools and whole numbers go by value.
struct StoreKeys {
    StoreKeys(const Expression& key, const Batch& rows, RowErrors& errors);

    ColumnPtr canonical;
    /// A store may still have an entry under one of these.
    ColumnPtr asWritten;

    bool isRespelled(size_t row) const { return canonical->texts()[row] != asWritten->texts()[row]; }
};

}
