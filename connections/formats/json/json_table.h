#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

Setting recordPathSetting();
/// All but `path` and `fileColumn`.
Settings jsonSettings();

struct OpenedJson {
    TablePtr table;
    /// Where the file is one object that seems only to wrap the records: their key.
    std::optional<std::string> wrappingKey;
    /// Where there are records but none is good, so that the columns are unknown: the first one's fault.
    std::string onlyProblem;
};

/// Reads through the files to find their columns, by `recordPath`, `types` and `encoding`.
/// Throws an Error.
OpenedJson openJson(const Json& settings, std::vector<std::string> paths, const Environment& environment);

}
