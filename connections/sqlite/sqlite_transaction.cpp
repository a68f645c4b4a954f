#include "connections/sqlite/sqlite_transaction.h"

#include "connections/files/input_file.h"

#include <sqlite3.h>

namespace rowflow {

std::shared_ptr<SqliteTransaction> SqliteTransaction::of(RunContext& run, const SqliteFile& file) {
    return run.change<SqliteTransaction>("sqlite " + realPath(file.path),
                                         [&] { return std::make_shared<SqliteTransaction>(file, run); });
}

SqliteTransaction::~SqliteTransaction() {
    lastSteps_.clear();
    database_.reset();
    // A rollback leaves a new file empty; if it is not, another program has written to it since.
    if (std::error_code absent; createdFile_ && std::filesystem::file_size(file_.path, absent) == 0)
        std::filesystem::remove(file_.path, absent);
}

SqliteDatabase& SqliteTransaction::database() {
    if (!database_) {
        std::error_code unreadable;
        createdFile_ = !std::filesystem::exists(file_.path, unreadable);
        database_ =
            std::make_unique<SqliteDatabase>(file_.path, SqliteDatabase::Access::Write, file_.patience);
    }
    if (!hasBegun_) {
        database_->watch(&run_);
        database_->execute("BEGIN IMMEDIATE");
        hasBegun_ = true;
    }
    return *database_;
}

void SqliteTransaction::prepare() {
    for (const auto& step : lastSteps_)
        step(database());
    if (!hasBegun_)
        return;
    // Writing the pages out needs the disk space and the lock that the commit needs.
    if (const int status = sqlite3_db_cacheflush(database().handle()); status != SQLITE_OK)
        database().fail(status);
}

void SqliteTransaction::commit() {
    if (!hasBegun_)
        return;
    database_->watch(nullptr);
    database_->execute("COMMIT");
    hasBegun_ = false;
}

}
