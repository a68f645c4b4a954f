#include "connections/sqlite/sqlite_table.h"

#include "connections/counted_fetch.h"
#include "connections/keyed_table.h"
#include "connections/spooled_scan.h"
#include "connections/sql/sql_condition.h"
#include "connections/sqlite/sqlite_parameters.h"
#include "connections/sqlite/sqlite_range_scan.h"
#include "connections/sqlite/sqlite_reader.h"
#include "connections/sqlite/sqlite_rows.h"
#include "connections/sqlite/sqlite_source.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <sqlite3.h>

#include <bit>
#include <mutex>

namespace rowflow {
namespace {

class SqliteTable : public CountedFetchTable, public KeyedTable {
public:
    SqliteTable(SqliteFile file, TableRequest request) : file_(std::move(file)), source_{std::move(request)} {
        std::unique_ptr<Session> session = takeSession(nullptr);
        SqliteDatabase& database = session->database;
        if (source_.request.query.empty())
            source_.request.table = requireTable(database);
        const std::string sql =
            source_.isPlainQuery() ? source_.request.query : source_.selectFrom("*" + source_.computedList());
        SqliteStatement all(database, sql);
        checkIsOneQuery(database, all);
        checkParameterCount(all);
        source_.request.parameters = typedParameters(database, sql, source_.request.parameters);
        bindOwnParameters(all);
        source_.schema = sqliteSchema(database, all);
        for (size_t column = 0; column < source_.schema.size(); ++column) {
            const ColumnTraits traits = traitsOf(database, all, static_cast<int>(column));
            source_.schema[column].type.collation = traits.ignoresCase ? &ignoringAsciiCase : nullptr;
            fetchable_.push_back(traits.canFetch || source_.isComputed(column));
            if (traits.isInPrimaryKey)
                key_.push_back(column);
        }
        if (source_.request.query.empty()) {
            indexed_ = leadingIndexColumns(database, source_.request.table);
            estimatedRows_ = estimateRows(database, source_.request.table);
            if (source_.request.inStoredOrder)
                source_.stored = describeStored(database, source_.request.table);
        }
        mostVariables_ = sqlite3_limit(database.handle(), SQLITE_LIMIT_VARIABLE_NUMBER, -1);
    }

    const Schema& schema() const override { return source_.schema; }
    std::optional<uint64_t> estimatedRows() const override { return wanted_ ? std::nullopt : estimatedRows_; }
    bool hasOwnOrder() const override { return false; }
    bool canFetchBy(size_t column) const override { return fetchable_[column]; }
    std::vector<size_t> keyColumns() const override { return key_; }
    bool isKeyUnique() const override { return source_.stored && !key_.empty(); }

    std::string title() const override {
        return source_.request.query.empty()
                   ? fmt::format("table {} in {}", inQuotes(source_.request.table), file_.path)
                   : "the query on " + file_.path;
    }

    std::vector<std::string> decisions() const override {
        return wanted_ ? std::vector{describeCondition(source_.conditionFor(*wanted_).sql)}
                       : Table::decisions();
    }

    std::string placeOf(uint64_t rowNumber) const override {
        try {
            return fmt::format("row {}", (wanted_ ? numberInWhole(rowNumber) : rowNumber) + 1);
        } catch (const Error&) {
            // The failure that is being reported matters more than its place.
            return {};
        }
    }

    TablePtr narrowed(const Predicate& wanted) const override {
        // A value has up to three stored forms.
        Predicate asked = withinLimits(
            renderablePart(wanted,
                           [this](const Predicate& test) {
                               // No index helps here, and SQLite takes longer to search a list
                               // than to give the row.
                               const bool excludesList =
                                   test.kind == Predicate::Kind::NotIn && test.values.size() > 2;
                               return excludesList ? SqliteCondition() : source_.conditionForTest(test);
                           }),
            mostVariables_ / 3 - 1);
        if (asked.isAlways() || (!source_.stored && asked.kind != Predicate::Kind::Since))
            return nullptr;
        auto part = std::make_shared<SqliteTable>(*this);
        part->wanted_ = std::make_shared<const Predicate>(std::move(asked));
        try {
            const std::unique_ptr<Session> session = takeSession(nullptr);
            const SqliteStatement checked(
                session->database,
                source_.narrowedSql(*part->wanted_, "*", source_.stored && source_.stored->hasRowId));
        } catch (const FlowError&) {
            return nullptr;
        }
        return part;
    }

