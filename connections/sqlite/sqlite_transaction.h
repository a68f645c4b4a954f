#pragma once

#include "connections/sqlite/sqlite_replace.h"
#include "connections/sqlite/sqlite_table.h"

namespace rowflow {

/// All that one run writes to one SQLite file.
class SqliteTransaction : public Change {
public:
    /// The run's transaction on the file.
    static std::shared_ptr<SqliteTransaction> of(RunContext& run, const SqliteFile& file);

    /// The file with the run's transaction on it, if there is one.
    static SqliteFile within(const RunContext& run, SqliteFile file);

    SqliteTransaction(SqliteFile file, const RunContext& run) : file_(std::move(file)), run_(run) {}
    ~SqliteTransaction() override;

    /// Opens the file and takes its lock on first use after each commit, so that the run's own reads come
    /// first.
    SqliteDatabase& database();

    bool isOpen() const { return hasBegun_; }
    /// For using the database while other nodes may.
    std::unique_lock<std::recursive_mutex> takeTurn() { return std::unique_lock(mutex_); }
    /// One that no other temporary table has.
    std::string nameForStage() { return "rowflow_stage_" + std::to_string(++stages_); }

    /// Has `prepare` run `step`, for writes that should hold the lock only briefly.
    void beforeCommit(std::function<void(SqliteDatabase&)> step) { lastSteps_.push_back(std::move(step)); }

    ReplacedTables& replaced() { return replaced_; }

    /// Has it commit after all else that the run changes.
    void holdBookmark() { kind_ = Kind::Bookmark; }

    Kind kind() const override { return kind_; }
    std::string target() const override { return file_.path; }
    void prepare() override;
    void commit() override;

private:
    void open();
    void restoreFile() const;

    SqliteFile file_;
    const RunContext& run_;
    std::unique_ptr<SqliteDatabase> database_;
    std::vector<std::function<void(SqliteDatabase&)>> lastSteps_;
    ReplacedTables replaced_;
    Kind kind_ = Kind::Database;
    bool createdFile_ = false;
    std::atomic<bool> hasBegun_ = false;
    size_t stages_ = 0;
    std::recursive_mutex mutex_;
};

}
