#pragma once

#include "runtime/values/decimal.h"

#include <bit>
#include <cstring>
#include <string_view>

namespace rowflow {

/// From one to eight digits, of which one may instead be the mark.
struct DigitWord {
    uint64_t units;
    /// The digits after the mark; negative where there is none.
    int32_t scale;
};

/// As one word, and so without a branch for each digit. Reads eight bytes.
[[gnu::always_inline]] inline bool parseDigitWord(const char* text, size_t size, char decimalMark,
                                                  DigitWord& word) {
    constexpr uint64_t everyByte = 0x0101010101010101;
    uint64_t digits = 0;
    std::memcpy(&digits, text, sizeof digits);
    digits = (digits ^ everyByte * '0') << (64 - size * 8);
    word.scale = -1;
    if (const uint64_t others = ((digits + everyByte * (0x80 - 10)) | digits) & everyByte * 0x80) {
        const uint64_t markPlace = others >> 7;
        const uint64_t mark = static_cast<uint8_t>(decimalMark ^ '0');
        digits ^= markPlace * mark;
        const uint64_t faults = (others & (others - 1)) | (digits & markPlace * 0xFF);
        if (faults != 0 || decimalMark == 0 || size == 1) [[unlikely]]
            return false;
        // The digits before the mark move up into its place.
        digits += (digits & (markPlace - 1)) * 0xFF;
        word.scale = 7 - std::countr_zero(others) / 8;
    }
    // Neighbours are joined into pairs, fours and then all eight.
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
    word.units = digits * (1 + (uint64_t{10'000} << 32)) >> 32;
    return true;
}

/// Reads a plain number of up to sixteen characters after its sign. False for any other text, such as 007,
/// which may still be a number. Reads into the cell's padding.
[[gnu::always_inline]] inline bool parseShortDecimal(std::string_view cell, char decimalMark,
                                                     Decimal& value) {
    if (std::endian::native != std::endian::little || cell.empty()) [[unlikely]]
        return false;
    const bool negative = cell[0] == '-';
    const char* text = cell.data() + negative;
    const size_t size = cell.size() - negative;
    uint16_t start = 0;
    std::memcpy(&start, text, sizeof start);
    if (const bool startsLikeCode = (start & 0xF0FF) == 0x3030; startsLikeCode) [[unlikely]] {
        if (size > 1)
            return false;
    }
    DigitWord word{};
    if (size - 1 < 8) {
        if (!parseDigitWord(text, size, decimalMark, word)) [[unlikely]]
            return false;
    } else {
        DigitWord high{};
        if (size - 1 >= 16 || !parseDigitWord(text, size - 8, decimalMark, high) ||
            !parseDigitWord(text + size - 8, 8, decimalMark, word) || (high.scale >= 0 && word.scale >= 0))
            [[unlikely]]
            return false;
        word.units += high.units * (word.scale >= 0 ? 10'000'000 : 100'000'000);
        word.scale = high.scale >= 0 ? high.scale + 8 : word.scale;
    }
    const auto units = static_cast<int64_t>(word.units);
    value.units = negative ? -units : units;
    value.scale = word.scale < 0 ? 0 : word.scale;
    return true;
}

}
