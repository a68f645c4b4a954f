#pragma once

// A Filter has a database leave out rows that it would reject anyway, and still filters what arrives. While
// the flow binds, the source lends a trail to its `out` port, and each node that only reshapes rows hands it
// on.

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// The table for a source to read in this run.
using TableChoice = std::function<TablePtr(const RunContext&)>;

/// For a source. If there is an `obstacle`, no filter moves into it, and `flowrun explain` gives that reason.
TableChoice offerPushDown(BindContext& source, const TablePtr& table, const std::string& obstacle = {});

/// For a node whose `out` has the columns of its input at `positions`.
void followSelection(BindContext& node, const std::vector<size_t>& positions);

/// For a Compute, whose `fields` compile and give `output`.
void followFields(BindContext& node, const Schema& output);

/// For a Filter, whose condition compiles.
void pushDown(BindContext& filter, const std::string& condition);

}
