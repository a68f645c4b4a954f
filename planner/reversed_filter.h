#pragma once

#include "expressions/expression.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

/// The node's condition with tests of keys in place of its tests of LOOKUP; null if it has none to reverse.
/// It is true for the same rows, and fails for at least the rows that the condition fails for.
ExpressionPtr reversedCondition(BindContext& node, const std::string& condition);

}
