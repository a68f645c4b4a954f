#pragma once

#include "runtime/run/report.h"

#include <chrono>

namespace rowflow {

/// Whether the events of a run that succeeds hold its counts of rows. Such a node must get every row.
bool reportsCounts(const PlannedNode& node);

/// The rows for the nodes' `notify` ports, by their policies.
class Events {
public:
    explicit Events(const Plan& plan) : plan_(plan) {}

    /// While a stream runs: the run's `warnings` that the node has not yet told and, once its `everyMs` has
    /// passed, the events about its rows since the last.
    Batch due(size_t node, const NodeCounts& counts, const std::vector<std::string>& warnings);
    /// At the end. `failure` is the run's, if it failed.
    Batch last(size_t node, const NodeCounts& counts, const std::vector<std::string>& warnings,
               const Problem* failure);

private:
    using Clock = std::chrono::steady_clock;
    using List = std::vector<std::pair<const char*, std::string>>;

    /// What the node's earlier events have covered.
    struct Covered {
        uint64_t errors = 0;
        uint64_t matched = 0;
        uint64_t missed = 0;
        Clock::time_point until = Clock::now();
    };

    void addRowEvents(List& events, size_t node, const NodeCounts& counts, bool hasRate);
    void addWarnings(List& events, size_t node, const std::vector<std::string>& warnings);
    Batch rowsOf(const List& events, size_t node, const NodeCounts& counts) const;

    const Plan& plan_;
    std::map<size_t, Covered> covered_;
    std::set<std::pair<size_t, std::string>> toldWarnings_;
};

}
