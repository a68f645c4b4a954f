#pragma once

#include "runtime/run/report.h"

namespace rowflow::spark {

/// What one task did in one node, without the warnings that follow from its counts.
Json nodeResult(const Plan& plan, size_t node, const NodeReport& report);

/// Adds that to what the other tasks did.
void addNodeResult(NodeReport& sum, const Json& result);

/// Words those warnings for the sum over all tasks.
void addCountedWarnings(const PlannedNode& node, NodeReport& sum);

}
