#pragma once

// A flow on a cluster. The rows of every port are in parts, one for each task of a stage, and the parts one
// after another are just what the port gives without a cluster. Each exchange keeps that true.

#include "runtime/plan/plan.h"

namespace rowflow::spark {

/// In place of a stage: the flowrun that the user started.
inline constexpr size_t onDriver = SIZE_MAX;

enum class Route : uint8_t {
    /// From the driver, through a file that the tasks divide.
    Staged,
    /// Each task's rows go on whole, in order.
    Spread,
    /// The same, and the driver gets a sample of the keys of their order.
    Sampled,
    /// To a node that sorts, by the ranges that the samples gave.
    Ranged,
    /// To a partitioned node, by the hash of the key. Each row gets a column with its position.
    Hashed,
    /// From such a node, back into order by those positions.
    Restored,
    /// To the driver, through a file for each task.
    Gathered,
    /// The same for the text that a file's writer made of the rows.
    Formatted,
};

/// Carries the rows of one port from a stage to another.
struct Exchange {
    Route route;
    size_t node;
    size_t port;
    size_t from;
    size_t to;
    /// The wire that it stands for, unless it serves all the port's.
    std::optional<size_t> wire;

    bool isShuffle() const { return from != onDriver && to != onDriver; }
};

/// Nodes that each task runs as one flow. They have no inputs but those of the first, or one exchange.
struct Stage {
    std::vector<size_t> nodes;
    /// Exchanges.
    std::vector<size_t> inputs;
    std::vector<size_t> outputs;
    /// Its first node must see all its rows.
    bool hasOneTask = false;
};

struct JobPlan {
    /// For each node of the flow's plan.
    std::vector<size_t> stageOf;
    std::vector<Stage> stages;
    std::vector<Exchange> exchanges;
    std::vector<NeededColumns> needed;
    /// What cannot be distributed. If there is any, there are no stages.
    std::vector<Problem> problems;

    /// The columns that an exchange carries.
    ColumnSet columnsOf(const Plan& plan, const Exchange& exchange) const;
};

/// For a plan without problems.
JobPlan cutIntoStages(const Plan& plan, bool rewrites);

/// Whether the driver must see the node's error rows, to count them against `maxErrors`.
bool countsErrors(const PlannedNode& node);

}
