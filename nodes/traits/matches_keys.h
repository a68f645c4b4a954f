#pragma once

#include "algorithms/matching/key_matcher.h"
#include "nodes/traits/find_trait.h"

namespace rowflow {

/// On the type of a node that matches the rows of its first input by its setting `keys`, so that its misses
/// can be diagnosed. Once bound, it has the trait KeyMatcher if the other side is an input, and otherwise
/// `std::shared_ptr<const LookupPlan>`.
struct MatchesKeys {
    /// The members of an item of `keys` that hold the expressions over the row and over the other side.
    std::string probeMember;
    std::string targetMember;
    /// The input that is the other side. Empty where that is a table, which these settings name
    /// unless it is wired (TableFromInput).
    std::string targetInput;
    std::vector<std::string> tableSettings;

    // Each of these may be unset, for false or for nothing.

    /// Whether the node pairs its rows without keys, given its config.
    std::function<bool(const Json& config)> hasNoKeys;
    /// Whether an item compares by something other than equality.
    std::function<bool(const Json& item)> isCondition;
    /// Whether a server evaluates the other side of an item.
    std::function<bool(const Json& item)> isOnServer;
    /// Whether misses are what the node is for.
    std::function<bool(const PlannedNode&)> wantsMisses;
    /// A sentence on what it does to the node's columns if this part is wrapped in a function, or empty.
    std::function<std::string(const PlannedNode&, const KeyPart&)> remarkOnFix;
    /// An equal item as one that compares by similarity.
    std::function<Json(Json item)> asSimilar;

    bool joinsInputs() const { return !targetInput.empty(); }
};

}
