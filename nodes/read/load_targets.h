#pragma once

#include "runtime/plan/plan.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// A table into which the rows of a source go.
struct LoadTarget {
    /// A short hash of its database and schema, a slash and its name. It has no space and no secret.
    std::string id;
    ConnectionPtr connection;
    TableRequest table;
    /// Rows that come a second time do no harm.
    bool upserts = false;
    /// The title of the node that writes it.
    std::string writer;
    /// The file of its database, if that is one.
    std::string file;
    /// Those of an upsert's keys that are columns of the source, by their positions there.
    std::vector<size_t> sourceKeys;

    /// Whether the run is certain to create it. A table that cannot be read is not missing.
    bool isMissing() const;
    /// Whether it may be the table `earlierId` under a new name: it has rows, and that one is gone.
    bool mayBeRenamed(const std::string& earlierId, const RunContext& run) const;

    /// False also if it is not there, or cannot be read.
    bool holdsRows(const RunContext& run) const;
};

/// Whether the rows of the source go into upserts and into no total or other sink, so that giving one again
/// does no harm.
bool onlyUpserts(const Plan& plan, size_t source, const std::vector<LoadTarget>& targets);

/// Apart from the tables that get only errors or events. It asks their servers.
std::vector<LoadTarget> loadTargetsOf(const Plan& plan, size_t source);

}
