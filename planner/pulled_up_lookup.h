#pragma once

#include "expressions/expression.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

/// Grouping by an injective LOOKUP, in two steps.
struct PulledUpLookup {
    /// For each row: the number of its key in the lookup. It is the same for all misses.
    ExpressionPtr keyNumber;
    /// For each group: the value, from that number.
    std::function<ColumnPtr(const Column&)> valuesOf;
};

/// None unless `group`, which compiles over the node's input, is such a LOOKUP with at most a constant
/// default.
std::optional<PulledUpLookup> pullUpLookup(BindContext& node, const std::string& group);

}
