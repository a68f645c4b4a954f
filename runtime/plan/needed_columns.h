#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// For each node, the columns that anything uses. All those of the `shown` ports count as used, and so does
/// every column where `rewrites` or the flow's own setting is off.
std::vector<NeededColumns> neededColumns(const Plan& plan, bool rewrites,
                                         const std::vector<PortName>& shown = {});

}
