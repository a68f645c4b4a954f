#pragma once

#include "runtime/functions/function.h"

namespace rowflow {

/// The outcomes for which a comparison is true, as bits: 1 for less, 2 for equal, 4 for greater.
using Outcomes = unsigned;

/// Compares two values of `type`.
Overload comparison(Type type, Outcomes outcomes);

/// Whether a value of `type`, which is not JSON, equals the value of any of `cells`, none of which is NULL.
Overload membership(Type type, const std::vector<ColumnPtr>& cells);

}
