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

/// The length of the legal form, in a script without spaces, with which the text starts; or 0.
size_t unspacedLegalFormAt(std::u32string_view text);

}
