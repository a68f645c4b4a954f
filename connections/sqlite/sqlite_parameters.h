#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/values/json.h"

namespace rowflow {

/// The values outlive the statement's use.
void bindParameters(SqliteStatement& statement, const std::vector<Json>& values);

/// The values for the marks of `sql`, with a number for each text that spells one and is compared with
/// numbers. To SQLite any text is greater than a sum, and no number equals a piece of text.
std::vector<Json> typedParameters(SqliteDatabase& database, std::string_view sql, std::vector<Json> values);
/// Otherwise that has nothing to do.
bool hasNumberAsText(const std::vector<Json>& values);

}
