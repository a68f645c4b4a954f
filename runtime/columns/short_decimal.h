#pragma once

#include "runtime/values/decimal.h"

#include <bit>
#include <cstring>
#include <string_view>

namespace rowflow {

/// Reads a plain number of up to eight characters after its sign, as one word and so without a branch
/// for each digit. False for any other text, which may still be a number. Reads into the cell's padding.
inline bool parseShortDecimal(std::string_view cell, char decimalMark, Decimal& value) {
    constexpr uint64_t everyByte = 0x0101010101010101;
    if (std::endian::native != std::endian::little || cell.empty())
        return false;
    const bool negative = cell[0] == '-';
    const size_t size = cell.size() - negative;
    if (size - 1 >= 8)
        return false;
    uint64_t digits = 0;
    std::memcpy(&digits, cell.data() + negative, sizeof digits);
    digits = (digits ^ everyByte * '0') << (64 - size * 8);

    int32_t scale = 0;
    if (const uint64_t others = ((digits + everyByte * (0x80 - 10)) | digits) & everyByte * 0x80) {
        const int markBit = std::countr_zero(others) - 7;
        const auto mark = static_cast<char>(digits >> markBit ^ '0');
        if ((others & (others - 1)) != 0 || mark != decimalMark || mark == 0 || size == 1)
            return false;
        const uint64_t beforeMark = (others >> 7) - 1;
        digits = (digits & beforeMark) << 8 | (digits & ~beforeMark << 8);
        scale = 7 - markBit / 8;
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
