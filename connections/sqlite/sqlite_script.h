#pragma once

#include "connections/sqlite/sqlite_table.h"

namespace rowflow {

ScriptFacts checkSqliteScript(const std::string& sql);
std::unique_ptr<ScriptRunner> startSqliteScript(const SqliteFile& file, const std::string& sql,
                                                RunContext& run);

}
