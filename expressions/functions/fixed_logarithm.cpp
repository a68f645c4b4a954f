#include "expressions/functions/fixed_logarithm.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <array>
#include <bit>
#include <cmath>

namespace rowflow::fixed_logarithm {
namespace {

using Magnitude = unsigned __int128;
using boost::multiprecision::int256_t;

/// A number in units of 2^-fractionBits.
using Fixed = Int128;
constexpr int fractionBits = 112;
constexpr Fixed one = Fixed{1} << fractionBits;
/// No logarithm is further from the truth than this.
constexpr Magnitude mostError = Magnitude{1} << 20;
constexpr int mostSureDigits = 27;

Magnitude magnitudeOf(Int128 value) {
    return value < 0 ? -value : value;
}

int leadingZeros(Magnitude value) {
    const auto high = static_cast<uint64_t>(value >> 64);
    return high != 0 ? std::countl_zero(high) : 64 + std::countl_zero(static_cast<uint64_t>(value));
}

/// The top half of the product, or up to 2 less.
Magnitude highProduct(Magnitude a, Magnitude b) {
    const auto low = [](Magnitude value) { return Magnitude{static_cast<uint64_t>(value)}; };
    return (a >> 64) * (b >> 64) + ((a >> 64) * low(b) >> 64) + (low(a) * (b >> 64) >> 64);
}

/// ln(denominator / numerator) by its series, for a quotient from 1 to 2. It is slow, and only fills tables.
Fixed seriesLogarithm(uint64_t numerator, uint64_t denominator) {
    const Magnitude x = ~Magnitude{0} / denominator * (denominator - numerator);
    Magnitude sum = 0;
    Magnitude term = x;
    for (uint64_t n = 1; term >> 8 != 0; term = highProduct(term, x))
        sum += term / n++;
    return static_cast<Fixed>(sum >> (128 - fractionBits));
}

/// Two factors from tables bring a mantissa so near to 1 that a short series gives the rest of its logarithm.
class Logarithms {
public:
    Logarithms() {
        for (size_t index = 0; index < coarse_.size(); ++index) {
            coarse_[index] = stepBelow(256 + index, 256);
            fine_[index] = stepBelow(65536 + index, 65536);
        }
    }

    Fixed ofPowerOfTwo(int exponent) const { return exponent * ofTwo_; }
    Fixed ofPowerOfTen(int exponent) const { return exponent * ofTen_; }
    Fixed of(const Decimal& number) const { return ofWhole(number.units) - ofPowerOfTen(number.scale); }

    Fixed ofWhole(Magnitude number) const {
        constexpr int mantissaBits = 100;
        const int zeros = leadingZeros(number);
        Magnitude mantissa = number << zeros >> (127 - mantissaBits);
        const Step& coarse = coarse_[static_cast<size_t>(mantissa >> (mantissaBits - 8)) - 256];
        mantissa = mantissa * coarse.factor >> factorBits;
        const Step& fine = fine_[static_cast<size_t>(mantissa >> (mantissaBits - 16)) - 65536];
        const Magnitude rest = (mantissa * fine.factor >> factorBits) - (Magnitude{1} << mantissaBits);

        // The rest is hardly above 2^-16, so its square needs only 64 bits of it, and later terms a double.
        const auto top = static_cast<uint64_t>(rest >> 21);
        const double x = static_cast<double>(static_cast<int64_t>(top >> 2)) * 0x1p-77;
        const double later = x * x * x * (1. / 3 + x * (-1. / 4 + x * (1. / 5)));
        const Fixed series = static_cast<Fixed>((rest << 12) - (Magnitude{top} * top >> 47)) +
                             static_cast<int64_t>(later * 0x1p112);
        return ofPowerOfTwo(127 - zeros) + coarse.logarithm + fine.logarithm + series;
    }

private:
    static constexpr int factorBits = 26;

    struct Step {
        /// In units of 2^-factorBits.
        uint64_t factor;
        /// That of the factor's inverse.
        Fixed logarithm;
    };

    /// The step that brings `numerator / denominator` to just above 1.
    static Step stepBelow(uint64_t numerator, uint64_t denominator) {
        const uint64_t factor = ((denominator << factorBits) + numerator - 1) / numerator;
        return {factor, seriesLogarithm(factor, uint64_t{1} << factorBits)};
    }

