#pragma once

#include "runtime/text/byte_vector.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Walking through valid UTF-8, one code point at a time.
namespace rowflow {

constexpr bool isAscii(char c) {
    return (c & 0x80) == 0;
}

constexpr bool continuesCharacter(char c) {
    return (c & 0xC0) == 0x80;
}

/// The offset of the character after the one at `at`.
constexpr size_t afterCharacter(std::string_view text, size_t at) {
    do
        ++at;
    while (at < text.size() && continuesCharacter(text[at]));
    return at;
}

/// The offset of the character that ends at `at`, which is not 0.
constexpr size_t beforeCharacter(std::string_view text, size_t at) {
    do
        --at;
    while (at > 0 && continuesCharacter(text[at]));
    return at;
}

/// Removes the first character of a text that is not empty, and returns its bytes.
constexpr std::string_view takeCharacter(std::string_view& text) {
    const std::string_view first(text.data(), isAscii(text[0]) ? 1 : afterCharacter(text, 0));
    text.remove_prefix(first.size());
    return first;
}

constexpr char32_t codePointOf(std::string_view character) {
    const auto lead = static_cast<unsigned char>(character[0]);
    if (character.size() == 1)
        return lead;
    char32_t code = lead & (0x7F >> (character.size() & 7));
    for (const char c : character.substr(1))
        code = code << 6 | (c & 0x3F);
    return code;
}

/// Sixteen bytes of a cell from `at`, with zeros past its end. Reads into the cell's padding.
inline ByteVector loadBytes(std::string_view cell, size_t at) {
    constexpr ByteVector positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const auto left = static_cast<ptrdiff_t>(cell.size() - at);
    return bytesAt(cell.data() + at) & (positions < static_cast<signed char>(left < 16 ? left : 16));
}

inline std::array<uint64_t, 2> halvesOf(ByteVector bytes) {
    return std::bit_cast<std::array<uint64_t, 2>>(bytes);
}

inline bool hasHighBit(ByteVector bytes) {
    const auto [low, high] = halvesOf(bytes);
    return ((low | high) & 0x8080808080808080) != 0;
}

/// Only for the text of a cell, or a part of it, since it reads into the padding.
inline bool isAsciiCell(std::string_view cell) {
    ByteVector seen{};
    size_t at = 0;
    for (; at + 32 < cell.size(); at += 32)
        seen |= bytesAt(cell.data() + at) | bytesAt(cell.data() + at + 16);
    return cell.empty() || !hasHighBit(seen | loadBytes(cell, at) | loadBytes(cell, at + 16));
}

inline int64_t characterCount(std::string_view cell) {
    auto count = static_cast<int64_t>(cell.size());
    if (isAsciiCell(cell))
        return count;
    for (size_t at = 0; at < cell.size(); at += 16) {
        // As a signed number, a byte that continues a character is below -64.
        const auto [low, high] = halvesOf((loadBytes(cell, at) < -64) & 1);
        count -= static_cast<int64_t>((low + high) * 0x0101010101010101 >> 56);
    }
    return count;
}

/// As `cell.find(part)`. Tries 32 places at a time by three of the part's bytes, and so reads into the cell's
/// padding.
inline size_t findIn(std::string_view cell, std::string_view part) {
    if (part.empty() || part.size() > cell.size())
        return cell.find(part);
    const size_t places = cell.size() - part.size() + 1;
    const auto candidatesFrom = [&](size_t start) {
        const auto agreeAt = [&](size_t at) {
            return bytesAt(cell.data() + start + at) == static_cast<signed char>(part[at]);
        };
        return highBitsOf(agreeAt(0) & agreeAt(part.size() / 2) & agreeAt(part.size() - 1));
    };
    for (size_t start = 0; start < places; start += 32) {
        for (uint32_t marks = candidatesFrom(start) | candidatesFrom(start + 16) << 16; marks != 0;
             marks &= marks - 1) {
            const size_t at = start + std::countr_zero(marks);
            if (at >= places)
                return std::string_view::npos;
            if (part.size() <= 3 || std::memcmp(cell.data() + at, part.data(), part.size()) == 0)
                return at;
        }
    }
    return std::string_view::npos;
}

/// The first `count` characters of a cell; none for a negative count.
inline std::string_view firstCharacters(std::string_view cell, int64_t count) {
    const std::string_view atLeast = cell.substr(0, count < 0 ? 0 : count);
    if (isAsciiCell(atLeast))
        return atLeast;
    size_t at = 0;
    for (; count > 0 && at < cell.size(); --count)
        at = afterCharacter(cell, at);
    return cell.substr(0, at);
}

inline std::string_view afterCharacters(std::string_view cell, int64_t count) {
    return cell.substr(firstCharacters(cell, count).size());
}

/// Copies a cell to room from `startText`, and returns the end. Reads and writes the padding.
inline char* copyCell(char* out, std::string_view cell) {
    for (size_t at = 0; at < cell.size(); at += 32)
        std::memcpy(out + at, cell.data() + at, 32);
    return out + cell.size();
}

}
