#pragma once

#include "connections/sql/merge.h"
#include "connections/sqlite/sqlite_cells.h"

namespace rowflow {

/// The stage of a Merge in SQLite. The arguments outlive it.
class SqliteStage {
public:
    /// Creates it. For a request without keys it has only the row ids of what was appended.
    SqliteStage(SqliteDatabase& database, std::string name, const WriteRequest& request,
                const std::vector<TargetColumn>& targets);

    /// Bind the cells of a row to it, and then call `add`.
    SqliteStatement& statement() { return *insert_; }
    void add(int64_t number);

    /// As `mergeStage`. It then drops the stage.
    Settlement settle(uint64_t rows, uint64_t staged, const SettleOptions& options);

private:
    MergeTables tables() const;

    SqliteDatabase& database_;
    std::string name_;
    const WriteRequest& request_;
    const std::vector<TargetColumn>& targets_;
    std::optional<SqliteStatement> insert_;
};

/// For the table of a request that merges or has `returning`: the types of those columns. Throws FlowError.
Schema checkSqliteStage(SqliteDatabase& database, const WriteRequest& request);

}
