#pragma once

#include "runtime/values/decimal.h"

/// Exact arithmetic. Whatever returns a bool returns false where the result needs more than 38 digits.
namespace rowflow::decimals {

inline constexpr int quotientDigits = 18;

enum class Rounding : uint8_t { HalfAwayFromZero, TowardZero, Down, Up };

/// The forms without short cuts, for operands of any size.
bool addWide(const Decimal& a, const Decimal& b, Decimal& sum);
bool multiplyWide(const Decimal& a, const Decimal& b, Decimal& product);
int compareWide(const Decimal& a, const Decimal& b);
Decimal remainderWide(const Decimal& a, const Decimal& b);

constexpr bool isNarrow(const Decimal& value) {
    return static_cast<int64_t>(value.units) == value.units;
}

/// Whether both can be brought to the larger scale by `narrowUnitsAt`.
constexpr bool alignNarrowly(const Decimal& a, const Decimal& b) {
    return isNarrow(a) && isNarrow(b) && a.scale - b.scale <= 18 && b.scale - a.scale <= 18;
}

constexpr Int128 narrowUnitsAt(const Decimal& value, int32_t scale) {
    return Int128{static_cast<int64_t>(value.units)} * static_cast<int64_t>(powersOfTen[scale - value.scale]);
}

constexpr Decimal negate(const Decimal& value) {
    return {-value.units, value.scale};
}

/// The operands satisfy `alignNarrowly`, so the sum fits.
constexpr Decimal addNarrow(const Decimal& a, const Decimal& b, bool subtracts = false) {
    if (a.scale == b.scale)
        return {subtracts ? a.units - b.units : a.units + b.units, a.scale};
    const int32_t scale = a.scale > b.scale ? a.scale : b.scale;
    const Int128 right = narrowUnitsAt(b, scale);
    return {narrowUnitsAt(a, scale) + (subtracts ? -right : right), scale};
}

constexpr bool multiplyNarrowly(const Decimal& a, const Decimal& b) {
    return isNarrow(a) && isNarrow(b) && a.scale + b.scale <= Decimal::maxScale;
}

/// The operands satisfy `multiplyNarrowly`, so the product fits.
constexpr Decimal multiplyNarrow(const Decimal& a, const Decimal& b) {
    return {Int128{static_cast<int64_t>(a.units)} * static_cast<int64_t>(b.units), a.scale + b.scale};
}

inline bool add(const Decimal& a, const Decimal& b, Decimal& sum) {
    if (!alignNarrowly(a, b)) [[unlikely]]
        return addWide(a, b, sum);
    sum = addNarrow(a, b);
    return true;
}

inline bool multiply(const Decimal& a, const Decimal& b, Decimal& product) {
    if (!multiplyNarrowly(a, b)) [[unlikely]]
        return multiplyWide(a, b, product);
    product = multiplyNarrow(a, b);
    return true;
}

/// -1, 0 or 1, by value: 2.5 equals 2.50.
inline int compare(const Decimal& a, const Decimal& b) {
    if (a.scale == b.scale)
        return (a.units > b.units) - (a.units < b.units);
    if (!alignNarrowly(a, b)) [[unlikely]]
        return compareWide(a, b);
    const int32_t scale = a.scale > b.scale ? a.scale : b.scale;
    const Int128 left = narrowUnitsAt(a, scale);
    const Int128 right = narrowUnitsAt(b, scale);
    return (left > right) - (left < right);
}

/// To `quotientDigits` significant digits, or more for the whole part, without trailing zeros.
/// The divisor is not zero.
bool divide(const Decimal& a, const Decimal& b, Decimal& quotient);

/// What is left by a division that cuts toward zero. The divisor is not zero.
inline Decimal remainder(const Decimal& a, const Decimal& b) {
    if (a.scale != b.scale || !isNarrow(a) || !isNarrow(b) || b.units < 0) [[unlikely]]
        return remainderWide(a, b);
    return {static_cast<int64_t>(a.units) % static_cast<int64_t>(b.units), a.scale};
}

/// The value with exactly `places` decimals; a negative count rounds to tens, hundreds and so on.
bool round(const Decimal& value, int64_t places, Rounding rounding, Decimal& rounded);

/// The count of digits in the units; 0 for zero.
int digitCount(const Decimal& value);

}
