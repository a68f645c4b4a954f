#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// Binds a source whose `out` gives the rows of `table`, or in a run of the part of it that `choose` gives.
BoundNode bindTableSource(BindContext& node, const TablePtr& table,
                          const std::function<TablePtr(const RunContext&)>& choose = {});

/// As `Operator::placeOf`.
std::string placeIn(const Table& table, uint64_t rowNumber);

/// The same for a reader of the file at its setting `path`, which `open` opens.
BoundNode bindFileSource(BindContext& node, const std::function<TablePtr()>& open);

}
