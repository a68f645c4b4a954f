#pragma once

#include "runtime/run/report.h"
#include "runtime/run/row_store.h"

namespace rowflow {

/// By the fingerprints of the nodes.
using NodeReports = std::map<Fingerprint, NodeReport>;

/// All the rows of a port, as `Environment::keptRows` has them.
struct KeptRows {
    std::shared_ptr<const RowStore> store;
    /// Of the port's node and of all that feed it, so that their warnings stay with the rows.
    NodeReports reports;
};

/// Absent where the port's rows cannot be kept.
std::optional<Fingerprint> keyOfRows(const PlannedNode& node, size_t port);
/// Null if they are not kept.
std::shared_ptr<const KeptRows> keptRowsAt(const Plan& plan, size_t node, size_t port);

/// A plan for a dry run in which nothing runs again whose rows are kept.
struct Replay {
    /// `wanted` are the nodes that must run in any case.
    Replay(Plan plan, const std::vector<size_t>& wanted);

    /// A node that gives kept rows has no inputs here.
    Plan plan;
    /// For each node, whether it does its own work.
    std::vector<bool> runs;
    /// Of the nodes that are spared.
    NodeReports reports;
};

}
