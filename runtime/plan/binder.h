#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// As `bindFlow`, but runs nothing: the nodes after one that `endsStage` are left unbound. A run that is not
/// dry binds them as it gets there, so that it reads its input once.
Plan bindFirstStage(const FlowDocument& flow, const Registry& registry, const Environment& environment);

/// The same for a flow that is a part of another, and has these resources. `run` is as in Plan.
Plan bindFirstStage(const FlowDocument& flow, std::shared_ptr<FlowResources> resources, RunContext* run);

/// Binds the plan's `stageEnd` again, and then the nodes that waited only for that. If it `endsStage` and
/// there is no `learned`, its run has failed, and they stay unbound. Other nodes are not touched.
void bindNextStage(Plan& plan, std::optional<Json> learned);

}
