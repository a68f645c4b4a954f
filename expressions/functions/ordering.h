#pragma once

#include "runtime/functions/function.h"

namespace rowflow {

/// The outcomes for which a comparison is true, as bits: 1 for less, 2 for equal, 4 for greater.
using Outcomes = unsigned;

/// The same comparison with its sides swapped.
constexpr Outcomes mirrored(Outcomes outcomes) {
    return (outcomes & 1) << 2 | (outcomes & 2) | outcomes >> 2;
}

/// Compares two values of `type`.
Overload comparison(Type type, Outcomes outcomes);

/// Compares JSON with text: a JSON number by value, and anything else by its content.
Overload jsonAndTextComparison(Outcomes outcomes);

/// Orders two JSON values: strings by their looks, and the rest as `comparison` does.
Overload jsonOrdering(Outcomes outcomes);

/// Compares two texts: by value where both are numbers or both are times, and else as text.
Overload comparisonByLooks(Outcomes outcomes, const Spelling& left, const Spelling& right);

/// Whether a value of `type`, which is not JSON, equals the value of any of `cells`, none of which is NULL.
Overload membership(Type type, const std::vector<ColumnPtr>& cells);

}
