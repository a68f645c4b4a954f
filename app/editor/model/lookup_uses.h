#pragma once

#include "runtime/flow/document.h"
#include "runtime/plan/registry.h"

namespace rowflow {

/// Calls `visit` with each name of a named lookup that the flow's expressions and tables spell out, and
/// writes back any that it changes.
void forEachLookupUse(FlowDocument& flow, const Registry& registry,
                      const std::function<void(std::string& name)>& visit);

std::set<std::string> lookupsUsedBy(FlowDocument flow, const Registry& registry);

}
