#pragma once

#include "runtime/run/report.h"

namespace rowflow {

/// The rows for a node's `notify` port, by its policy. `failure` is the run's, if it failed.
Batch eventsOf(const PlannedNode& node, const NodeCounts& counts, const Problem* failure);

}
