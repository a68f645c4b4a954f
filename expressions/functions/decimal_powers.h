#pragma once

#include "runtime/values/decimal.h"

/// Roots, powers and logarithms of decimals, rounded to the scale that PostgreSQL 15 gives them: about
/// 16 significant digits. The caller checks the domain. Each gives nothing for more than 38 whole digits.
namespace rowflow::decimals {

std::optional<Decimal> squareRoot(const Decimal& number);
std::optional<Decimal> exponential(const Decimal& exponent);
std::optional<Decimal> naturalLogarithm(const Decimal& number);
std::optional<Decimal> logarithm(const Decimal& base, const Decimal& number);
std::optional<Decimal> power(const Decimal& base, const Decimal& exponent);

}
