#pragma once

#include "connections/sqlite/sqlite_table.h"

namespace rowflow {

void checkSqliteWrite(const SqliteFile& file, const WriteRequest& request);
std::unique_ptr<TableWriter> startSqliteWriter(const SqliteFile& file, const WriteRequest& request,
                                               RunContext& run);

}
