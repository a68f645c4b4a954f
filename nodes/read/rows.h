#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// For a source whose rows are typed into the flow: `columns`, `rows`, and how their cells are read.
Settings typedRowsSettings();
BoundNode bindTypedRows(BindContext& node);

}
