#pragma once

#include "nodes/shape/distinct/distinct_plan.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

Settings similarDistinctSettings();

/// For a Distinct that has `similarKeys`. `used` are the columns that its other settings read.
BoundNode bindSimilarDistinct(BindContext& node, std::shared_ptr<const DistinctPlan> distinct,
                              std::vector<size_t> used);

}
