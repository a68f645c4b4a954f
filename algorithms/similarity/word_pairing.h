#pragma once

#include "algorithms/similarity/name.h"

#include <boost/container/small_vector.hpp>

namespace rowflow {

/// How one word of a name is found in another name.
struct WordPartner {
    enum class Way : uint8_t { None, Same, Typo, Abbreviation };
    /// What a typo does.
    enum class Change : uint8_t {
        /// Swaps two letters or doubles one, which seldom makes another word.
        Slip,
        /// Adds or drops letters within the word.
        Length,
        /// Replaces some there.
        Letter,
        Start,
        /// As between Mario and Maria.
        Ending,
    };

    Way way = Way::None;
    uint8_t edits = 0;
    Change change = Change::Slip;
    /// The other name's word, or the first of several.
    uint16_t word = 0;
    /// From 0 to 1.
    float likeness = 0;

    bool exists() const { return way != Way::None; }
};

using WordPartners = boost::container::small_vector<WordPartner, 16>;

/// For each word of both names. Equal words are paired first, then words that are written apart or as one,
/// typos, acronyms and abbreviations. Partners come from the same similar key.
std::array<WordPartners, 2> pairWords(const Name& first, const Name& second);

}
