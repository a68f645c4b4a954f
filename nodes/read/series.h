#pragma once

#include "runtime/columns/column.h"

#include <functional>

namespace rowflow {

/// The values `first + n * step` that are not past a last one. Each follows from its n alone.
struct Series {
    Type type = Type::Int;
    /// 0 if the step leads away from the last. No more than INT64_MAX, which no run reaches.
    uint64_t count = 0;
    /// Sets all the cells of a column of `type`, from the n-th value on.
    std::function<void(Column&, uint64_t n)> fill;
};

/// Each is one cell with a value, and `step` may be null for 1 or a day. Throws SettingError.
Series makeSeries(const ColumnPtr& first, const ColumnPtr& last, const ColumnPtr& step);

}
