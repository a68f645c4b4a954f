#pragma once

#include "algorithms/similarity/name.h"

namespace rowflow {

/// A word that names have in several spellings, or that says little about which name is meant.
struct CommonWord {
    std::u32string standard;
    WordKind kind;
};

/// For a folded word. Null for most.
const CommonWord* findCommonWord(std::u32string_view word);

/// For a word that follows a number: the standard spelling of that unit, or nothing.
std::u32string_view standardUnit(std::u32string_view word);
/// The same for a title such as "Mrs".
std::u32string_view standardTitle(std::u32string_view word);

/// Such as "non" and "without".
bool isNegation(std::u32string_view word);
/// Such as the "un" of "unsalted".
bool isNegatingPrefix(std::u32string_view letters);
/// Whether all the letters of a text, such as "unknown" or "na", only say that there is no name.
bool isPlaceholder(std::u32string_view letters);

/// The length of the legal form, in a script without spaces, with which the text starts; or 0.
size_t unspacedLegalFormAt(std::u32string_view text);

}
