#pragma once

#include "runtime/plan/plan.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// A table into which the rows of a source go.
struct LoadTarget {
    /// A short hash of its database and schema, which gives away no secret.
    std::string database;
    ConnectionPtr connection;
    TableRequest table;
    /// Rows that come a second time do no harm.
    bool upserts = false;
    /// The title of the node that writes it.
    std::string writer;

    /// False also if it is not there, or cannot be read.
    bool holdsRows(const RunContext& run) const;
};

/// Apart from the tables that get only errors or events. It asks their servers.
std::vector<LoadTarget> loadTargetsOf(const Plan& plan, size_t source);

}
