#pragma once

#include "runtime/flow/document.h"

#include <set>

namespace rowflow {

/// The node and all that it feeds, directly or not; or with `upstream`, all that feed it.
std::set<std::string> reachedFrom(const FlowDocument& flow, const std::string& start, bool upstream = false);

}
