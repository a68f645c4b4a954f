#pragma once

#include "nodes/traits/find_trait.h"

namespace rowflow {

/// On the type of a node that leaves doubtful matches for a person to decide. Its report has the
/// `similar_details`.
struct ReviewsMatches {
    /// Whether a node with this config scores its matches.
    std::function<bool(const Json& config)> scores;
    /// The output of the pairs in doubt. It starts with key, candidate, confidence, reason and rows.
    std::string port;
    std::string minConfidenceSetting;
    std::string decisionsSetting;
};

}
