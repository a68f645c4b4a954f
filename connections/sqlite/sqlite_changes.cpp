#include "connections/sqlite/sqlite_changes.h"

#include "connections/sql/sql_error.h"

#include <sqlite3.h>

namespace rowflow {

uint64_t runChange(SqliteDatabase& database, SqliteStatement& statement) {
    sqlite3* handle = database.handle();
    const int64_t before = sqlite3_total_changes64(handle);
    while (sqlite3_step(statement.handle()) == SQLITE_ROW) {
    }
    const int status = sqlite3_reset(statement.handle());
    if (status == SQLITE_OK)
        return sqlite3_total_changes64(handle) == before ? 0 : sqlite3_changes64(handle);
    // A trigger may have rolled the whole transaction back.
    if ((status != SQLITE_CONSTRAINT && status != SQLITE_MISMATCH) || sqlite3_get_autocommit(handle))
        database.fail(status);
    throw SqlError(SqlError::Kind::BadData, database.path(), sqlite3_errmsg(handle));
}

std::optional<std::string> attemptChanges(SqliteDatabase& database, const std::function<void()>& step,
                                          bool keeps) {
    std::optional<std::string> refusal;
    database.execute("SAVEPOINT rowflow_step");
    try {
        step();
    } catch (const SqlError& error) {
        refusal = error.reason;
    }
    if (refusal || !keeps)
        database.execute("ROLLBACK TO rowflow_step");
    database.execute("RELEASE rowflow_step");
    return refusal;
}

}
