#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// How many rows of the node's first port can matter, if only Limits read it; else UINT64_MAX.
uint64_t rowsThatLimitsTake(const Plan& plan, const PlannedNode& node);

}
