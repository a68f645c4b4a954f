#pragma once

#include "runtime/run/report.h"

namespace rowflow {

/// Whether the events of a run that succeeds hold its counts of rows. Such a node must get every row.
bool reportsCounts(const PlannedNode& node);

/// The rows for a node's `notify` port, by its policy. `failure` is the run's, if it failed.
Batch eventsOf(const PlannedNode& node, const NodeCounts& counts, const Problem* failure);

}
