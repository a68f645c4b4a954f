#pragma once

#include "nodes/write/guarded_writer.h"

namespace rowflow {

/// The operator of a sink that writes each batch as it comes. With `hasOut`, the rows that it has written go
/// on to its first port. It must be bound as sequential.
std::unique_ptr<Operator> startTableSink(const TableLoad& load, bool hasOut, RunContext& run);

}
