#pragma once

#include "runtime/values/decimal.h"

#include <optional>

/// Logarithms in 128-bit fixed point, and the powers and quotients that come of them. Each gives the nearest
/// decimal of `scale` digits, or nothing where the last digit is in doubt.
namespace rowflow::fixed_logarithm {

std::optional<Decimal> natural(const Decimal& number, int scale);
std::optional<Decimal> toBase(const Decimal& base, const Decimal& number, int scale);
std::optional<Decimal> exponential(const Decimal& exponent, int scale);
/// The base is above zero.
std::optional<Decimal> power(const Decimal& base, const Decimal& exponent, int scale);

}
