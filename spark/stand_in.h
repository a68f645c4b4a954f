#pragma once

#include "spark/job.h"

namespace rowflow::spark {

/// Takes the place of a node in the driver's run. It puts the rows that come from the driver's nodes where
/// tasks can read them, has its stage run, and gives the rows that the driver's nodes read.
BoundNode bindStandIn(Job& job, size_t node);

}
