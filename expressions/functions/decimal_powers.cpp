#include "expressions/functions/decimal_powers.h"

#include "runtime/values/decimal_math.h"

#include <boost/multiprecision/cpp_bin_float.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rowflow::decimals {
namespace {

using Wide = boost::multiprecision::number<
    boost::multiprecision::cpp_bin_float<192, boost::multiprecision::digit_base_2>,
    boost::multiprecision::et_off>;

constexpr int significantDigits = 16;

template <class Real>
const Real& tenTo(int exponent) {
    static const auto table = [] {
        std::array<Real, Decimal::maxScale + 1> powers{Real(1)};
        for (size_t i = 1; i < powers.size(); ++i)
            powers[i] = powers[i - 1] * 10;
        return powers;
    }();
    return table[exponent];
}

template <class Real>
Real approximate(const Decimal& number) {
    return static_cast<Real>(number.units) / tenTo<Real>(number.scale);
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
    return static_cast<int>(std::log10(std::abs(std::log(nearestFloat(number)))));
}

int leadingPlaceOfExponential(double exponent) {
    return static_cast<int>(std::clamp(exponent * std::numbers::log10e, -1000.0, 1000.0));
}

/// Rounds `formula(a, b)` to `scale`, or to as much of it as fits. The machine's floats are tried first,
/// and believed unless an error of `sensitivity` times their precision could change the last digit.
template <class Formula>
std::optional<Decimal> evaluate(Formula formula, const Decimal& a, const Decimal& b, int scale,
                                long double sensitivity) {
    scale = std::clamp(scale, 0, Decimal::maxScale);
    const long double rough = formula(approximate<long double>(a), approximate<long double>(b));
    const long double size = std::abs(rough) * tenTo<long double>(scale);
    const long double doubt = size * (sensitivity + 3) * std::numeric_limits<long double>::epsilon();
    if (doubt < 0.5L && std::max({a.scale, b.scale, scale}) <= 27) {
        const auto whole = static_cast<int64_t>(size);
        const long double fraction = size - static_cast<long double>(whole);
        if (std::abs(fraction - 0.5L) > doubt)
            return Decimal{(whole + (fraction > 0.5L ? 1 : 0)) * (rough < 0 ? -1 : 1), scale};
    }
    if (std::abs(rough) > 1e39L)
        return std::nullopt;
    const Wide precise = formula(approximate<Wide>(a), approximate<Wide>(b));
    // The nudge makes an exact half, which binary cannot always hold, round up.
    static const Wide nudge = 1 + ldexp(Wide(1), -170);
    for (const Wide magnitude = abs(precise) * nudge; scale >= 0; --scale) {
        const Wide units = floor(magnitude * tenTo<Wide>(scale) + 0.5);
        if (units < tenTo<Wide>(Decimal::maxDigits))
            return Decimal{units.convert_to<Int128>() * (precise < 0 ? -1 : 1), scale};
    }
    return std::nullopt;
}

/// How much a logarithm magnifies a relative error in its argument.
long double logarithmSensitivity(const Decimal& number) {
    return 1 / std::abs(std::log(approximate<long double>(number)));
}

/// Most powers in a flow are small and whole, and then they are exact.
std::optional<Decimal> exactPower(const Decimal& base, int64_t exponent, int scale) {
    Decimal product{1, 0};
    for (int64_t i = 0; i < exponent; ++i) {
        if (!multiply(product, base, product))
            return std::nullopt;
    }
    Decimal rounded{};
    return round(product, scale, Rounding::HalfAwayFromZero, rounded) ? std::optional(rounded) : std::nullopt;
}

}

std::optional<Decimal> squareRoot(const Decimal& number) {
    // PostgreSQL counts digits in groups of four.
    const int groups = (leadingPlace(number) >> 2) + 1;
    const int scale = std::max(significantDigits - (groups * 2 - 1), number.scale);
    return evaluate(
        [](const auto& x, const auto&) {
            using std::sqrt;
            return sqrt(x);
        },
        number, {}, scale, 0);
}

std::optional<Decimal> exponential(const Decimal& exponent) {
    const double rough = nearestFloat(exponent);
    const int scale = std::max(significantDigits - leadingPlaceOfExponential(rough), exponent.scale);
    if (rough < -1000)
        return Decimal{0, Decimal::maxScale};
    return evaluate(
        [](const auto& x, const auto&) {
            using std::exp;
            return exp(x);
        },
        exponent, {}, scale, std::abs(rough));
}

std::optional<Decimal> naturalLogarithm(const Decimal& number) {
    const int scale = std::max(significantDigits - leadingPlaceOfLogarithm(number), number.scale);
    return evaluate(
        [](const auto& x, const auto&) {
            using std::log;
            return log(x);
        },
        number, {}, scale, logarithmSensitivity(number));
}

std::optional<Decimal> logarithm(const Decimal& base, const Decimal& number) {
    const int place = leadingPlaceOfLogarithm(number) - leadingPlaceOfLogarithm(base);
    return evaluate(
        [](const auto& b, const auto& x) {
            using std::log;
            return log(x) / log(b);
        },
        base, number, std::max({significantDigits - place, base.scale, number.scale}),
        logarithmSensitivity(base) + logarithmSensitivity(number) + 1);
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
        scale =
            std::max({significantDigits - leadingPlaceOfExponential(logarithm), base.scale, exponent.scale});
    if (logarithm < -1000)
        return Decimal{0, std::min(scale, Decimal::maxScale)};
    return evaluate(
        [](const auto& b, const auto& e) {
            using std::pow;
            return pow(b, e);
        },
        base, exponent, scale, std::abs(rough) + std::abs(logarithm));
}

}
