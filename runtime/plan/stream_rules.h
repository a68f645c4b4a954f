#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// Whether the node sends events to `notify` while its stream runs, and not only at the end.
bool hasLiveEvents(const PlannedNode& node);

/// Whether the rows on the wire may never end. The node that feeds it is bound, as far as it can be.
bool isEndless(const Plan& plan, const Wire& wire);

/// For a wire of the stream itself: the source whose LateKeys belong to its rows.
std::optional<size_t> lateKeysOn(const Plan& plan, const Wire& wire);

/// For a node on a stream that has just bound. Throws FlowError unless it can work there.
void checkFitsStream(const Plan& plan, const PlannedNode& node, const BoundNode& bound);

}
