#pragma once

#include "runtime/plan/bind_context.h"
#include "runtime/plan/connection_set.h"

namespace rowflow {

/// The setting `incremental`.
Setting incrementalSetting();

/// Binds a source that gives only the rows of `table` that its earlier successful runs did not.
BoundNode bindIncrementalSource(BindContext& node, const ResolvedConnection& connection,
                                const TablePtr& table);

}
