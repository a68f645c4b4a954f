#pragma once

#include "app/flowrun/command_line.h"

namespace rowflow {

// An option such as `--report` names a file that flowrun replaces. These throw UsageError if the flow needs
// it.

/// The flow file and the file of connections.
void refuseFlowFile(const CommandLine& line, const std::string& option);
/// The files that a plan's settings name, as far as it has bound. Without a plan `references` is null.
void refuseUsedFile(const CommandLine& line, const std::string& option, const References* references);

}
