#pragma once

#include "spark/job_state.h"

namespace rowflow::spark {

/// All that the tasks of a stage need: a flow of the stage's nodes between exchange nodes, an entry under
/// "own" for each of those, and the driver's environment. The stages that feed it must have run.
Json orderFor(const JobState& job, size_t stage);

}
