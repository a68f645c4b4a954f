#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// As `bindFlow`, but runs nothing: the nodes after one that `endsStage` are left unbound. A run that is not
/// dry binds them as it gets there, so that it reads its input once.
Plan bindFirstStage(const FlowDocument& flow, const Registry& registry, const Environment& environment);

/// Binds the plan's `stageEnd` again with what it has learned, and then the nodes that waited only for that.
/// Without `learned` its run has failed, and they stay unbound. Other nodes are not touched.
void bindNextStage(Plan& plan, std::optional<Json> learned);

}
