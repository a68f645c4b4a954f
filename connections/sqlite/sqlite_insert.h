#pragma once

#include "connections/sqlite/sqlite_cells.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// Inserts or upserts single rows, and knows of each whether the table has it afterwards.
///
/// A table's own ON CONFLICT clauses could drop or alter rows unseen, so they are overridden with OR ABORT.
/// That also overrides the clauses in its triggers, so a row that it refuses is tried once more without.
class SqliteInsert {
public:
    /// Throws FlowError if the table cannot take such rows. The database and the targets outlive this.
    SqliteInsert(SqliteDatabase& database, const WriteRequest& request,
                 const std::vector<TargetColumn>& targets);

    /// Bind a row to it, and then call `store`.
    SqliteStatement& statement() { return strict_; }

    enum class Outcome : uint8_t { Stored, Ignored, Refused };

    Outcome store(std::span<const StoredCells> cells, size_t row);
    /// Why the last row was refused, in SQLite's words.
    const std::string& reason() const { return reason_; }

private:
    /// How many rows of the table it changed. None if it was refused.
    std::optional<int64_t> run(SqliteStatement& statement);
    bool storeLeniently(std::span<const StoredCells> cells, size_t row);
    bool lacksValue(std::span<const StoredCells> cells, size_t row) const;
    bool hasKey(std::span<const StoredCells> cells, size_t row);

    SqliteDatabase& database_;
    const std::vector<TargetColumn>& targets_;
    SqliteStatement strict_;
    bool isView_ = false;
    /// RAISE(FAIL) keeps what the statement has done so far.
    bool mayFailHalfway_ = false;

    // Only where there are triggers.
    std::optional<SqliteStatement> lenient_;
    std::optional<SqliteStatement> update_;
    /// For an upsert of nothing but keys.
    std::optional<SqliteStatement> search_;
    std::optional<SqliteStatement> savepoint_;
    std::optional<SqliteStatement> rollBack_;
    std::optional<SqliteStatement> release_;

    std::string reason_;
};

/// The quoted names of the request's keys, with commas between.
std::string sqliteKeyList(const WriteRequest& request);

}
