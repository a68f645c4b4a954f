#pragma once

#include "runtime/scheduler/in_order.h"
#include "runtime/tables/table.h"

#include <cstdint>

namespace rowflow {

/// Reads a table that has no `error` port, so a bad row throws RunError. Runs `step` on each stretch, in
/// parallel and with the columns at their positions in the table, and then what it gives, in order.
/// Gives false if it left the table after `mostRows`.
bool scanTable(const Table& table, const std::vector<size_t>& columns, const RunContext& run,
               const std::function<Completion(const Batch&)>& step, uint64_t mostRows = UINT64_MAX);

}
