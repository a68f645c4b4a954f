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

/// On a node that has run another flow: how many rows the nodes of that have set aside.
struct InnerErrorRows {
    uint64_t count = 0;
};

/// On a node that would not do its job in a flow that runs for each row.
struct NeedsOwnRun {
    /// A clause.
    std::string reason;
    /// It would, if that flow gives no rows to the outer one.
    bool onlyIfRowsLeave = false;
};

/// On the type of a node whose deeds cannot be taken back, so that it is `BoundNode::runsLast`.
struct SendsRows {};

/// On the type of a source that makes requests to an API even to bind.
struct RequestsAsItBinds {};

}
