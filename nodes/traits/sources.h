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

/// On the type of a source that makes requests to an API even to bind.
struct RequestsAsItBinds {};

}
