#pragma once

#include "spark/job_state.h"

namespace rowflow::spark {

/// The most tasks that the stage may have, so that each can make one request at a time; absent for any.
std::optional<size_t> mostTasksForConnections(const JobState& job, size_t stage);

/// Of the `declared` connections those that the stage may use, each with one task's share of its limits.
Json connectionsOfTask(const JobState& job, size_t stage, const Json& declared);

}
