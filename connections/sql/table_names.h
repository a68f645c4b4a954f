#pragma once

#include "connections/sql/sql_column.h"

namespace rowflow {

/// A table without a schema may be in any.
inline bool isSameTable(const TableName& a, const TableName& b) {
    return a.name == b.name && (a.schema == b.schema || a.schema.empty() || b.schema.empty());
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
