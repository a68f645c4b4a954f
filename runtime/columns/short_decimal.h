#pragma once

#include "runtime/values/decimal.h"

#include <bit>
#include <cstring>
#include <string_view>

namespace rowflow {

/// Reads a plain number of up to eight characters after its sign, as one word and so without a branch
/// for each digit. False for any other text, such as 007, which may still be a number.
/// Reads into the cell's padding.
[[gnu::always_inline]] inline bool parseShortDecimal(std::string_view cell, char decimalMark,
                                                     Decimal& value) {
    constexpr uint64_t everyByte = 0x0101010101010101;
    if (std::endian::native != std::endian::little || cell.empty()) [[unlikely]]
        return false;
    const bool negative = cell[0] == '-';
    const size_t size = cell.size() - negative;
    uint64_t digits = 0;
    std::memcpy(&digits, cell.data() + negative, sizeof digits);
    digits ^= everyByte * '0';
    if (size - 1 >= 8) [[unlikely]]
        return false;
    if (const bool startsLikeCode = (digits & 0xF0FF) == 0; startsLikeCode) [[unlikely]] {
        if (size > 1)
            return false;
    }
    digits <<= 64 - size * 8;

    int32_t scale = 0;
    if (const uint64_t others = ((digits + everyByte * (0x80 - 10)) | digits) & everyByte * 0x80) {
        const uint64_t markPlace = others >> 7;
        const uint64_t mark = static_cast<uint8_t>(decimalMark ^ '0');

        digits ^= markPlace * mark;
        const uint64_t faults = (others & (others - 1)) | (digits & markPlace * 0xFF);
        if (faults != 0 || decimalMark == 0 || size == 1) [[unlikely]]
            return false;
        // The digits before the mark move up into its place.
        digits += (digits & (markPlace - 1)) * 0xFF;
        scale = 7 - std::countr_zero(others) / 8;
    }

    // Neighbours are joined into pairs, fours and then all eight.
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
    const auto units = static_cast<int64_t>(digits * (1 + (uint64_t{10'000} << 32)) >> 32);
    value.units = negative ? -units : units;
    value.scale = scale;
    return true;
}

}
