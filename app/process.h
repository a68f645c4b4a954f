#pragma once

#include "runtime/flow/references.h"

namespace rowflow {

/// What both programs do first: sets their name and version, and tunes memory and signals for runs.
void prepareProcess();

/// For the flow file at `flowPath`, with the user's secrets and state folder.
Environment environmentFor(const std::filesystem::path& flowPath);

}
