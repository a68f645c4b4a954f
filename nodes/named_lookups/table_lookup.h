#pragma once

#include "runtime/plan/flow_resources.h"

namespace rowflow {

/// Whether the settings' own text may reach a database as SQL. If not, a filter is an expression.
enum class SqlUse : uint8_t { Allowed, Refused };

/// Reads a named lookup of the type `table`, whose `settings` are resolved. Throws an Error.
NamedLookup loadTableLookup(const Json& settings, FlowResources& flow, SqlUse sql);

}
