#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rowflow {

/// What is known of a key and one candidate. Each is about 0 to 1, and a word counts by its rarity.
///
/// `scripts/similarity/fit.py` reads this list. It keeps a clue that is marked + from ever speaking against a
/// match, and one marked - from speaking for it.
enum class Clue : uint8_t {
    Cosine,            // + of their 3-grams
    KeyCovered,        // + the share of the key's words that the candidate has
    CandidateCovered,  // + the reverse
    WorstPartCovered,  // + the same for the least alike of several similar keys
    SharedWeight,      // + how much they have in common
    RarestShared,      // + the rarest word that they have in common
    UniqueShared,      // + they share a word that no other entry has
    SameStart,         // + the letters with which both start
    SameWords,         // + they differ at most in order, spaces and minor words
    SameLetters,       // + they differ at most in spaces
    AllWordsPaired,    // + each word has a partner, if only by a typo or an abbreviation
    RarestOfKey,       // - the rarest word outside brackets that only the key has
    RarestOfCandidate, // - the same for the candidate
    WeightOfKey,       // - all words that only the key has
    WeightOfCandidate, // - the same for the candidate
    WordReplaced,      // - both have words of their own outside brackets
    AsideReplaced,     // - both have words of their own, anywhere
    KnownWordOfKey,    // - a word that only the key has is one that other entries have
    NewWordOfKey,      // ? or one that no entry has
    FirstWordUnpaired, // - of either
    NumbersDiffer,     // - both have a number of their own, or their numbers are in another order
    NumberOfKey,       // - only the key has some number
    NumberOfCandidate, // - the reverse
    CodesDiffer,       // - both have a single letter or a code of their own
    CodeOfOne,         // - one of them has
    QualifiersDiffer,  // - both have a qualifier of their own
    QualifierOfOne,    // - one of them has
    Contradiction,     // - they differ as two houses, sizes or short names do. It caps the confidence.
    SerialShared,      // + the longest word with digits, such as a model number, that both have whole
    SerialAltered,     // - the longest that is not found whole, on the side where that is less
    LegalFormsDiffer,  // - both have one, and none is shared
    Typos,             // - the edits between paired words
    WorstTypo,         // - the largest share of a word that is edited
    TypoIsWord,        // - the mistyped word is one that other entries have
    Respelled,         // - a typo is more than a swapped or doubled letter
    LetterReplaced,    // - it replaces letters, or is at either end of its word
    StartDiffers,      // - it changes a word's first letter
    EndingDiffers,     // - or its last
    CutShort,          // - a word is the start of its partner, but has no point and is no initial
    LongerInKey,       // - the candidate's word abbreviates the key's
    Abbreviated,       // - the share of words that are paired as abbreviations or initials
    Reordered,         // - the share of paired words that are out of order
    HasNumbers,        // ? the candidate has, as products and addresses do
    Unspaced,          // ? the script has no spaces
    Words,             // ? how many the shorter name has
    TableSize,         // ? how many entries the key was sought among
    CosineLead,        // + over the best other candidate
    CoverageLead,      // + the same for the shared words
    RunnerUp,          // - the cosine of the best other candidate
    Siblings,          // - other candidates that share all that this one shares with the key
    SharedOnlyHere,    // + the rarest word of the key that no other candidate has
    SharedElsewhere,   // - the rarest word of the key that only other candidates have
    RivalCosine,       // - of the nearest other key whose nearest entry this is
    RivalLead,         // - how much nearer that is than this key
    Contested,         // ? the share of all keys to whose nearest entry another key is nearer
    Plausible,         // + below 1 where few of all keys are like their nearest entry
    Mistyped,          // ? the share of all keys that only typos part from their nearest entry
    Alone,             // ? nothing is known of other keys
    Count,
};

/// A difference that caps the confidence by rule. The model does not weigh it.
enum class Conflict : uint8_t { None, Verbatim, Signs, Titles, Negation, Part, FirstPartEmpty };

struct Evidence {
    static constexpr size_t size = static_cast<size_t>(Clue::Count);

    std::array<float, size> values{};
    Conflict conflict = Conflict::None;

    bool isCapped() const { return conflict != Conflict::None || (*this)[Clue::Contradiction] > 0; }

    float& operator[](Clue clue) { return values[static_cast<size_t>(clue)]; }
    float operator[](Clue clue) const { return values[static_cast<size_t>(clue)]; }
};

}
