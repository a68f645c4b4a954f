#pragma once

#include "app/editor/model/flow_edits.h"
#include "runtime/plan/plan.h"

namespace rowflow {

/// Writes the selected nodes to a new flow file, puts a node that uses it in their place, and gives its id.
/// The new flow's inputs get their sample columns, but no rows, from `plan`. Throws an Error.
std::string moveToOwnFlow(FlowEdit& edit, const Selection& selection, const std::filesystem::path& path,
                          const Plan& plan);

}
