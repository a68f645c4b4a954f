#pragma once

#include "algorithms/similarity/name_matching.h"
#include "nodes/enrich/lookup/similar/similar_policy.h"
#include "nodes/enrich/lookup/similar/similar_table.h"

#include <boost/container/small_vector.hpp>

namespace rowflow {

/// What becomes of one distinct key.
struct SimilarChoice {
    /// The plausible ones. The first is the match, if there is one.
    boost::container::small_vector<Candidate, 2> candidates;
    /// A decision on the key's very spelling accepts it.
    bool isDecided = false;
    /// Why the first is no match, whatever the least confidence.
    std::optional<Doubt> bar;
    bool isMatch = false;
    bool isExact = false;

    bool isInDoubt() const { return !isMatch && !candidates.empty(); }
    /// The highest `minConfidence` at which it would match, or 0.
    double confidenceToMatch() const;
};

/// As a user sees it: in thousandths, and 1 only for an exact match or a decision.
double shownConfidence(const Candidate& candidate);

struct SimilarChoices {
    std::vector<SimilarChoice> ofKeys;
    /// The accepted candidates that the table does not have.
    std::vector<const Decision*> staleDecisions;
};

/// `keys` are distinct, and those of the lookup's `matcher`. Their order changes nothing.
SimilarChoices chooseMatches(const SimilarTable& table, std::span<const std::string_view> keys,
                             const SimilarPolicy& policy, const Workers& workers);

/// An answer for each of the keys. After the fields of each row comes its confidence, as one more.
Answers answersOfChoices(const SimilarTable& table, std::span<const std::string_view> keys,
                         std::span<const SimilarChoice> choices);
/// Of such an answer, or 0 if it has no rows.
double confidenceIn(std::string_view answer);

}
