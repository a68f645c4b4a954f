#pragma once

#include "connections/sql/sql_column.h"

#include <algorithm>

namespace rowflow {

/// A table without a schema may be in any.
inline bool isSameTable(const TableName& a, const TableName& b) {
    return a.name == b.name && (a.schema == b.schema || a.schema.empty() || b.schema.empty());
}

/// Null if it is not among them.
inline const TableName* findTable(const std::vector<TableName>& tables, const TableName& table) {
    const auto found =
        std::ranges::find_if(tables, [&](const auto& other) { return isSameTable(table, other); });
    return found == tables.end() ? nullptr : &*found;
}

/// The tables of a server, as the settings `schema` and `table` name them.
class TableNames {
public:
    explicit TableNames(std::vector<TableName> tables);

    /// First those that need no schema, and then the rest as "schema.table".
    std::vector<std::string> listed() const { return namesIn({}); }

    /// Letter case is ignored where that is unambiguous.
    std::optional<TableName> find(const std::string& schema, const std::string& table) const;
    /// As `find`, but throws a FlowError that gives the nearest name.
    TableName require(const std::string& schema, const std::string& table, std::string_view server) const;
    /// What a table that is not found would be created as.
    TableName forNew(const std::string& schema, const std::string& table) const;

private:
    std::vector<std::string> schemas() const;
    /// A name for each table: empty for one that is outside `schema`, if that is given.
    std::vector<std::string> namesIn(const std::string& schema) const;

    std::vector<TableName> tables_;
};

}
