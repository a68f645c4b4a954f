#pragma once

#include "connections/sqlite/sqlite_cells.h"
#include "runtime/tables/connection.h"

#include <unordered_map>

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
    bool updateExisting(std::span<const StoredCells> cells, size_t row);
    bool storeLeniently(std::span<const StoredCells> cells, size_t row);
    bool lacksValue(std::span<const StoredCells> cells, size_t row) const;
    bool hasKey(std::span<const StoredCells> cells, size_t row);

    SqliteDatabase& database_;
    const std::vector<TargetColumn>& targets_;
    SqliteStatement strict_;
    bool isView_ = false;
    /// RAISE(FAIL) keeps what the statement has done so far.
    bool mayFailHalfway_ = false;

    /// The last row was refused by NOT NULL or CHECK, perhaps for a column that it does not have.
    bool mayLackColumn_ = false;

    // Only where there are triggers.
    std::optional<SqliteStatement> lenient_;
    std::optional<SqliteStatement> update_;

    std::optional<SqliteStatement> strictUpdate_;
    /// For an upsert of nothing but keys.
    std::optional<SqliteStatement> search_;
    std::optional<SqliteStatement> savepoint_;
    std::optional<SqliteStatement> rollBack_;
    std::optional<SqliteStatement> release_;

    std::string reason_;
};

/// Finds the rows whose keys are stored in another spelling than a written one has, such as a time with a T.
class ExistingKeys {
public:
    /// The arguments are as for SqliteInsert.
    ExistingKeys(SqliteDatabase& database, const WriteRequest& request,
                 const std::vector<TargetColumn>& targets, std::span<const StoredCells> cells);

    /// Gives the row's key the spelling that the table has for it. False if it has several.
    bool adopt(std::span<StoredCells> cells, size_t row);

private:
    struct Part {
        size_t column;
        /// By the text that is written for the same value.
        std::unordered_multimap<std::string, std::string> spellings;
    };

    /// Tries each spelling of the parts after those `tried`, and adds those that a row has to `found`.
    void search(std::span<StoredCells> cells, size_t row, std::vector<std::string_view>& tried,
                std::vector<std::vector<std::string_view>>& found);

    std::vector<size_t> keys_;
    std::vector<Part> parts_;
    SqliteStatement search_;
};

/// The quoted names of the request's keys, with commas between.
std::string sqliteKeyList(const WriteRequest& request);

}
