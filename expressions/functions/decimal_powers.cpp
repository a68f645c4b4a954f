#include "expressions/functions/decimal_powers.h"

#include "expressions/functions/fixed_logarithm.h"
#include "runtime/values/decimal_math.h"

#include <boost/multiprecision/cpp_bin_float.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rowflow::decimals {
namespace {

/// Defines the results. It is slow, and so is asked only where fixed point leaves the last digit in doubt.
using Wide = boost::multiprecision::number<
    boost::multiprecision::cpp_bin_float<192, boost::multiprecision::digit_base_2>,
    boost::multiprecision::et_off>;

constexpr int significantDigits = 16;

const Wide& tenTo(int exponent) {
    static const auto table = [] {
        std::array<Wide, Decimal::maxScale + 1> powers{Wide(1)};
        for (size_t i = 1; i < powers.size(); ++i)
            powers[i] = powers[i - 1] * 10;
        return powers;
    }();
    return table[exponent];
}

Wide widened(const Decimal& number) {
    return Wide(number.units) / tenTo(number.scale);
}

/// At least `least`, as far as a decimal has room for it.
int scaleOf(int significant, int least) {
    return std::clamp(std::max(significant, least), 0, Decimal::maxScale);
}

/// The power of ten of the first digit.
int leadingPlace(const Decimal& number) {
    return number.units == 0 ? 0 : digitCount(number) - number.scale - 1;
}

/// Roughly, the power of ten of the first digit of the number's logarithm.
int leadingPlaceOfLogarithm(const Decimal& number) {
    if (Decimal excess{};
        compare(number, {9, 1}) >= 0 && compare(number, {11, 1}) <= 0 && add(number, {-1, 0}, excess))
        return leadingPlace(excess);
    // The bounds are e to the powers of 100, 10 and 0.1.
    const double x = nearestFloat(number);
    const double size = x < 1 ? 1 / x : x;
    return size >= 2.6881171418161356e43 ? 2
           : size >= 22026.465794806718  ? 1
           : size <= 1.1051709180756477  ? -1
                                         : 0;
}

int leadingPlaceOfExponential(double exponent) {
    return static_cast<int>(std::clamp(exponent * std::numbers::log10e, -1000.0, 1000.0));
}

/// Rounds to `scale`, or to as much of it as fits.
std::optional<Decimal> rounded(const Wide& value, int scale) {
    // The nudge makes an exact half, which binary cannot always hold, round up.
    static const Wide nudge = 1 + ldexp(Wide(1), -170);
    for (const Wide magnitude = abs(value) * nudge; scale >= 0; --scale) {
        const Wide units = floor(magnitude * tenTo(scale) + 0.5);
        if (units < tenTo(Decimal::maxDigits))
            return Decimal{units.convert_to<Int128>() * (value < 0 ? -1 : 1), scale};
    }
    return std::nullopt;
}

/// The whole number nearest to the root of `square`, which is from 1 to 10^36.
int64_t nearestRoot(Int128 square) {
    const auto high = static_cast<double>(static_cast<int64_t>(square >> 62));
    const double rough = std::sqrt(
        high * 0x1p62 + static_cast<double>(static_cast<int64_t>(square & ((Int128{1} << 62) - 1))));
    auto root = static_cast<int64_t>(rough);
    // One step of Newton's method leaves it off by one at most.
    root += static_cast<int64_t>(
        static_cast<double>(static_cast<int64_t>((square - Int128{root} * root) >> 8)) * 128 / rough);
    while (Int128{root} * (root + 1) < square)
        ++root;
    while (Int128{root} * (root - 1) >= square)
        --root;
    return root;
}

/// Most powers in a flow are small and whole, and then they are exact.
std::optional<Decimal> exactPower(const Decimal& base, int64_t exponent, int scale) {
    Decimal product{1, 0};
    for (int64_t i = 0; i < exponent; ++i) {
        if (!multiply(product, base, product))
            return std::nullopt;
    }
    Decimal result{};
    return round(product, scale, Rounding::HalfAwayFromZero, result) ? std::optional(result) : std::nullopt;
}

}

std::optional<Decimal> squareRoot(const Decimal& number) {
    // PostgreSQL counts digits in groups of four.
    const int groups = (leadingPlace(number) >> 2) + 1;
    const int scale = std::max(significantDigits - (groups * 2 - 1), number.scale);
    if (const int shift = 2 * scale - number.scale; number.units > 0 && digitCount(number) + shift <= 36)
        return Decimal{nearestRoot(number.units * powersOfTen[shift]), scale};
    const int fitting = std::min(scale, Decimal::maxScale);
    if (number.units == 0)
        return Decimal{0, fitting};
    const std::optional<Decimal> sure = fixed_logarithm::power(number, {5, 1}, fitting);
    return sure ? sure : rounded(sqrt(widened(number)), fitting);
}

std::optional<Decimal> exponential(const Decimal& exponent) {
    const double rough = nearestFloat(exponent);
    if (rough < -1000)
        return Decimal{0, Decimal::maxScale};
    if (rough > 1000)
        return std::nullopt;
    const int scale = scaleOf(significantDigits - leadingPlaceOfExponential(rough), exponent.scale);
    const std::optional<Decimal> sure = fixed_logarithm::exponential(exponent, scale);
    return sure ? sure : rounded(exp(widened(exponent)), scale);
}

std::optional<Decimal> naturalLogarithm(const Decimal& number) {
    const int scale = scaleOf(significantDigits - leadingPlaceOfLogarithm(number), number.scale);
    const std::optional<Decimal> sure = fixed_logarithm::natural(number, scale);
    return sure ? sure : rounded(log(widened(number)), scale);
}

std::optional<Decimal> logarithm(const Decimal& base, const Decimal& number) {
    const int place = leadingPlaceOfLogarithm(number) - leadingPlaceOfLogarithm(base);
    const int scale = scaleOf(significantDigits - place, std::max(base.scale, number.scale));
    const std::optional<Decimal> sure = fixed_logarithm::toBase(base, number, scale);
    return sure ? sure : rounded(log(widened(number)) / log(widened(base)), scale);
}

std::optional<Decimal> power(const Decimal& base, const Decimal& exponent) {
    const std::optional<int64_t> whole = exactInt(exponent);
    const double rough = nearestFloat(exponent);
    int scale = std::max(significantDigits, base.scale);
    if (whole && *whole >= 0 && *whole <= Decimal::maxDigits) {
        if (const auto exact = exactPower(base, *whole, scale))
            return exact;
    }
    if (base.units == 0)
        return Decimal{0, significantDigits};
    const double logarithm = rough * std::log(std::abs(nearestFloat(base)));
    if (!whole)
        scale = scaleOf(significantDigits - leadingPlaceOfExponential(logarithm),
                        std::max(base.scale, exponent.scale));
    if (logarithm < -1000)
        return Decimal{0, scale};
    if (logarithm > 1000)
        return std::nullopt;
    if (base.units > 0 || whole) {
        const int sign = base.units < 0 && whole.value_or(0) % 2 != 0 ? -1 : 1;
        if (const auto sure = fixed_logarithm::power({base.units < 0 ? -base.units : base.units, base.scale},
                                                     exponent, scale))
            return Decimal{sure->units * sign, scale};
    }
    return rounded(pow(widened(base), widened(exponent)), scale);
}

}
