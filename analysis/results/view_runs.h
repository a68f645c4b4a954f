#pragma once

#include "analysis/results/row_view.h"
#include "runtime/run/run.h"

// What is done with the rows of a view is done by the very nodes that a flow would have, so that the two
// cannot disagree. All of it blocks, throws an Error if it fails, and Stopped if the thread's
// CancellationScope is cancelled.

namespace rowflow {

struct SortColumn {
    std::string name;
    bool isDescending = false;
    bool operator==(const SortColumn&) const = default;
};

/// How a user has arranged a table, which changes no flow.
struct Arrangement {
    /// Expressions that must all be true.
    std::vector<std::string> conditions;
    /// What some cell of a row must contain, in any letter case.
    std::string search;
    std::vector<SortColumn> order;

    bool filters() const { return !conditions.empty() || !search.empty(); }
    bool operator==(const Arrangement&) const = default;

    /// As a Sort's `orderBy`.
    std::string orderBy() const;
    /// The Filter and the Sort that it stands for, as far as it needs them.
    std::vector<NodeEntry> nodes(const Schema& columns) const;
};

struct ArrangedRows {
    RowView view;
    /// About rows that could not be tested, and are left out, or not be ordered, and come last.
    std::vector<std::string> warnings;
};

ArrangedRows arrange(const std::shared_ptr<const RowStore>& store, const Arrangement& arrangement,
                     const Registry& registry);

/// What comes out of a chain of nodes that is given the rows. A row error fails it.
std::shared_ptr<const RowStore> resultOf(const RowView& view, std::vector<NodeEntry> chain,
                                         const Registry& registry);

/// Writes the rows to a file by the node that writes such files. Text that a spreadsheet would run is made
/// text.
void exportRows(const RowView& view, const std::string& path, const Registry& registry);

void writeRows(const RowView& view, const NodeEntry& sink, const Registry& registry);

/// The type of node that reads, or writes, files with the ending of `path`; or null.
const NodeType* nodeForFile(const std::string& path, Role role, const Registry& registry);

}
