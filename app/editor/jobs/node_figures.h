#pragma once

#include "runtime/run/report.h"

namespace rowflow {

/// What one node did in a run.
struct NodeFigures {
    std::string id;
    std::string name;
    std::optional<uint64_t> rowsIn;
    uint64_t rowsOut = 0;
    uint64_t errors = 0;
    /// By the name of the output.
    std::map<std::string, uint64_t> ports;
    /// Only from a run that the user started.
    std::optional<double> seconds;
    std::optional<double> matchRate;
    /// As `NodeType::summaryOf` gives it, once the run has succeeded.
    std::string summary;
};

NodeFigures figuresOf(const PlannedNode& node, const NodeCounts& counts);

/// The counts of `live`, which follow the files, with the times of `run`; and all of `run` for other nodes.
std::vector<NodeFigures> mergedFigures(std::vector<NodeFigures> live, const std::vector<NodeFigures>& run);

}
