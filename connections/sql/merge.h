#pragma once

#include "connections/sql/settlement.h"
#include "runtime/tables/connection.h"

#include <fmt/format.h>

namespace rowflow {

/// The first column of a stage, which has the number of each row. That of a row which must change nothing is
/// negative: -1 for row 0, and so on.
inline constexpr std::string_view stageRowColumn = "rowflow_row";
/// Where the numbers start of the keys that a sync is only to keep.
inline constexpr int64_t firstKeptKey = -(int64_t{1} << 62);

/// What a Merge needs of a database, inside the run's transaction.
class MergeDatabase {
public:
    virtual std::vector<std::vector<std::string>> query(const std::string& sql) = 0;
    /// Gives how many rows it changed. Throws an SqlError of the kind BadData for a row that is refused.
    virtual uint64_t change(const std::string& sql) = 0;
    /// Gives the reason if `step` throws such an error, and undoes it then.
    virtual std::optional<std::string> attempt(const std::function<void()>& step) = 0;
    /// The rows of a query for a row's number and the request's `returning`.
    virtual std::unique_ptr<Spool> readReturned(const std::string& sql) = 0;

protected:
    ~MergeDatabase() = default;
};

/// A table, and the stage: a temporary table that has its rows, in columns of the same names and types. All
/// names are quoted. In conditions, `t` is the table and `s` the stage.
struct MergeTables {
    struct Column {
        std::string name;
        /// Holds where the two values differ in any way.
        std::string differs;
        /// Where the database takes more keys for equal than Rowflow does: holds if they are the same.
        std::string isSameKey;
    };

    /// A foreign key by which deleting a row of the table changes the rows of `table`.
    struct Cascade {
        std::string table;
        std::string action;
        /// Its columns, and those of this table that they refer to.
        std::vector<std::pair<std::string, std::string>> columns;
    };

    std::string table;
    std::string stage;
    /// As those of the request.
    std::vector<Column> columns;
    /// What to select for `returning`.
    std::vector<std::string> returned;
    /// Where the rows are not found again by their keys: a condition that finds them.
    std::string isReturnedRow;

    /// Those that the rows lack, apart from `validTo`.
    std::vector<std::string> otherColumns;

    // For a sync.
    std::vector<Cascade> cascades;
    bool refersToItself = false;

    // For a history.
    std::string validTo;
    /// It may hold a date in the year 9999 in place of NULL.
    bool hasLastDate = false;
    /// With {} for one of its times, which it makes comparable.
    std::string comparableTime = "{}";

    bool hasUniqueKeys = false;
    /// Reading all of the table costs less than joining it with the stage.
    bool isQuickToScan = false;
    /// A trigger or a policy may leave a row out without a word.
    bool mayDropRows = false;
    /// UPDATE and DELETE take a JOIN, as in MySQL.
    bool joinsToChange = false;
    /// What follows UPDATE and INSERT, and what goes before the SELECT of an INSERT.
    std::string conflictOption;
    std::string insertOption;
    /// Makes it quick to find rows of the stage by their numbers, if that is not so already.
    std::string indexRowsSql;
};

/// Changes the table by whole sets of the stage's rows, whose numbers are below `rows`. `staged` of them are
/// there. With a request that does not merge, it only reads `returning`. Throws RunError.
Settlement mergeStage(MergeDatabase& database, const MergeTables& tables, const WriteRequest& request,
                      uint64_t rows, uint64_t staged, const SettleOptions& options);

}
