#pragma once

#include "app/editor/jobs/finding.h"
#include "app/editor/jobs/latest_job.h"
#include "app/editor/jobs/node_figures.h"

namespace rowflow {

/// The true counts of a flow's nodes, and what a run would find, as far as that takes no server.
struct Census {
    std::vector<NodeFigures> figures;
    std::vector<Finding> findings;
};

/// From what earlier dry runs have left.
Census knownCensus(const Plan& plan);

/// Blocks while it runs the nodes that are not known. It also keeps the inputs of the node `edited`, if there
/// is one, so that a change to that will run nothing before it.
Census takeCensus(const Plan& plan, const std::string& edited, const LatestJob::Ticket& ticket);

}
