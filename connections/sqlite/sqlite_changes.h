#pragma once

#include "connections/sqlite/sqlite_database.h"

namespace rowflow {

/// Runs a statement to its end, and gives how many rows it changed itself. Throws an SqlError of the kind
/// BadData for a row that is refused.
uint64_t runChange(SqliteDatabase& database, SqliteStatement& statement);

/// Gives the reason if `step` throws such an error. What it did is undone then, and also without `keeps`.
std::optional<std::string> attemptChanges(SqliteDatabase& database, const std::function<void()>& step,
                                          bool keeps = true);

}
