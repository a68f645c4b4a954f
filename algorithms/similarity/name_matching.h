#pragma once

#include "algorithms/similarity/gather_evidence.h"
#include "algorithms/similarity/model.h"

namespace rowflow {

struct Candidate {
    uint32_t entry;
    float confidence;
    Doubt doubt;
    bool isContradicted = false;
};

/// Among equals, the first entry.
inline bool isLikelier(const Candidate& a, const Candidate& b) {
    return std::pair(b.confidence, a.entry) < std::pair(a.confidence, b.entry);
}

/// The likeliest first.
using Candidates = boost::container::static_vector<Candidate, mostNeighbours>;

/// Some keys, and the entries of a table that are near them.
class NameMatching {
public:
    using ScopeOf = std::function<SearchScope(uint32_t key)>;

    /// With `learnsFromKeys`, a word counts less if many keys have it, and a candidate less if another key is
    /// nearer to it. Without, each key is scored by itself. The order of the keys never matters.
    NameMatching(const NameIndex& index, NameList keys, const ScopeOf& scopeOf, bool learnsFromKeys,
                 const Workers& workers);

    // From any thread.

    const Neighbours& neighboursOf(uint32_t key) const { return found_[key].neighbours; }
    EvidenceList evidenceOf(uint32_t key) const;
    Candidates candidatesOf(uint32_t key) const;

private:
    struct Found {
        Neighbours neighbours;
        uint32_t tableSize;
    };

    /// The two nearest keys, with different words, whose nearest entry this is. Each is its cosine's bits,
    /// followed by a hash of its words.
    struct Claims {
        std::atomic<uint64_t> first;
        std::atomic<uint64_t> second;
    };

    /// The clues of those names, which are the same for all keys.
    struct Survey {
        float contested = 0;
        float plausible = 1;
        float mistyped = 0;
    };

    void noteClaims(const Workers& workers);
    float cosineOfRival(uint32_t key, uint32_t entry) const;
    void surveyKeys(const Workers& workers);

    const NameIndex& index_;
    NameList keys_;
    std::vector<Found> found_;
    std::vector<Claims> claims_;
    Survey survey_;
};

}
