#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/tables/connection.h"

namespace rowflow {

struct SqliteFile {
    std::string path;
    /// How long to wait for another program's lock.
    std::chrono::milliseconds patience;
};

TablePtr openSqliteTable(const SqliteFile& file, const TableRequest& request);

}
