#pragma once

#include "connections/sqlite/sqlite_table.h"

namespace rowflow {

/// As `Connection::checkMerge`, for any request.
Schema checkSqliteWrite(const SqliteFile& file, const WriteRequest& request);
std::unique_ptr<TableWriter> startSqliteWriter(const SqliteFile& file, const WriteRequest& request,
                                               RunContext& run);

}
