#include "connections/sqlite/sqlite_transaction.h"

#include "connections/storage/input_file.h"
#include "runtime/diagnostics/errors.h"

#include <sqlite3.h>

namespace rowflow {
namespace {

std::string changeKeyOf(const SqliteFile& file) {
    return "sqlite " + realPath(file.path);
}

}

SqliteFile SqliteTransaction::within(const RunContext& run, SqliteFile file) {
    file.transaction = run.findChange<SqliteTransaction>(changeKeyOf(file));
    return file;
}

std::shared_ptr<SqliteTransaction> SqliteTransaction::of(RunContext& run, const SqliteFile& file) {
    return run.change<SqliteTransaction>(changeKeyOf(file),
                                         [&] { return std::make_shared<SqliteTransaction>(file, run); });
}

SqliteTransaction::~SqliteTransaction() {
    lastSteps_.clear();
    database_.reset();
    try {
        if (hasBegun_ || createdFile_)
            restoreFile();
    } catch (const Error&) {
        // Another program has the file, and undoes what is left when it reads it.
    }
}

void SqliteTransaction::restoreFile() const {
    std::error_code absent;
    const std::string path = realPath(file_.path);
    const auto isUnused = [&] { return createdFile_ && std::filesystem::file_size(path, absent) == 0; };
    if (!isUnused() && !std::filesystem::exists(path + "-journal", absent))
        return;
    // After a failed write, SQLite leaves the rollback to whoever reads the file next.
    SqliteDatabase database(path, SqliteDatabase::Access::Write, std::chrono::milliseconds(0));
    database.execute("PRAGMA schema_version");
    if (!isUnused())
        return;
    // With the lock, no other run is about to commit to the file.
    database.execute("PRAGMA journal_mode = MEMORY");
    database.execute("BEGIN IMMEDIATE");
    if (isUnused())
        std::filesystem::remove(path, absent);
}

void SqliteTransaction::open() {
    std::error_code unreadable;
    createdFile_ = !std::filesystem::exists(file_.path, unreadable);
    database_ = std::make_unique<SqliteDatabase>(file_.path, SqliteDatabase::Access::Write, file_.patience);
    // Some builds of SQLite turn them on, and their cascades would change other tables.
    database_->execute("PRAGMA foreign_keys = OFF");
}

SqliteDatabase& SqliteTransaction::database() {
    while (!hasBegun_) {
        const bool isFirstUse = !database_;
        if (isFirstUse)
            open();
        database_->watch(&run_);
        try {
            database_->execute("BEGIN IMMEDIATE");
        } catch (const BackendError&) {
            if (!isFirstUse || !database_->hasMoved())
                throw;
        }
        // A run that created the file, and failed while this one waited for it, has removed it.
        hasBegun_ = !isFirstUse || !database_->hasMoved();
        if (!hasBegun_)
            database_.reset();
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
