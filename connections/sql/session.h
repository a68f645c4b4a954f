#pragma once

#include "connections/sql/dialect.h"
#include "connections/sql/raw_rows.h"
#include "runtime/columns/row_errors.h"
#include "runtime/tables/connection.h"

#include <algorithm>

namespace rowflow {

/// One connection to a server, for one thread at a time. Closing it rolls back an open transaction.
/// Its methods throw SqlError. By default the catalogue is read as the dialect says.
class Session {
public:
    /// Rows come all at once, or as they are read.
    enum class Delivery : uint8_t { Whole, Streamed };
    using TextRows = std::vector<std::vector<std::string>>;

    virtual ~Session() = default;

    const Dialect& dialect() const { return dialect_; }
    std::string quoted(const TableName& table) const;

    virtual void start(const Statement& statement, Delivery delivery) = 0;
    /// Adds rows while there is room. Gives false after the last.
    virtual bool read(RawRows& rows, size_t mostRows) = 0;
    /// After the last row of a query: what the server says of values that it could not convert. Throws if it
    /// has cut the result.
    std::vector<std::string> queryWarnings() {
        return dialect_.queryWarnings ? dialect_.queryWarnings(*this) : std::vector<std::string>();
    }
    /// Runs a statement to its end. A NULL is empty.
    TextRows execute(const Statement& statement);
    /// Where the dialect has `zones`, only UTC reads an instant exactly. A session that reads starts there.
    /// The server's own zone is for rows that have no such column.
    void useServersZone(bool wanted);
    /// Undoes what `step` did if it throws, so that the transaction can go on. Only where the dialect has
    /// savepoints.
    void inSavepoint(const std::function<void()>& step);
    /// As `inSavepoint`, but gives the reason for a failure of that kind.
    std::optional<std::string> attempt(SqlError::Kind expected, const std::function<void()>& step);
    /// On a session that writes: runs `step`, which only reads, as a reading session would but inside the
    /// transaction.
    void readWithin(const std::function<void()>& step);
    /// How many rows its statements have changed so far, if the back end counts them.
    std::optional<uint64_t> changedRows() const { return changedRows_; }
    /// Ends the statement under way, and perhaps the connection. Called from another thread.
    virtual void interrupt() = 0;

    /// The columns that a query would give, without running it.
    virtual std::vector<SqlColumn> describe(const Statement& query) = 0;
    /// With the limits of what each can hold.
    virtual std::vector<SqlColumn> describeTable(const TableName& table);
    /// For writing: adds to some of those columns what only the catalogue tells.
    void addLimits(const TableName& table, std::vector<SqlColumn>& columns);
    /// Settles how each text column matches. `expressions` select them from `source`, a FROM clause's item.
    virtual void examineTexts(std::vector<SqlColumn>& columns, const std::vector<std::string>& expressions,
                              const Statement& source) = 0;
    /// Adds a condition that holds for each row with one of the keys.
    virtual void appendKeyCondition(Statement& statement, std::vector<KeyList> parts) const;

    virtual Account login();
    virtual std::vector<TableName> tables();
    /// As `tables`, and certain of which table the bare `name` stands for.
    virtual std::vector<TableName> tablesToFind(const std::string& /*name*/) { return tables(); }
    /// Those that cover all rows. A part that is an expression is empty.
    virtual std::vector<Index> indexes(const TableName& table);
    /// `table` is null for a query.
    std::optional<uint64_t> estimateRows(const Statement& query, const TableName* table);
    /// None for a view, or where that order is not known to be fixed.
    std::optional<StoredOrder> storedOrder(const TableName& table);
    RowRules rowRules(const TableName& table);
    /// Whether it is a plain table. Throws FlowError if a rollback would not undo writes to it.
    virtual bool checkWritable(const TableName& table);
    /// The keys that refer to the table, its own included.
    virtual std::vector<ForeignKey> foreignKeysTo(const TableName& table);

    /// None if the server cannot be asked for `blockersOf`.
    std::optional<SessionId> id();
    /// The numbers of the sessions for whose locks another one waits.
    std::vector<std::string> blockersOf(const SessionId& waiting);

    virtual void begin() = 0;
    /// Waits until no other transaction replaces the table, and keeps them out until this one ends.
    virtual void lockForReplace(const TableName& table);
    virtual void commit() { execute({"COMMIT"}); }
    /// Adds an error for each row of `cells` that the server would alter in a way that SqlColumn cannot tell.
    virtual void checkCells(const Destination&, const Batch& /*cells*/, RowErrors&) {}
    /// Stores rows of `cells`, which are as sent. If it throws, some of them may have been stored.
    virtual void insert(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows);

    /// As `insert`, by statements that `suffix` ends. `afterEach` is told how many rows the one under way
    /// has, and must read its result.
    void insertByValues(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows,
                        const std::string& suffix, const std::function<void(size_t rows)>& afterEach);

    /// The rest of the result under way.
    TextRows readAll();

protected:
    /// From a row for each part of an index, in order: the index, "1" if it is unique, and the column.
    static std::vector<Index> indexesFrom(const TextRows& parts);
    std::string nameList(const Destination& destination) const;
    /// With marks for that many rows.
    std::string insertSql(const Destination& destination, size_t rows) const;
    /// Asks whether `expression` of `source` would take two texts for equal.
    bool equates(const std::string& expression, const Statement& source, const std::string& first,
                 const std::string& second);

    Dialect dialect_;
    std::optional<uint64_t> changedRows_;
    /// Inside `readWithin`, to whose savepoint a server that aborts a transaction for any error must roll
    /// back.
    bool readsInTransaction_ = false;
    static constexpr const char* undoReadSql = "ROLLBACK TO SAVEPOINT rowflow_read";

private:
    bool isInServersZone_ = false;
};

/// How many of the first rows of an upsert have different keys. Some that differ may count as the same.
size_t countDistinctKeys(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows);

/// For a row whose key fails `WriteRules::isSameTextKey`.
SqlError keysCollide();

/// The whole number that a text starts with.
std::optional<uint64_t> leadingNumber(std::string_view text);

/// A value of a setting.
SqlParameter parameterOf(const Json& value);

/// The cell of `Session::insert` as a parameter.
SqlParameter parameterAt(const Destination& destination, const Batch& cells, size_t column, size_t row);

}
