#pragma once

// The hashes under which a name is indexed and sought.

#include "algorithms/similarity/name.h"

#include <boost/container/static_vector.hpp>

namespace rowflow {

/// Each three letters of a word, with a space at both ends; in a script without spaces, each character and
/// each two. Legal forms have none. Some may come twice.
template <class Visit>
void forEachGram(const Name& name, Visit visit) {
    constexpr uint64_t space = ' ';
    constexpr unsigned letterBits = 21;
    constexpr uint64_t threeLetters = (uint64_t{1} << 3 * letterBits) - 1;
    uint64_t previousCharacter = 0;
    for (const Word& word : name.words) {
        const std::u32string_view letters = name.lettersOf(word);
        if (word.kind == WordKind::LegalForm)
            continue;
        if (word.kind == WordKind::Character && previousCharacter != 0)
            visit(mixedBits(previousCharacter << letterBits | letters.front()));
        previousCharacter = word.kind == WordKind::Character ? letters.front() : 0;
        uint64_t gram = space << letterBits | letters.front();
        for (const char32_t letter : letters.substr(1))
            visit(mixedBits(gram = (gram << letterBits | letter) & threeLetters));
        visit(mixedBits((gram << letterBits | space) & threeLetters));
    }
}

using Terms = boost::container::static_vector<uint32_t, 32>;

/// The word itself and each way to leave out one letter. Two words that are one typo apart share one of them.
/// None for a word in which typos are not sought.
Terms deletionsOf(const Name& name, const Word& word);

/// For two words in either order.
inline uint32_t termOfPair(uint32_t a, uint32_t b) {
    return mixedBits(uint64_t{std::min(a, b)} << 32 | std::max(a, b));
}

/// The hashes of up to `most` different words that the table has, the rarest first.
Terms rarestWordsOf(const Name& name, size_t most);

/// The hash of the word that the first letters make, or 0 where they would make no acronym.
uint32_t acronymOf(const Name& name);
/// The hash of the name's only word besides minor ones, or 0.
uint32_t soleWordOf(const Name& name);

}
