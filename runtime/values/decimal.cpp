#include "runtime/values/decimal.h"

#include "runtime/values/number_text.h"

#include <charconv>

namespace rowflow {

Decimal withoutTrailingZeros(Decimal value) {
    const auto strip = [&value](auto units) {
        for (; value.scale > 0 && units % 10 == 0; --value.scale)
            units /= 10;
        value.units = units;
    };
    // Division in 64 bits is many times quicker.
    if (const auto small = static_cast<int64_t>(value.units); small == value.units)
        strip(small);
    else
        strip(value.units);
    return value;
}

std::optional<int64_t> exactInt(Decimal value) {
    if (value.scale > 0)
        value = withoutTrailingZeros(value);
    const auto whole = static_cast<int64_t>(value.units);
    if (value.scale > 0 || whole != value.units)
        return std::nullopt;
    return whole;
}

double nearestFloat(Decimal value) {
    // Both operands are exact doubles here, so the one division rounds correctly.
    constexpr Int128 exactLimit = Int128{1} << 53;
    if (value.units > -exactLimit && value.units < exactLimit && value.scale <= 18) {
        return static_cast<double>(static_cast<int64_t>(value.units)) /
               static_cast<double>(static_cast<int64_t>(powersOfTen[value.scale]));
    }
    char text[maxSpelledSize];
    double nearest = 0;
    std::from_chars(text, writeValue(text, value), nearest);
    return nearest;
}

}
