#include "expressions/functions/decimal_powers.h"

#include "runtime/values/decimal_math.h"

#include <boost/multiprecision/cpp_bin_float.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace rowflow::decimals {
namespace {

using Wide = boost::multiprecision::number<
    boost::multiprecision::cpp_bin_float<192, boost::multiprecision::digit_base_2>,
    boost::multiprecision::et_off>;

constexpr int significantDigits = 16;

template <class Real>
Real expOf(const Real& x) {
    using std::exp;
    return exp(x);
}

template <class Real>
Real logOf(const Real& x) {
    using std::log;
    return log(x);
}

template <class Real>
Real powerOf(const Real& base, const Real& exponent) {
    using std::pow;
    return pow(base, exponent);
}

template <class Real>
Real rootOf(const Real& x) {
    using std::sqrt;
    return sqrt(x);
}

#if defined(__x86_64__) && __HAVE_FLOAT128
/// Slower than a long double, but a twentieth of the time of Wide.
using Quad = _Float128;
constexpr int quadBits = 113;

Quad expOf(Quad x) {
    return ::expf128(x);
}
Quad logOf(Quad x) {
    return ::logf128(x);
}
Quad powerOf(Quad base, Quad exponent) {
    return ::powf128(base, exponent);
}
Quad rootOf(Quad x) {
    return ::sqrtf128(x);
}
#else
using Quad = long double;
constexpr int quadBits = std::numeric_limits<long double>::digits;
#endif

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
    // The processor itself converts 64 bits.
    return (isNarrow(number) ? static_cast<Real>(static_cast<int64_t>(number.units))
                             : static_cast<Real>(number.units)) /
           tenTo<Real>(number.scale);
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

/// The value at `scale`, unless a relative error of `uncertainty` could change its last digit.
template <class Real>
std::optional<Decimal> roundedIfSure(Real value, int scale, long double uncertainty) {
    const Real size = (value < 0 ? -value : value) * tenTo<Real>(scale);
    const Real doubt = size * uncertainty;
    if (!(doubt < 0.5 && size < 0x1p62))
        return std::nullopt;
    // Through a double, which spares the processor a change of its way of rounding.
    auto whole = static_cast<int64_t>(static_cast<double>(size));
    const auto rest = static_cast<double>(size - static_cast<Real>(whole));
    const auto steps = static_cast<int64_t>(rest + (rest < 0 ? -0.5 : 0.5));
    if (!(0.5 - std::abs(rest - static_cast<double>(steps)) > static_cast<double>(doubt) + 0x1p-40))
        return std::nullopt;
    whole += steps;
    return Decimal{value < 0 ? -whole : whole, scale};
}

/// Rounds `formula(a, b)` to `scale`, or to as much of it as fits. The machine's floats are tried first,
/// and believed unless an error of `sensitivity` times their precision could change the last digit.
template <class Formula>
std::optional<Decimal> evaluate(Formula formula, const Decimal& a, const Decimal& b, int scale,
                                long double sensitivity) {
    scale = std::clamp(scale, 0, Decimal::maxScale);
    const long double rough = formula(approximate<long double>(a), approximate<long double>(b));
    if (std::abs(rough) > 1e39L)
        return std::nullopt;
    // Higher powers of ten are not exact as long doubles.
    if (std::max({a.scale, b.scale, scale}) <= 27) {
        if (const auto sure =
                roundedIfSure(rough, scale, (sensitivity + 3) * std::numeric_limits<long double>::epsilon()))
            return sure;
        if (const auto sure = roundedIfSure(formula(approximate<Quad>(a), approximate<Quad>(b)), scale,
                                            std::ldexp(sensitivity + 3, 1 - quadBits)))
            return sure;
    }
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
    // Away from 1, a bound will do.
    const long double x = approximate<long double>(number);
    return x > 3 || x < 0.33L ? 1 : 1 / std::abs(std::log(x));
}

/// Logarithms of narrow numbers in fixed point. The units are a power of two, times the inverse of one of 128
/// factors, times 1 + t, where t is so small that a short series gives its logarithm.
class QuickLogarithm {
public:
    QuickLogarithm() {
        for (uint64_t index = 0; index < steps_.size(); ++index) {
            const uint64_t factor = (uint64_t{1} << 38) / (128 + index) + 1;
            steps_[index] = {factor, fixed(-logOf(static_cast<Quad>(factor) / 0x1p31))};
        }
    }

