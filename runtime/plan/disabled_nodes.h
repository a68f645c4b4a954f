#pragma once

#include "runtime/flow/document.h"
#include "runtime/plan/registry.h"

namespace rowflow {

/// The flow as it runs. The rows of a disabled node's first input go to what its first output fed. A node
/// that is then left without rows at one of its inputs is left out too, and so on.
FlowDocument withoutDisabledNodes(FlowDocument flow, const Registry& registry);

/// The output whose rows stand for those of `port` there. Absent if it has none.
std::optional<PortName> enabledSourceOf(const FlowDocument& flow, const Registry& registry, PortName port);

}
