#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace rowflow {

using Int128 = __int128;

/// An exact number: `units` divided by ten to the power of `scale`. 12.50 is {1250, 2}.
struct Decimal {
    static constexpr int maxDigits = 38;
    static constexpr int maxScale = 76;

    Int128 units;
    int32_t scale;
};

inline constexpr auto powersOfTen = [] {
    std::array<Int128, Decimal::maxDigits + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i)
        powers[i] = powers[i - 1] * 10;
    return powers;
}();

/// The same number without zeros at the end of its fraction.
Decimal withoutTrailingZeros(Decimal value);

/// The value as an int, if it is whole and in range.
std::optional<int64_t> exactInt(Decimal value);

double nearestFloat(Decimal value);

}
