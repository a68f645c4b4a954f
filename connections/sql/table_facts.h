#pragma once

#include "connections/sql/sql_column.h"

namespace rowflow {

struct Index {
    std::vector<std::string> columns;
    bool isUnique = false;
};

/// What makes the rows of one table depend on those of another.
struct ForeignKey {
    /// The table that has the key.
    TableName table;
    /// Its columns, and those that they refer to. None for a table that inherits, whose rows all depend.
    std::vector<std::string> columns;
    std::vector<std::string> referenced;
    /// How a DELETE changes its rows, such as "ON DELETE CASCADE". Empty if the server refuses the DELETE.
    std::string action;
};

/// What the triggers, rules and policies of a table can do to a row.
enum class RowRules : uint8_t {
    None,
    MayDrop,
    /// Also store it in another table that stands for this one.
    MayPassOn
};

/// What an ORDER BY must list to give a table's rows as a scan with no index does.
struct StoredOrder {
    /// Empty if nothing will.
    std::string columns;
    /// The policies of row security need their indexes, so the rows are always sorted.
    bool needsIndexes = false;
};

/// A session as its server knows it.
struct SessionId {
    /// The same however the server is reached.
    std::string server;
    /// Where table names are unique, within the server.
    std::string database;
    std::string number;
};

/// Where rows are stored.
struct Destination {
    /// Quoted.
    std::string table;
    std::vector<SqlColumn> columns;
    /// For an upsert: positions in `columns`.
    std::vector<size_t> keys;
    /// It is a table with no row security, and not a view.
    bool isPlain = false;
    RowRules rules = RowRules::None;
};

}
