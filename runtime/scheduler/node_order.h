#pragma once

#include "runtime/scheduler/run_state.h"

namespace rowflow {

/// Once the nodes have started: has each wait for those that must finish before it gets rows. Only `after` is
/// kept in any case. The rest holds where the wires allow, so that no node comes to wait for itself.
void orderNodes(RunState& state, const RunContext& run, size_t phase);

/// The nodes that must run before the plan can be bound past `end`, its `stageEnd`.
std::vector<bool> dueBefore(const RunState& state, size_t end);

}
