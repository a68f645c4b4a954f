#pragma once

#include "nodes/traits/find_trait.h"

namespace rowflow {

/// On the type of a source that can be `Properties::resumesFromBookmark`.
struct BookmarkSetting {
    /// The setting that makes it resume.
    std::string key;
    /// Without that setting it gives all rows, those of earlier runs too.
    bool elseGivesAll = false;
};

/// On a sink in which the last row of each key wins, so that a source that resumes must give the latest last.
struct UpsertKeys {
    /// Of its input.
    std::vector<size_t> columns;
};

/// On the type of a source that makes requests to an API even to bind.
struct RequestsAsItBinds {};

}
