#pragma once

#include "planner/expression_facts.h"
#include "runtime/tables/predicate.h"
#include "runtime/values/json.h"

namespace rowflow {

/// At least the rows for which `condition` is true or fails. The first `tableColumns` of the facts' columns
/// are the table's own. `rewrites` are the flow's settings.
Predicate rowsNeededBy(const Syntax& condition, const ExpressionFacts& facts, size_t tableColumns,
                       const Json& rewrites);

}
