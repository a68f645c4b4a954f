#pragma once

#include "runtime/plan/bind_context.h"
#include "runtime/plan/plan.h"

namespace rowflow {

/// For a node that has just bound. Absent if it, or anything that feeds it, may give other rows next time.
std::optional<Fingerprint> fingerprintOfNode(const Plan& plan, const PlannedNode& node,
                                             const NodeDependencies& dependencies);

/// Of columns of text.
Fingerprint fingerprintOfCells(const Batch& rows);

}
