#pragma once

#include "connections/sqlite/sqlite_database.h"

namespace rowflow {

/// The tables that one run replaces in one database. Emptying them changes no other table.
class ReplacedTables {
public:
    /// Before any is emptied.
    void add(const std::string& table);

    /// Throws RunError if a trigger would delete or change the rows of a table that is not replaced, or keeps
    /// rows of this one.
    void empty(SqliteDatabase& database, const std::string& table);

private:
    /// By name in lower case: whether it has been emptied.
    std::map<std::string, bool> tables_;
};

/// A warning for each table whose rows refer to rows that `parent` does not have.
std::vector<std::string> orphanWarnings(SqliteDatabase& database, const std::string& parent);

}
