#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// All but `path` and `fileColumn`.
Settings csvSettings();

/// Reads the start of each file, to find its layout and guess the types, and all of one that may have
/// totals. With `sampleOnly`, the end of a large file is left to the scan. Throws an Error.
TablePtr openCsv(const Json& settings, std::vector<std::string> paths, bool sampleOnly = false);

}
