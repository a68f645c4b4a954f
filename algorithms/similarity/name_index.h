#pragma once

#include "algorithms/similarity/inverted_index.h"
#include "algorithms/similarity/name_list.h"

#include <boost/container/static_vector.hpp>

namespace rowflow {

/// The most names that one side may have.
inline constexpr size_t mostNames = 100'000'000;

struct Neighbour {
    uint32_t entry;
    /// Of the two names' 3-grams, each weighted by how rare it is in the table.
    float cosine;
};

inline constexpr size_t mostNeighbours = 7;
using Neighbours = boost::container::static_vector<Neighbour, mostNeighbours>;

/// The entries among which a name is sought.
struct SearchScope {
    uint32_t begin = 0;
    uint32_t end = 0;
    /// If set, removes from a list the entries that do not count.
    std::function<void(std::vector<uint32_t>& entries)> narrow;
};

/// Finds the entries of a table that are nearest to a name. Immutable, so any thread may search.
///
/// A search reads a bounded number of postings. Where those of all the name's 3-grams fit, it is exact.
/// Otherwise it reads the shortest lists of the 3-grams, the words, the pairs of words and their respellings,
/// and compares the name with the entries that those favour.
class NameIndex {
public:
    /// The nearest by cosine; a search may add entries for an acronym after them.
    static constexpr size_t nearestCount = 6;

    /// `postingsPerSearch` is by default less for a larger table.
    NameIndex(NameList entries, const Workers& workers, size_t postingsPerSearch = 0);

    const NameList& entries() const { return entries_; }
    size_t bytes() const;

    /// Sets `rarity` and `isKnown` of its words. That must come before a search for it.
    void weighWords(const Name& name) const;
    /// The nearest first, and among equals the first entry.
    Neighbours nearest(const Name& name, const SearchScope& scope) const;
    float cosine(const Name& name, uint32_t entry) const;

private:
    class Search;

    float squaredWeightOf(size_t entriesWithTerm) const;

    NameList entries_;
    size_t postingsPerSearch_;
    InvertedIndex grams_;
    InvertedIndex words_;
    /// Pairs of words, and neighbouring words written as one.
    InvertedIndex phrases_;
    InvertedIndex acronyms_;
    /// From `deletionsOf` a word to its hash.
    InvertedIndex spellings_;
    std::vector<float> squaredWeights_;
    std::vector<float> inverseNorms_;
};

/// For each word, the names that have it.
InvertedIndex indexOfWords(const NameList& names, const Workers& workers);
/// As `Word::rarity`, for a word that `count` of `all` names have.
float rarityOf(size_t count, size_t all);

}