    bool isIndexedBy(const std::vector<size_t>& keyColumns) const override {
        return std::ranges::any_of(keyColumns, [&](size_t column) {
            // An expression is sent to the database in order to use an index on it.
            return source_.isComputed(column) ||
                   std::ranges::count(indexed_, source_.schema[column].name) > 0;
        });
    }

    size_t mostKeysPerFetch(size_t keyColumns) const override {
        return std::max<size_t>(1, mostParameters / keyColumns);
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        if (isInOpenTransaction(file_)) {
            return spooledScan(fieldsAt(columns), run, [this, columns, &run](const auto& add) {
                SqliteScan whole(*this, columns, run);
                while (const Scan::Task task = whole.next())
                    add(task().rows);
            });
        }
        if (source_.request.query.empty() && source_.request.filter.empty() &&
            source_.request.computed.empty() && !source_.request.inStoredOrder && !wanted_) {
            if (auto ranges = scanByRowIds(
                    file_, {source_.request.table, source_.selectList(columns), fieldsAt(columns), title()},
                    run))
                return ranges;
        }
        return std::make_unique<SqliteScan>(*this, columns, run);
    }

    std::vector<Batch> fetchCounted(const std::vector<size_t>& keyColumns, const Batch& keys,
                                    const std::vector<size_t>& columns, const RunContext& run,
                                    const FetchCounter& count) const override {
        const std::vector<Stored> values = source_.storedKeys(keyColumns, keys);
        // Rounding the count up, by repeating the last key, leaves only a few statements to prepare.
        const size_t width = keyColumns.size();
        const size_t tuples = std::bit_ceil(values.size() / width);
        std::unique_ptr<Session> session = takeSession(&run);
        auto prepared = session->fetches.find({tuples, keyColumns, columns});
        if (prepared == session->fetches.end()) {
            SqliteStatement statement(session->database,
                                      source_.selectSql(columns) + source_.andKeysSql(keyColumns, tuples));
            prepared =
                session->fetches.emplace(std::tuple(tuples, keyColumns, columns), std::move(statement)).first;
        }
        SqliteStatement& statement = prepared->second;
        bindOwnParameters(statement);
        for (size_t i = 0; i < tuples * width; ++i)
            bindStored(statement, source_.request.parameters.size() + i,
                       values[i < values.size() ? i : values.size() - width + i % width]);

        std::vector<Batch> batches;
        const Schema fields = fieldsAt(columns);
        bool more = true;
        for (size_t rows = keys.rows + 1; more; rows = std::min(rows * 2, Tuning::defaultBatchRows)) {
            Batch& batch = batches.emplace_back();
            more = readSqliteRows(statement, fields, source_.positionsOf(columns), rows, title(), batch);
            count(batch.rows, bytesOfCells(batch));
        }
        const std::lock_guard lock(idle_->mutex);
        if (!session->reader.isBorrowed())
            idle_->sessions.push_back(std::move(session));
        return batches;
    }

private:
    /// Far below SQLite's limit of 32,766, which leaves room for keys that have several stored forms.
    static constexpr size_t mostParameters = 1024;

    struct ColumnTraits {
        bool ignoresCase = false;
        bool canFetch = false;
        bool isInPrimaryKey = false;
    };

    struct Session {
        explicit Session(const SqliteFile& file) : reader(file) {}

        SqliteReader reader;
        SqliteDatabase& database = reader.database();
        std::map<std::tuple<size_t, std::vector<size_t>, std::vector<size_t>>, SqliteStatement> fetches;
    };

    struct IdleSessions {
        std::mutex mutex;
        std::vector<std::unique_ptr<Session>> sessions;
    };

