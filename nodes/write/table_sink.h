#pragma once

#include "runtime/plan/node_type.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// A sink that gives its rows, in order, to the connection's writer.
BoundNode bindTableSink(const ConnectionPtr& connection, const WriteRequest& request);

}
