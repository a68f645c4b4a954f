#pragma once

#include "runtime/plan/registry.h"

namespace rowflow::spark {

/// Runs one task from the file at `inputPath`, which cluster.h describes, and gives its blocks to `write`.
/// It takes on the driver's working directory and the variables that the flow names. A failure of the flow is
/// in its result, since another try would not help; for other trouble it throws an Error.
void runTask(Registry registry, const std::string& inputPath,
             const std::function<void(std::string_view)>& write);

}