    class SqliteScan : public Scan {
    public:
        SqliteScan(const SqliteTable& table, const std::vector<size_t>& columns, const RunContext& run)
            : table_(table), fields_(table.fieldsAt(columns)), positions_(table.source_.positionsOf(columns)),
              batchRows_(std::min(run.tuning.batchRows, Tuning::defaultBatchRows)),
              session_(table.takeSession(&run)), rowIds_(table.rowIdsByIndex(session_->database)),
              condition_(table.wanted_ ? table.source_.conditionFor(*table.wanted_) : SqliteCondition()),
              statement_(session_->database, table.scanSql(columns, rowIds_.has_value())) {
            table.bindOwnParameters(statement_);
            const size_t first = table.source_.request.parameters.size();
            condition_.bind(statement_, first);
            if (rowIds_)
                statement_.bindText(first + condition_.parameters.size(), *rowIds_);
        }

        Task next() override {
            if (!more_)
                return {};
            Batch batch{{}, 0, {rowsRead_}};
            more_ = readSqliteRows(statement_, fields_, positions_, batchRows_, table_.title(), batch);
            rowsRead_ += batch.rows;
            return [batch = std::move(batch)] { return ScanResult{batch}; };
        }

        std::optional<double> progress() const override {
            if (!table_.estimatedRows_ || table_.wanted_)
                return std::nullopt;
            return static_cast<double>(rowsRead_) /
                   static_cast<double>(std::max({*table_.estimatedRows_, rowsRead_, uint64_t{1}}));
        }

    private:
        const SqliteTable& table_;
        Schema fields_;
        std::vector<size_t> positions_;
        size_t batchRows_;
        std::unique_ptr<Session> session_;
        std::optional<std::string> rowIds_;
        SqliteCondition condition_;
        SqliteStatement statement_;
        uint64_t rowsRead_ = 0;
        bool more_ = true;
    };

    std::unique_ptr<Session> takeSession(const RunContext* run) const {
        std::unique_ptr<Session> session;
        if (const std::lock_guard lock(idle_->mutex);
            !idle_->sessions.empty() && !isInOpenTransaction(file_)) {
            session = std::move(idle_->sessions.back());
            idle_->sessions.pop_back();
        }
        if (!session)
            session = std::make_unique<Session>(file_);
        if (!session->reader.isBorrowed())
            session->database.watch(run);
        return session;
    }

    std::string requireTable(SqliteDatabase& database) const {
        if (const auto found = findTable(database, source_.request.schema, source_.request.table))
            return *found;
        const std::string advice = suggestName(source_.request.table, tablesIn(database));
        if (source_.request.table.empty())
            throw FlowError("name a table of {}, or give a \"query\". {}", file_.path, advice);
        throw FlowError("{} has no table {}. {}", file_.path, inQuotes(source_.request.table), advice);
    }

    static void checkIsOneQuery(SqliteDatabase& database, const SqliteStatement& statement) {
        sqlite3_stmt* handle = statement.handle();
        if (!handle || !sqlite3_stmt_readonly(handle) || sqlite3_column_count(handle) == 0 ||
            SqliteStatement(database, statement.rest()).handle())
            throw FlowError("it must be a single statement that only reads rows, such as a SELECT.");
    }

    void checkParameterCount(const SqliteStatement& statement) const {
        const size_t marks = sqlite3_bind_parameter_count(statement.handle());
        if (marks != source_.request.parameters.size())
            throw SettingError("parameters",
                               fmt::format("it has {} values for {} \"?\" marks. Give one for each.",
                                           source_.request.parameters.size(), marks));
    }

    void bindOwnParameters(SqliteStatement& statement) const {
        bindParameters(statement, source_.request.parameters);
    }

