#pragma once

#include "expressions/functions/characters.h"

/// Unicode's one-to-one case mapping.
namespace rowflow {

enum class LetterCase : uint8_t { Lower, Upper, Title };

/// A letter of two bytes may map to one of three.
constexpr size_t changedCaseRoom(size_t size) {
    return size + size / 2;
}

/// Writes any text in another case, and returns the end. In Title, each word starts with a capital.
char* writeInCase(char* out, std::string_view text, LetterCase wanted);

/// As `writeInCase`, by a table for the commonest letters. Needs padding after both texts.
char* writeMixedCellInCase(char* out, std::string_view cell, bool raises);

/// As `writeInCase`, in whole vectors while the text is ASCII. Needs padding after both texts.
template <LetterCase Wanted>
char* writeCellInCase(char* out, std::string_view cell) {
    constexpr signed char first = Wanted == LetterCase::Lower ? 'A' : 'a';
    ByteVector seen{};
    const auto change = [&](size_t at, ByteVector bytes) {
        seen |= bytes;
        bytes ^= (bytes >= first) & (bytes < static_cast<signed char>(first + 26)) & 32;
        std::memcpy(out + at, &bytes, sizeof bytes);
    };
    size_t at = 0;
    for (; at + 32 < cell.size(); at += 16)
        change(at, bytesAt(cell.data() + at));
    if (!cell.empty()) {
        change(at, loadBytes(cell, at));
        change(at + 16, loadBytes(cell, at + 16));
    }
    return hasHighBit(seen) ? writeMixedCellInCase(out, cell, Wanted == LetterCase::Upper)
                            : out + cell.size();
}

}
