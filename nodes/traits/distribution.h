#pragma once

// What a cluster must know of a node, beyond its Properties, to divide its work among tasks.

#include "runtime/values/json.h"

#include <functional>

namespace rowflow {

struct PlannedNode;

/// Tasks cannot run it, nor use what it lends.
struct NotDistributable {
    /// A clause for the refusal.
    std::string reason;
};

/// It checks something over all its rows, so one task must have them whatever its other properties say.
struct NeedsOneTask {};

/// It gives its input's rows in the order `Properties::orderedBy`, so tasks can each take a range of them.
struct OnlySorts {};

/// For a node that is `partitionedBy`, which without this runs in one task. In a task each input that orders
/// its rows has one more column, with the positions of the rows, by which its outputs get their order back.
/// With two inputs, keys meet as in a KeyMatcher.
struct CarriesPositions {
    /// The inputs whose positions order the rows of a port: a row goes by the first one that it has a
    /// position from. Unset for just the first input.
    std::function<std::vector<size_t>(const PlannedNode&, size_t port)> inputsOrdering;
    /// Changes the node's config, so that it gives the same rows though its first input has the column
    /// `position`. Gives the column of its first output that then has the positions. Unset if it hands them
    /// on like any column.
    std::function<std::string(const PlannedNode&, Json& config, const std::string& position)> adapt;
    /// With two inputs: as `KeyPart::nullsMatch`.
    bool nullKeysMatch = false;
};

/// Those of a node's warnings that follow from its counts, and so must be worded anew from the sum over all
/// tasks. `details` are those of its OperatorReport.
struct CountedWarnings {
    std::function<std::vector<std::string>(const PlannedNode&, const Json& details, bool noneMatched)>
        wordsFor;
};

}
