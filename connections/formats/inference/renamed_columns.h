#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

Setting renamedColumnsSetting();

/// Which of a table's columns one file of a pattern has.
struct FileColumns {
    std::string name;
    std::vector<bool> has;
    /// Those that the file has in every row.
    std::vector<bool> alwaysHas;
};

/// Why `column` may not be used: a file lacks it, and has one that no file has beside it. Else empty.
std::string whyRenamed(size_t column, const std::vector<FileColumns>& files,
                       const std::vector<std::string>& names);

}
