#pragma once

#include "runtime/plan/properties.h"
#include "runtime/values/json.h"

namespace rowflow {

Traits joinTraits();

/// The warnings that follow from the `details` of a Join's report.
std::vector<std::string> countedJoinWarnings(const Json& details);

}
