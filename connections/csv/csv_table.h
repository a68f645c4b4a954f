#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// All but `path` and `fileColumn`.
Settings csvSettings();

/// Reads the start of each file, to find its layout and guess the types. Throws an Error.
TablePtr openCsv(const Json& settings, std::vector<std::string> paths);

}
