#pragma once

#include "connections/sql/session.h"

namespace rowflow {

/// Runs a step that reads the catalogue, on whichever session sees the tables that the run has created.
using Catalogue = std::function<void(const std::function<void(Session&)>&)>;

/// A table whose old rows are to go.
struct Replacement {
    const TableName& table;
    const Catalogue& catalogue;
    /// This table, and those that wait for it to be emptied.
    const std::vector<TableName>& underWay;
    /// Rows of those tables may refer to its rows.
    bool isCircular;
};

/// Runs a DELETE, which `limit` ends. Throws RunError if the server refuses it for a row.
void deleteRows(Session& session, const TableName& table, const char* limit = "");
RunError wouldChange(const TableName& table, const TableName& other, std::string_view how);

/// Deletes the old rows of the tables that one transaction replaces, and of no other.
class TableEmptier {
public:
    explicit TableEmptier(std::vector<TableName> replaced) : replaced_(std::move(replaced)) {}

    /// Unless that is done already. The replaced tables that refer to it go first. Throws RunError if another
    /// table would change, or if rows stay.
    void empty(Session& session, const Catalogue& catalogue, const TableName& table);

private:
    std::vector<TableName> replaced_;
    std::vector<TableName> emptied_;
    /// Each waits for the next to be emptied. A key of theirs may lead back in a circle.
    std::vector<TableName> underWay_;
};

}
