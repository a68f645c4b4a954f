#pragma once

#include "runtime/plan/plan.h"

#include <mutex>

namespace rowflow {

/// How many rows of the node's first port can matter: UINT64_MAX, unless only Limits read it.
uint64_t rowsTakenFrom(const Plan& plan, const PlannedNode& node);

/// Knows which nodes feed only Limits, and from where on their rows are no longer wanted.
class EarlyStop {
public:
    /// A position in the order of a run's rows.
    struct Position {
        uint64_t morsel;
        uint64_t row;
        auto operator<=>(const Position&) const = default;
    };

    /// `active` marks the nodes that run, and `watched` those whose rows are wanted for their own sake.
    EarlyStop(const Plan& plan, const std::vector<bool>& active, const std::vector<bool>& watched);

    bool mayStop(size_t node) const { return mayStop_[node]; }

    // Any thread may call these.

    void stop(size_t node, Position from);
    bool isUnwanted(size_t node, Position position = {UINT64_MAX, 0}) const;
    /// The largest number while all rows are wanted.
    uint64_t firstUnwantedRow(size_t node) const;

private:
    /// For each node, those that read its rows; none where it must run to its end whatever they want.
    std::vector<std::vector<size_t>> readers_;
    std::vector<bool> mayStop_;
    mutable std::mutex mutex_;
    std::vector<Position> stops_;
};

}
