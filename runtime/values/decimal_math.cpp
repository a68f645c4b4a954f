#include "runtime/values/decimal_math.h"

#include <algorithm>
#include <bit>

namespace rowflow::decimals {
namespace {

using Magnitude = unsigned __int128;

constexpr Int128 unitsLimit = powersOfTen[Decimal::maxDigits];

Magnitude magnitudeOf(Int128 units) {
    return static_cast<Magnitude>(units < 0 ? -units : units);
}

bool fits(const Decimal& value) {
    return value.units > -unitsLimit && value.units < unitsLimit && value.scale <= Decimal::maxScale;
}

bool shiftLeft(Int128 units, int64_t digits, Int128& shifted) {
    shifted = 0;
    return units == 0 ||
           (digits <= Decimal::maxDigits && !__builtin_mul_overflow(units, powersOfTen[digits], &shifted));
}

bool addAtScale(const Decimal& a, const Decimal& b, Decimal& sum) {
    const int32_t scale = std::max(a.scale, b.scale);
    Int128 left = 0;
    Int128 right = 0;
    sum.scale = scale;
    return shiftLeft(a.units, scale - a.scale, left) && shiftLeft(b.units, scale - b.scale, right) &&
           !__builtin_add_overflow(left, right, &sum.units) && fits(sum);
}

bool multiplyAtScale(const Decimal& a, const Decimal& b, Decimal& product) {
    product.scale = a.scale + b.scale;
    return !__builtin_mul_overflow(a.units, b.units, &product.units) && fits(product);
}

/// Zeros at the end of a fraction are given up before a result is refused.
bool withRetry(bool (*operation)(const Decimal&, const Decimal&, Decimal&), const Decimal& a,
               const Decimal& b, Decimal& result) {
    Decimal exact{};
    const bool done =
        operation(a, b, exact) || operation(withoutTrailingZeros(a), withoutTrailingZeros(b), exact);
    result = exact;
    return done;
}

/// One step of long division. Adds ten times over, since ten times the rest may not fit 128 bits.
int nextDigit(Magnitude& rest, Magnitude divisor) {
    const Magnitude step = rest;
    int digit = 0;
    rest = 0;
    for (int i = 0; i < 10; ++i) {
        rest += step;
        if (rest >= divisor) {
            rest -= divisor;
            ++digit;
        }
    }
    return digit;
}

template <class Integer>
Integer divideRounding(Integer units, Integer divisor, Rounding rounding) {
    const Integer whole = units / divisor;
    const Integer rest = units % divisor;
    switch (rounding) {
    case Rounding::HalfAwayFromZero:
        return whole + (rest >= divisor / 2) - (-rest >= divisor / 2);
    case Rounding::Down:
        return whole - (rest < 0);
    case Rounding::Up:
        return whole + (rest > 0);
    default:
        return whole;
    }
}

/// The units without their last `digits` digits, of which there is at least one.
Int128 dropDigits(Int128 units, int64_t digits, Rounding rounding) {
    if (digits > Decimal::maxDigits)
        return divideRounding<int64_t>((units > 0) - (units < 0), 10, rounding);
    if (digits <= 18 && isNarrow({units, 0}))
        return divideRounding(static_cast<int64_t>(units), static_cast<int64_t>(powersOfTen[digits]),
                              rounding);
    return divideRounding(units, powersOfTen[digits], rounding);
}

/// `dividend` times ten to the power of `shift`, over `divisor`, rounded.
Magnitude shiftedQuotient(Magnitude dividend, int dividendDigits, int shift, Magnitude divisor) {
    if (shift < 0)
        return dropDigits(static_cast<Int128>(dividend / divisor), -shift, Rounding::HalfAwayFromZero);
    const int atOnce = std::min(shift, Decimal::maxDigits - dividendDigits);
    dividend *= powersOfTen[atOnce];
    Magnitude quotient = dividend / divisor;
    Magnitude rest = dividend - quotient * divisor;
    for (int i = atOnce; i < shift; ++i)
        quotient = quotient * 10 + nextDigit(rest, divisor);
    return quotient + (rest >= divisor - rest ? 1 : 0);
}

/// As `withoutTrailingZeros`, in big steps: an exact quotient has many zeros.
Decimal trimQuotient(Decimal value) {
    if (!isNarrow(value))
        return withoutTrailingZeros(value);
    auto units = static_cast<int64_t>(value.units);
    if (units % 10 != 0)
        return value;
    const auto drop = [&](int32_t digits, int64_t power) {
        if (value.scale >= digits && units % power == 0) {
            units /= power;
            value.scale -= digits;
        }
    };
    drop(16, 10'000'000'000'000'000);
    drop(8, 100'000'000);
    drop(4, 10'000);
    drop(2, 100);
    drop(1, 10);
    return {units, value.scale};
}

}

int digitCount(const Decimal& value) {
    const Magnitude magnitude = magnitudeOf(value.units);
    const auto high = static_cast<uint64_t>(magnitude >> 64);
    const int bits =
        high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<uint64_t>(magnitude));
    // 1233 / 4096 is just under log10(2).
    const int atLeast = bits * 1233 >> 12;
    return atLeast + (magnitude >= static_cast<Magnitude>(powersOfTen[atLeast]) ? 1 : 0);
}

bool addWide(const Decimal& a, const Decimal& b, Decimal& sum) {
    return withRetry(addAtScale, a, b, sum);
}

bool multiplyWide(const Decimal& a, const Decimal& b, Decimal& product) {
    return withRetry(multiplyAtScale, a, b, product);
}

int compareWide(const Decimal& a, const Decimal& b) {
    if (a.scale > b.scale)
        return -compareWide(b, a);
    Int128 aligned = 0;
    if (!shiftLeft(a.units, b.scale - a.scale, aligned))
        return a.units > 0 ? 1 : -1;
    return (aligned > b.units) - (aligned < b.units);
}

bool divide(const Decimal& a, const Decimal& b, Decimal& quotient) {
    if (a.units == 0) {
        quotient = {0, 0};
        return true;
    }
    const Magnitude dividend = magnitudeOf(a.units);
    const Magnitude divisor = magnitudeOf(b.units);
    const int dividendDigits = digitCount(a);
    const int gap = dividendDigits - digitCount(b);
    const bool leadsHigher =
        gap >= 0 ? dividend >= divisor * powersOfTen[gap] : dividend * powersOfTen[-gap] >= divisor;
    const int unshiftedDigits = gap + (leadsHigher ? 1 : 0);
    const int shift = std::max(quotientDigits - unshiftedDigits, b.scale - a.scale);
    if (unshiftedDigits + shift > Decimal::maxDigits)
        return false;
    const auto units = static_cast<Int128>(shiftedQuotient(dividend, dividendDigits, shift, divisor));
    quotient = trimQuotient({(a.units < 0) != (b.units < 0) ? -units : units, a.scale - b.scale + shift});
    return fits(quotient);
}

Decimal remainderWide(const Decimal& a, const Decimal& b) {
    if (a.scale >= b.scale) {
        Int128 divisor = 0;
        return shiftLeft(b.units, a.scale - b.scale, divisor) ? Decimal{a.units % divisor, a.scale} : a;
    }
    const Magnitude divisor = magnitudeOf(b.units);
    Magnitude rest = magnitudeOf(a.units) % divisor;
    for (int32_t scale = a.scale; scale < b.scale; ++scale)
        nextDigit(rest, divisor);
    return {a.units < 0 ? -static_cast<Int128>(rest) : static_cast<Int128>(rest), b.scale};
}

bool round(const Decimal& value, int64_t places, Rounding rounding, Decimal& rounded) {
    places = std::clamp<int64_t>(places, -Decimal::maxScale, Decimal::maxScale + 1);
    const int64_t scale = std::max<int64_t>(places, 0);
    const int64_t kept = std::min<int64_t>(places, value.scale);
    Int128 units = kept < value.scale ? dropDigits(value.units, value.scale - kept, rounding) : value.units;
    if (scale > kept && !shiftLeft(units, scale - kept, units))
        return false;
    rounded = {units, static_cast<int32_t>(scale)};
    return fits(rounded);
}

}