    // Factors are rounded up, so a coarse step can leave a mantissa in the fine table's 257th place.
    std::array<Step, 257> coarse_{};
    std::array<Step, 257> fine_{};
    Fixed ofTwo_ = seriesLogarithm(1, 2);
    Fixed ofTen_ = 3 * ofTwo_ + seriesLogarithm(4, 5);
};

const Logarithms& logarithms() {
    static const Logarithms tables;
    return tables;
}

/// The whole number nearest to `size` / 2^`bits`, unless an error of `doubt` in `size` could change it.
std::optional<Decimal> roundedIfSure(Magnitude size, int bits, Magnitude doubt, bool isNegative, int scale) {
    if (bits < 1 || bits > 126)
        return std::nullopt;
    const Magnitude withHalf = size + (Magnitude{1} << (bits - 1));
    if (doubt > withHalf || ((withHalf - doubt) ^ (withHalf + doubt)) >> bits != 0)
        return std::nullopt;
    const auto units = static_cast<Int128>(withHalf >> bits);
    return Decimal{isNegative ? -units : units, scale};
}

/// e to the power of `logarithm` × `factor`, where the first is off by `mostError` at most.
std::optional<Decimal> raised(Fixed logarithm, const Decimal& factor, int scale) {
    const double size = std::abs(nearestFloat(factor));
    if (size > 0x1p40 || factor.scale > Decimal::maxDigits)
        return std::nullopt;
    const int256_t product = int256_t(logarithm) * factor.units / powersOfTen[factor.scale];
    if (abs(product) > 100 * one)
        return std::nullopt;
    // The units have the logarithm `wanted`. A double comes near them, and its own logarithm tells how near.
    const Logarithms& tables = logarithms();
    const Fixed wanted = product.convert_to<Fixed>() + tables.ofPowerOfTen(scale);
    int exponent = 0;
    const double guess =
        std::frexp(std::exp(static_cast<double>(static_cast<int64_t>(wanted >> 60)) * 0x1p-52), &exponent);
    const auto mantissa = static_cast<int64_t>(guess * 0x1p53);
    const Fixed missing = wanted - tables.ofWhole(mantissa) - tables.ofPowerOfTwo(exponent - 53);

    // In units of 2^-100, e^missing - 1. It is below 2^-43, so two terms of its series will do.
    const auto first = static_cast<int64_t>(missing >> 12);
    const int64_t growth = first + static_cast<int64_t>(Int128{first} * first >> 101);
    const Int128 units = (Int128{mantissa} << (fractionBits - 53)) + (Int128{mantissa} * growth >> 41);
    return roundedIfSure(units, fractionBits - exponent, mostError * (static_cast<uint64_t>(size) + 3), false,
                         scale);
}

}

std::optional<Decimal> natural(const Decimal& number, int scale) {
    if (scale > mostSureDigits)
        return std::nullopt;
    const Fixed logarithm = logarithms().of(number);
    const Magnitude power = powersOfTen[scale];
    const int zeros = leadingZeros(power);
    return roundedIfSure(highProduct(magnitudeOf(logarithm), power << zeros), fractionBits + zeros - 128,
                         mostError + 3, logarithm < 0, scale);
}

std::optional<Decimal> toBase(const Decimal& base, const Decimal& number, int scale) {
    constexpr int guardBits = 32;
    const Fixed above = logarithms().of(number);
    const Fixed below = logarithms().of(base);
    const Magnitude divisor = magnitudeOf(below);
    if (scale > mostSureDigits || divisor < 4 * mostError)
        return std::nullopt;
    const int256_t unit = int256_t(powersOfTen[scale]) << guardBits;
    const int256_t quotient = unit * magnitudeOf(above) / divisor;
    if (quotient >> 125 != 0)
        return std::nullopt;
    const int256_t doubt = (unit + quotient) / (divisor / (2 * mostError)) + 2;
    return roundedIfSure(quotient.convert_to<Magnitude>(), guardBits, doubt.convert_to<Magnitude>(),
                         (above < 0) != (below < 0), scale);
}

std::optional<Decimal> exponential(const Decimal& exponent, int scale) {
    return raised(one, exponent, scale);
}

std::optional<Decimal> power(const Decimal& base, const Decimal& exponent, int scale) {
    return raised(logarithms().of(base), exponent, scale);
}

}