    ColumnTraits traitsOf(SqliteDatabase& database, const SqliteStatement& statement, int column) const {
        const char* table = sqlite3_column_table_name(statement.handle(), column);
        const char* declaration = nullptr;
        const char* collation = nullptr;
        int isInPrimaryKey = 0;
        if (!table || sqlite3_table_column_metadata(database.handle(), nullptr, table,
                                                    sqlite3_column_origin_name(statement.handle(), column),
                                                    &declaration, &collation, nullptr, &isInPrimaryKey,
                                                    nullptr) != SQLITE_OK)
            return {};
        // Only in a real table's column is it certain how SQLite compares: dates have many spellings, and
        // a view's or a query's values may never have been through the declared affinity.
        const Type type = source_.schema[column].type.type;
        const Affinity affinity = affinityOf(declaration ? declaration : "");
        const bool comparesAlike = (affinity == Affinity::Text && type == Type::Text) ||
                                   (affinity == Affinity::Numeric && isNumber(type));
        return {type == Type::Text && equalIgnoringAsciiCase(collation, "NOCASE"),
                comparesAlike && table == source_.request.table, isInPrimaryKey != 0};
    }

    Schema fieldsAt(const std::vector<size_t>& columns) const {
        Schema fields;
        for (const size_t column : columns)
            fields.push_back(source_.schema[column]);
        return fields;
    }

    std::string scanSql(const std::vector<size_t>& columns, bool byRowIds) const {
        return wanted_ ? source_.narrowedSql(*wanted_, source_.selectList(columns), byRowIds)
                       : source_.selectSql(columns) + source_.orderSql();
    }

    /// As a JSON array, the rows that the indexes do not rule out; none where they are so many that reading
    /// the table in order is quicker. SQLite cannot choose so itself, since it seldom has statistics.
    std::optional<std::string> rowIdsByIndex(SqliteDatabase& database) const {
        if (!wanted_ || !source_.stored || !source_.stored->hasRowId)
            return std::nullopt;
        const Predicate byIndex = withTestsReplaced(*wanted_, [&](const Predicate& test) {
            return isIndexedBy({test.column}) ? test : Predicate::always();
        });
        const SqliteCondition condition = source_.conditionFor(byIndex);
        if (condition.sql.empty())
            return std::nullopt;
        // The scan must see the table as this does.
        if (sqlite3_get_autocommit(database.handle()))
            database.execute("BEGIN");
        SqliteStatement candidates(database, fmt::format("SELECT {} FROM {} WHERE {}", source_.stored->order,
                                                         source_.sourceSql(), condition.sql));
        const uint64_t most = std::clamp<uint64_t>(estimatedRows_.value_or(0) / 8, 4, 1'000'000);
        std::vector<int64_t> ids;
        for (condition.bind(candidates, 0); candidates.step(); ids.push_back(candidates.intAt(0))) {
            if (ids.size() == most)
                return std::nullopt;
        }
        std::ranges::sort(ids);
        return fmt::format("[{}]", fmt::join(ids, ","));
    }

    uint64_t numberInWhole(uint64_t rowNumber) const {
        const std::unique_ptr<Session> session = takeSession(nullptr);
        const SqliteCondition condition = source_.conditionFor(*wanted_);
        // The marks of a query come first.
        SqliteStatement isWanted(session->database,
                                 fmt::format("WITH \"rowflow source\" AS (SELECT * FROM {}{}) SELECT CASE "
                                             "WHEN {} THEN 1 END FROM \"rowflow source\"",
                                             source_.sourceSql(), source_.orderSql(), condition.sql));
        bindOwnParameters(isWanted);
        condition.bind(isWanted, source_.request.parameters.size());
        uint64_t number = 0;
        for (uint64_t wanted = 0; isWanted.step() && (isWanted.intAt(0) == 0 || wanted++ < rowNumber);)
            ++number;
        return number;
    }

    SqliteFile file_;
    SqliteSource source_;
    std::vector<bool> fetchable_;
    std::vector<std::string> indexed_;
    std::vector<size_t> key_;
    std::optional<uint64_t> estimatedRows_;
    size_t mostVariables_ = 0;
    /// Only in a narrowed table.
    std::shared_ptr<const Predicate> wanted_;
    std::shared_ptr<IdleSessions> idle_ = std::make_shared<IdleSessions>();
};

}

TablePtr openSqliteTable(const SqliteFile& file, const TableRequest& request) {
    return std::make_shared<SqliteTable>(file, request);
}

}
