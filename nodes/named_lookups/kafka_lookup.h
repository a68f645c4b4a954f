#pragma once

#include "runtime/plan/flow_resources.h"

namespace rowflow {

/// Reads a named lookup of the type `kafka`, whose `settings` are resolved. Throws an Error.
NamedLookup loadKafkaLookup(const Json& settings, FlowResources& flow);

}
