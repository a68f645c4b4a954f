#pragma once

#include "runtime/tables/table.h"

namespace rowflow {

/// Reads all rows at its first step, and gives them from a Spool. For a connection that others need
/// meanwhile. `read` hands each batch, in order, to its argument.
std::unique_ptr<Scan> spooledScan(const Schema& columns, const RunContext& run,
                                  std::function<void(const std::function<void(const Batch&)>&)> read);

}
