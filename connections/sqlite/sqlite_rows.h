#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/columns/batch.h"
#include "runtime/columns/schema.h"

namespace rowflow {

/// The columns of a statement's result. Where a declaration leaves the type open, the first rows decide.
Schema sqliteSchema(SqliteDatabase& database, SqliteStatement& statement);

/// Reads up to `mostRows` rows into `batch`, whose columns are the statement's at `positions`. Gives false
/// once the statement has ended. `owner` names the table in messages.
bool readSqliteRows(SqliteStatement& statement, const Schema& columns, std::span<const size_t> positions,
                    size_t mostRows, std::string_view owner, Batch& batch, size_t mostBytes = 4 << 20);

}
