#pragma once

#include "analysis/stored_keys.h"
#include "nodes/traits/matches_keys.h"

namespace rowflow {

/// Expressions with `{}` for what they wrap, the innermost first.
using FixSteps = std::vector<std::string>;

/// The steps around both sides of one equal part of a key.
struct PartFix {
    FixSteps probe;
    FixSteps target;
    bool operator==(const PartFix&) const = default;
};

/// One for each equal part.
using KeyFix = std::vector<PartFix>;

std::string wrapped(std::string expression, const FixSteps& steps);
bool changesTarget(const KeyFix& fix);

/// The ways to undo one cause. The gentlest is first, and the last does all that the others do.
struct Remedy {
    Cause cause;
    std::vector<std::string> ways;
};

/// In the order in which their steps nest.
const std::vector<Remedy>& remedies();
size_t positionOfRemedy(Cause cause);
/// The causes that have a remedy, in the order in which they claim a row.
std::vector<Cause> simplestFirst();

/// A matcher with the conditions of `own`, over stored values and with `fix` around them.
KeyMatcher matcherOver(const StoredKeys& probes, const StoredKeys& targets, const KeyMatcher& own,
                       const KeyFix& fix, const ExpressionContext& context);

/// Where the equal parts of a key stand in a node's setting `keys`, so that a fix can be written there.
class KeySetting {
public:
    /// `targetColumns` are those that the matcher's targets were compiled against.
    KeySetting(const NodeEntry& node, const PlannedNode& planned, const KeyMatcher& matcher,
               const Schema& targetColumns);

    /// Absent if the fix would change an expression that a server evaluates.
    std::optional<Fix> apply(const KeyFix& fix, const Forecast& forecast) const;
    /// The fix that makes one of the equal parts a similar one.
    Fix applySimilar(size_t index, const Forecast& forecast) const;

private:
    struct Part {
        size_t item;
        /// Ready to be wrapped.
        std::string probe;
        std::string target;
        bool isOnServer;
        /// What any fix of it does to the node's columns, if anything.
        std::string remark;
    };

    Json keys_;
    const MatchesKeys& matching_;
    std::vector<Part> parts_;
};

/// One item of a node's setting `keys`.
Json keyItem(const MatchesKeys& matching, Json item, const std::string& probe, const std::string& target);

}
