#pragma once

#include "runtime/tables/format_type.h"

namespace rowflow {

Setting recordPathSetting();

/// Opening reads through the files to find their columns, by `recordPath`, `types` and `encoding`.
FormatType jsonFormatType();

struct JsonFindings {
    /// Where the file is one object that seems only to wrap the records: their key.
    std::optional<std::string> wrappingKey;
    /// Where there are records but none is good, so that the columns are unknown: the first one's fault.
    std::string onlyProblem;
};

/// Of a table that this format has opened.
JsonFindings jsonFindingsOf(const Table& table);

}
