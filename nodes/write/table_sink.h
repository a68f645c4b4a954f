#pragma once

#include "runtime/plan/node_type.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// A sink that gives its rows, in order, to the connection's writer. For a `replace`, `sources` are the
/// tables of the same database from which the rows come, each empty for a query. `oldTableRefusal` is
/// given if rows go to a database's table that was there before.
BoundNode bindTableSink(const ConnectionPtr& connection, const WriteRequest& request,
                        const std::vector<std::string>& sources = {},
                        const std::string& oldTableRefusal = {});

}
