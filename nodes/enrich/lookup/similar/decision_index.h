#pragma once

#include "nodes/enrich/lookup/similar/decisions.h"

#include <cstdint>

namespace rowflow {

/// Finds the decisions that hold for a key: those for its group or for all groups, on its very spelling or on
/// another with the same words.
class DecisionIndex {
public:
    struct Found {
        const Decision* decision;
        bool isOnSpelling;
    };

    /// `hasGroups` says whether the Lookup has equal keys too.
    DecisionIndex(const Decisions& decisions, bool hasGroups);

    /// One for each candidate, the weightiest last. `groupSuffix` is as `SimilarTable` gives it.
    std::vector<Found> find(const std::string& text, const std::string& groupSuffix) const;

private:
    const Decisions& decisions_;
    /// By the hash of the words, and the suffix.
    std::map<std::pair<uint64_t, std::string_view>, std::vector<const Decision*>> byWords_;
};

}
