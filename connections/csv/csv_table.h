#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// All but `path`.
Settings csvSettings();

/// Reads the start of the file at `path`, to find its layout and guess its types. Throws an Error.
TablePtr openCsv(const Json& settings);

}
