#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// Throws FlowError if Excel would not take the sheet's name, columns or formats.
void checkSheet(const Json& settings, const WriteRequest& request);

/// Writers with the same `path` share one workbook.
std::unique_ptr<TableWriter> startSheet(const Json& settings, const WriteRequest& request, RunContext& run);

}
