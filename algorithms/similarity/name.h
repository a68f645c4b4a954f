#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// The longest text, over all its parts, that is compared by similarity.
inline constexpr size_t mostNameBytes = 4000;

enum class WordKind : uint8_t {
    Plain,
    Number,
    /// A unit, a few letters that touch a digit, or a sign such as the plus in "S21+". It has no typos.
    Code,
    /// One character of a script that has no spaces.
    Character,
    /// Such as "north", "women" and "black", by which names that are otherwise the same are told apart.
    Qualifier,
    /// Such as "Ltd".
    LegalForm,
    /// Such as "the".
    Filler,
};

struct Word {
    uint32_t hash;
    /// In the name's letters.
    uint16_t begin;
    uint16_t size;
    /// A hash of what counts besides its letters, such as the signs in "-20" and "$5". 0 for most.
    uint16_t marks;
    WordKind kind : 4;
    /// Which of the similar keys it comes from.
    uint8_t part : 4;
    bool isInBrackets : 1;
    /// As an abbreviation is.
    bool isBeforePoint : 1;
    /// No space parts it from the word before, as in "WH-1000XM5".
    bool isAttached : 1;
    /// Its part is a placeholder, or has an e-mail address or a URL. `marks` is then of the whole part.
    bool isVerbatim : 1 = false;
    /// Whether the table has it. Set with `rarity`.
    bool isKnown : 1 = true;
    /// From 0 for a word that every name has, to 1 for one that no other has.
    float rarity = 1;

    /// Whether it may have typos and abbreviations.
    bool isSpelled() const { return kind == WordKind::Plain || kind == WordKind::Qualifier || isMinor(); }
    bool isMinor() const { return kind == WordKind::LegalForm || kind == WordKind::Filler; }
};

/// A text as it is compared: words without case, accents and punctuation. It owns no memory.
struct Name {
    /// Of all words, with nothing between them.
    const char32_t* letters = nullptr;
    std::span<Word> words;

    std::u32string_view lettersOf(const Word& word) const { return {letters + word.begin, word.size}; }
    /// Of the words from `first` to `last`, both included.
    std::u32string_view lettersOf(size_t first, size_t last) const {
        return {letters + words[first].begin, letters + words[last].begin + words[last].size};
    }
    /// The words from one of the similar keys.
    Name part(size_t part) const;
    /// Equal for names that have the same words and marks in the same order and parts.
    uint64_t hash() const;
};

/// Spreads the bits of a number over all of a hash. The same on every machine.
constexpr uint32_t mixedBits(uint64_t value) {
    value = (value ^ (value >> 31)) * 0x9E3779B97F4A7C15;
    return static_cast<uint32_t>(((value ^ (value >> 29)) * 0xBF58476D1CE4E5B9) >> 32);
}

uint32_t hashOfLetters(std::u32string_view letters);

/// Appends the letters and words of the name that has these parts. Nothing past `mostNameBytes` counts.
void foldName(std::span<const std::string_view> parts, std::u32string& letters, std::vector<Word>& words);

}