    /// None if the last digit is in doubt.
    std::optional<Decimal> of(const Decimal& number, int scale) const {
        const int zeros = std::countl_zero(static_cast<uint64_t>(number.units));
        const uint64_t mantissa = static_cast<uint64_t>(number.units) << zeros;
        const Step& step = steps_[mantissa >> 56 & 127];
        // In units of 2^-69.
        const auto t = static_cast<int64_t>((Int128{mantissa} * step.factor - (Int128{1} << 94)) >> 25);
        const double x = static_cast<double>(t) * 0x1p-69;
        double series = 0;
        for (const double coefficient : {-1. / 10, 1. / 9, -1. / 8, 1. / 7, -1. / 6, 1. / 5, -1. / 4, 1. / 3})
            series = series * x + coefficient;
        const Int128 sum = (63 - zeros) * ofTwo_ - number.scale * ofTen_ + step.logarithm +
                           (Int128{t} << 11) - (Int128{t} * t >> 59) +
                           static_cast<int64_t>(series * x * x * x * 0x1p80);

        // With 68 bits of fraction, the product fits. The error is then below two of its units.
        const auto size = static_cast<Magnitude>(sum < 0 ? -sum : sum) >> 12;
        const auto power = static_cast<uint64_t>(powersOfTen[scale]);
        constexpr Magnitude one = Magnitude{1} << 68;
        const Magnitude fraction = size % one * power + one / 2;
        if ((fraction + Magnitude{2} * power) % one <= Magnitude{4} * power)
            return std::nullopt;
        const auto units = static_cast<Int128>(size / one * power + fraction / one);
        return Decimal{sum < 0 ? -units : units, scale};
    }

private:
    using Magnitude = unsigned __int128;

    struct Step {
        /// In units of 2^-31.
        uint64_t factor;
        Int128 logarithm;
    };

    /// In units of 2^-80, as are all logarithms here.
    static Int128 fixed(Quad value) { return static_cast<Int128>(value * 0x1p80); }

    std::array<Step, 128> steps_{};
    Int128 ofTwo_ = fixed(logOf(Quad{2}));
    Int128 ofTen_ = fixed(logOf(Quad{10}));
};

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
    Decimal rounded{};
    return round(product, scale, Rounding::HalfAwayFromZero, rounded) ? std::optional(rounded) : std::nullopt;
}

}

std::optional<Decimal> squareRoot(const Decimal& number) {
    // PostgreSQL counts digits in groups of four.
    const int groups = (leadingPlace(number) >> 2) + 1;
    const int scale = std::max(significantDigits - (groups * 2 - 1), number.scale);
    if (const int shift = 2 * scale - number.scale; number.units > 0 && digitCount(number) + shift <= 36)
        return Decimal{nearestRoot(number.units * powersOfTen[shift]), scale};
    return evaluate([](const auto& x, const auto&) { return rootOf(x); }, number, {}, scale, 0);
}

std::optional<Decimal> exponential(const Decimal& exponent) {
    const double rough = nearestFloat(exponent);
    const int scale = std::max(significantDigits - leadingPlaceOfExponential(rough), exponent.scale);
    if (rough < -1000)
        return Decimal{0, Decimal::maxScale};
    return evaluate([](const auto& x, const auto&) { return expOf(x); }, exponent, {}, scale,
                    std::abs(rough));
}

std::optional<Decimal> naturalLogarithm(const Decimal& number) {
    const int scale = std::max(significantDigits - leadingPlaceOfLogarithm(number), number.scale);
    if (quadBits > 100 && isNarrow(number) && scale <= 18) {
        static const QuickLogarithm quickly;
        if (const std::optional<Decimal> sure = quickly.of(number, scale))
            return sure;
    }
    return evaluate([](const auto& x, const auto&) { return logOf(x); }, number, {}, scale,
                    logarithmSensitivity(number));
}

std::optional<Decimal> logarithm(const Decimal& base, const Decimal& number) {
    const int place = leadingPlaceOfLogarithm(number) - leadingPlaceOfLogarithm(base);
    return evaluate([](const auto& b, const auto& x) { return logOf(x) / logOf(b); }, base, number,
                    std::max({significantDigits - place, base.scale, number.scale}),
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
    return evaluate([](const auto& b, const auto& e) { return powerOf(b, e); }, base, exponent, scale,
                    std::abs(rough) + std::abs(logarithm));
}

}
