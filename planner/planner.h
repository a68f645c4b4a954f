#pragma once

#include "runtime/plan/plan.h"
#include "runtime/run/run.h"

namespace rowflow {

/// For `Registry::planner`. Each node gets a line in its `rewrites` for what changes, or in its `explanation`
/// for why something cannot. Nodes that did not bind are left alone.
void rewritePlan(Plan& plan, const RunOptions& options);

}
