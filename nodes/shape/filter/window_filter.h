#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// For a Filter whose condition has a window. Throws ExpressionError.
BoundNode bindWindowFilter(BindContext& node, const std::string& condition);

}
