#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/tables/connection.h"

namespace rowflow {

class SqliteTransaction;

struct SqliteFile {
    std::string path;
    /// How long to wait for another program's lock.
    std::chrono::milliseconds patience;
    /// Reads go through it while it is open.
    std::weak_ptr<SqliteTransaction> transaction;
};

TablePtr openSqliteTable(const SqliteFile& file, const TableRequest& request);

}
