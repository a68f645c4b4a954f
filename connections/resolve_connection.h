#pragma once

#include "runtime/plan/bind_context.h"
#include "runtime/plan/connection_set.h"

namespace rowflow {

/// The connection that the node's setting `configKey` names. Every node gets its connection here.
const ResolvedConnection& resolveConnection(BindContext& node, const std::string& configKey);

/// With the file formats.
void registerBuiltinConnections(Registry& registry);

}
