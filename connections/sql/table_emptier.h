#pragma once

#include "connections/sql/session.h"

namespace rowflow {

/// Runs a step that reads the catalogue, on whichever session sees the tables that the run has created.
using Catalogue = std::function<void(const std::function<void(Session&)>&)>;

/// Deletes the old rows of the tables that one transaction replaces, and of no other.
class TableEmptier {
public:
    explicit TableEmptier(std::vector<TableName> replaced) : replaced_(std::move(replaced)) {}

    /// Unless that is done already. The replaced tables that refer to it go first. Throws RunError if another
    /// table would change, or if rows stay.
    void empty(Session& session, const Catalogue& catalogue, const TableName& table);

private:
    void deleteOnPostgres(Session& session, const TableName& table) const;

    std::vector<TableName> replaced_;
    std::vector<TableName> emptied_;
    /// Each waits for the next to be emptied. A key of theirs may lead back in a circle.
    std::vector<TableName> underWay_;
};

}
