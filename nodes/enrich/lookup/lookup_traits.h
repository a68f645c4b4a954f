#pragma once

#include "runtime/plan/properties.h"
#include "runtime/values/json.h"

namespace rowflow {

struct LookupPlan;

Traits lookupTraits();

/// The warnings that follow from the `details` of a Lookup's report.
std::vector<std::string> countedLookupWarnings(const LookupPlan& plan, const Json& details, bool noneMatched);

}
