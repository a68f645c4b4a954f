#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

Setting recordPathSetting();

struct OpenedJson {
    TablePtr table;
    /// Where the file is one object that seems only to wrap the records: their key.
    std::optional<std::string> wrappingKey;
};

/// Reads through the file at `path` to find its columns, by `recordPath`, `types` and `encoding`.
/// Throws an Error.
OpenedJson openJson(const Json& settings, const Environment& environment);

}
