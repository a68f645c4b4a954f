#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

Setting recordPathSetting();

/// Reads through the file at `path` to find its columns, by `recordPath`, `types` and `encoding`.
/// Throws an Error.
TablePtr openJson(const Json& settings, const Environment& environment);

}
