#pragma once

#include "app/editor/model/flow_edits.h"
#include "runtime/plan/plan.h"

namespace rowflow {

/// A stretch of an expression that names a column.
struct ColumnMention {
    size_t offset;
    size_t size;
    size_t column;
};

/// In their order. The text may also be a bare name, or an order such as "a DESC, b".
std::vector<ColumnMention> columnsNamedIn(const std::string& text, const Schema& columns);

struct FollowedRenames {
    /// A node that cannot follow is given its columns under their old names.
    struct Restoring {
        Edge edge;
        /// The old name by the new one.
        Json names;
    };

    /// Old and new, of the first column that a node has followed.
    std::pair<std::string, std::string> names;
    /// The ids and new settings of the nodes that have followed.
    std::map<std::string, Json> configs;
    std::vector<Restoring> restorings;

    bool empty() const { return configs.empty() && restorings.empty(); }
    void apply(FlowEdit& edit) const;
};

/// Where the edit from `before` to `after` has changed what a column's name means, in its own node or at a
/// later one such as a Join, makes every later setting go on using the column that it used. Blocks, since it
/// binds.
FollowedRenames followRenames(const FlowDocument& before, FlowDocument after, const Registry& registry,
                              const Environment& environment);

}
