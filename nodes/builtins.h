#pragma once

#include "runtime/plan/registry.h"

namespace rowflow {

/// Adds the nodes, connections and functions that come with Rowflow.
void registerBuiltins(Registry& registry);

}
