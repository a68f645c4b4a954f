#pragma once

#include "connections/sql/session.h"

namespace rowflow {

/// A server's table, as a request would write to it.
struct ServerTarget {
    Destination destination;
    /// The server has no statement that upserts on exactly the keys.
    bool upsertsOneByOne = false;
    bool hasUniqueKeys = false;
    /// The rows lack some of the table's columns.
    bool isPartial = false;
    /// Positions of the columns in which the server would store the current time for a NULL.
    std::vector<size_t> stampedColumns;
    /// For a merge: the names of those, apart from `validTo`.
    std::vector<std::string> otherColumns;
    /// For a sync.
    std::vector<ForeignKey> foreignKeys;
    /// For a history.
    SqlColumn validTo;
    /// Those of `returning`.
    std::vector<SqlColumn> returned;
    /// Positions of the columns by which a row is found again for those. None where an INSERT itself tells.
    std::vector<size_t> returnKeys;
    /// Where the server numbers the rows of an INSERT one after another, and tells the first number.
    std::string numberedColumn;
};

/// Throws FlowError if the table cannot take the request.
ServerTarget inspectTarget(Session& session, const TableName& table, const WriteRequest& request);

/// What follows the name in CREATE TABLE. Throws FlowError.
std::string definitionOf(const WriteRequest& request, const Dialect& dialect);

}
