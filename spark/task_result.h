#pragma once

#include "runtime/run/report.h"

namespace rowflow::spark {

/// What one task did in one node.
Json nodeResult(const NodeReport& report);

/// Adds that to what the other tasks did.
void addNodeResult(NodeReport& sum, const Json& result);

}
