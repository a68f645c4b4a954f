#pragma once

#include "runtime/plan/registry.h"

namespace rowflow {

/// The kinds of named lookup, and the lookup server.
void registerBuiltinLookups(Registry& registry);

}
