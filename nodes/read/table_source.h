#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// For a source with these columns and a reader's error rows. What it gives tells which columns a run reads.
std::function<std::vector<size_t>(const RunContext&)> declareSourceColumns(BindContext& node,
                                                                           const Schema& schema);

/// The result has only `columns` of the source's `width`.
void sendScanned(ScanResult result, const std::vector<size_t>& columns, size_t width, Output& output);

/// Binds a source whose `out` gives the rows of `table`, or in a run of the part of it that `choose` gives.
BoundNode bindTableSource(BindContext& node, const TablePtr& table,
                          const std::function<TablePtr(const RunContext&)>& choose = {});

/// As `Operator::placeOf`.
std::string placeIn(const Table& table, uint64_t rowNumber);

/// The same for a reader of the file at its setting `path`, which `open` opens.
BoundNode bindFileSource(BindContext& node, const std::function<TablePtr()>& open);

}
