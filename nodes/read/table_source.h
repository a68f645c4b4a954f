#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// Binds a source whose `out` gives the rows of `table`.
BoundNode bindTableSource(BindContext& node, const TablePtr& table);

/// The same for a reader of the file at its setting `path`, which `open` opens.
BoundNode bindFileSource(BindContext& node, const std::function<TablePtr()>& open);

}
