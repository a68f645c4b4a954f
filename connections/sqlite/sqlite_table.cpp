#include "connections/sqlite/sqlite_table.h"

#include "connections/keyed_table.h"
#include "connections/sql/sql_condition.h"
#include "connections/sql/sql_text.h"
#include "connections/sqlite/sqlite_catalogue.h"
#include "connections/sqlite/sqlite_conditions.h"
#include "connections/sqlite/sqlite_rows.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <sqlite3.h>

#include <bit>
#include <mutex>
#include <numeric>

namespace rowflow {
namespace {

void bindParameter(SqliteStatement& statement, size_t parameter, const Json& value) {
    if (value.isNull())
        statement.bindNull(parameter);
    else if (value.isString())
        statement.bindText(parameter, value.text());
    else if (!value.isNumber())
        statement.bindInt(parameter, value.isTrue() ? 1 : 0);
    else if (fmt::to_string(value.toInt()) == value.text())
        statement.bindInt(parameter, value.toInt());
    else
        statement.bindFloat(parameter, value.toDouble());
}

class SqliteTable : public Table, public KeyedTable {
public:
    SqliteTable(SqliteFile file, TableRequest request)
        : file_(std::move(file)), request_(std::move(request)) {
        std::unique_ptr<Session> session = takeSession(nullptr);
        SqliteDatabase& database = session->database;
        if (request_.query.empty())
            request_.table = requireTable(database);
        SqliteStatement all(database, isPlainQuery() ? request_.query : selectFrom("*" + computedList()));
        checkIsOneQuery(database, all);
        bindParameters(all);
        schema_ = sqliteSchema(all);
        for (size_t column = 0; column < schema_.size(); ++column) {
            const ColumnTraits traits = traitsOf(database, all, static_cast<int>(column));
            schema_[column].type.collation = traits.ignoresCase ? &ignoringAsciiCase : nullptr;
            fetchable_.push_back(traits.canFetch || isComputed(column));
            if (traits.isInPrimaryKey)
                key_.push_back(column);
        }
        if (request_.query.empty()) {
            indexed_ = leadingIndexColumns(database, request_.table);
            estimatedRows_ = estimateRows(database);
            if (request_.inStoredOrder)
                stored_ = describeStored(database, request_.table);
        }
        mostVariables_ = sqlite3_limit(database.handle(), SQLITE_LIMIT_VARIABLE_NUMBER, -1);
    }

    const Schema& schema() const override { return schema_; }
    std::optional<uint64_t> estimatedRows() const override { return wanted_ ? std::nullopt : estimatedRows_; }
    bool hasOwnOrder() const override { return false; }
    bool canFetchBy(size_t column) const override { return fetchable_[column]; }
    std::vector<size_t> keyColumns() const override { return key_; }

    std::string title() const override {
        return request_.query.empty() ? fmt::format("table {} in {}", inQuotes(request_.table), file_.path)
                                      : "the query on " + file_.path;
    }

    std::vector<std::string> decisions() const override {
        return wanted_ ? std::vector{describeCondition(conditionFor(*wanted_).sql)} : Table::decisions();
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
        Predicate asked =
            withinLimits(renderablePart(wanted,
                                        [this](const Predicate& test) {
                                            // No index helps here, and SQLite takes longer to search a list
                                            // than to give the row.
                                            const bool excludesList =
                                                test.kind == Predicate::Kind::NotIn && test.values.size() > 2;
                                            return excludesList ? SqliteCondition() : conditionForTest(test);
                                        }),
                         mostVariables_ / 3 - 1);
        if (asked.isAlways() || (!stored_ && asked.kind != Predicate::Kind::Since))
            return nullptr;
        auto part = std::make_shared<SqliteTable>(*this);
        part->wanted_ = std::make_shared<const Predicate>(std::move(asked));
        try {
            const std::unique_ptr<Session> session = takeSession(nullptr);
            const SqliteStatement checked(session->database,
                                          part->narrowedSql("*", stored_ && stored_->hasRowId));
        } catch (const FlowError&) {
            return nullptr;
        }
        return part;
    }

    bool isIndexedBy(const std::vector<size_t>& keyColumns) const override {
        return std::ranges::any_of(keyColumns, [&](size_t column) {
            // An expression is sent to the database in order to use an index on it.
            return isComputed(column) || std::ranges::count(indexed_, schema_[column].name) > 0;
        });
    }

    size_t mostKeysPerFetch(size_t keyColumns) const override {
        return std::max<size_t>(1, mostParameters / keyColumns);
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return std::make_unique<SqliteScan>(*this, columns, run);
    }

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const override {
        const std::vector<Stored> values = storedKeys(keyColumns, keys);
        // Rounding the count up, by repeating the last key, leaves only a few statements to prepare.
        const size_t width = keyColumns.size();
        const size_t tuples = std::bit_ceil(values.size() / width);
        std::unique_ptr<Session> session = takeSession(&run);
        auto prepared = session->fetches.find({tuples, keyColumns, columns});
        if (prepared == session->fetches.end()) {
            SqliteStatement statement(session->database, selectSql(columns) + andKeysSql(keyColumns, tuples));
            prepared =
                session->fetches.emplace(std::tuple(tuples, keyColumns, columns), std::move(statement)).first;
        }
        SqliteStatement& statement = prepared->second;
        bindOwnParameters(statement);
        for (size_t i = 0; i < tuples * width; ++i)
            bindStored(statement, request_.parameters.size() + i,
                       values[i < values.size() ? i : values.size() - width + i % width]);

        std::vector<Batch> batches;
        const Schema fields = fieldsAt(columns);
        for (size_t rows = keys.rows + 1;
             readSqliteRows(statement, fields, positionsOf(columns), rows, title(), batches.emplace_back());)
            rows = std::min(rows * 2, Tuning::defaultBatchRows);
        const std::lock_guard lock(idle_->mutex);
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
        explicit Session(const SqliteFile& file)
            : database(file.path, SqliteDatabase::Access::Read, file.patience) {}

        SqliteDatabase database;
        std::map<std::tuple<size_t, std::vector<size_t>, std::vector<size_t>>, SqliteStatement> fetches;
    };

    struct IdleSessions {
        std::mutex mutex;
        std::vector<std::unique_ptr<Session>> sessions;
    };

    class SqliteScan : public Scan {
    public:
        SqliteScan(const SqliteTable& table, const std::vector<size_t>& columns, const RunContext& run)
            : table_(table), fields_(table.fieldsAt(columns)), positions_(table.positionsOf(columns)),
              batchRows_(std::min(run.tuning.batchRows, Tuning::defaultBatchRows)),
              session_(table.takeSession(&run)), rowIds_(table.rowIdsByIndex(session_->database)),
              condition_(table.wanted_ ? table.conditionFor(*table.wanted_) : SqliteCondition()),
              statement_(session_->database, table.scanSql(columns, rowIds_.has_value())) {
            table.bindOwnParameters(statement_);
            const size_t first = table.request_.parameters.size();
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
        if (const std::lock_guard lock(idle_->mutex); !idle_->sessions.empty()) {
            session = std::move(idle_->sessions.back());
            idle_->sessions.pop_back();
        }
        if (!session)
            session = std::make_unique<Session>(file_);
        session->database.watch(run);
        return session;
    }

    std::string requireTable(SqliteDatabase& database) const {
        if (const auto found = findTable(database, request_.schema, request_.table))
            return *found;
        const std::string advice = suggestName(request_.table, tablesIn(database));
        if (request_.table.empty())
            throw FlowError("name a table of {}, or give a \"query\". {}", file_.path, advice);
        throw FlowError("{} has no table {}. {}", file_.path, inQuotes(request_.table), advice);
    }

    static void checkIsOneQuery(SqliteDatabase& database, const SqliteStatement& statement) {
        sqlite3_stmt* handle = statement.handle();
        if (!handle || !sqlite3_stmt_readonly(handle) || sqlite3_column_count(handle) == 0 ||
            SqliteStatement(database, statement.rest()).handle())
            throw FlowError("it must be a single statement that only reads rows, such as a SELECT.");
    }

    void bindParameters(SqliteStatement& statement) const {
        const size_t marks = sqlite3_bind_parameter_count(statement.handle());
        if (marks != request_.parameters.size())
            throw SettingError("parameters",
                               fmt::format("it has {} values for {} \"?\" marks. Give one for each.",
                                           request_.parameters.size(), marks));
        bindOwnParameters(statement);
    }

    void bindOwnParameters(SqliteStatement& statement) const {
        for (size_t i = 0; i < request_.parameters.size(); ++i)
            bindParameter(statement, i, request_.parameters[i]);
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
        const Type type = schema_[column].type.type;
        const Affinity affinity = affinityOf(declaration ? declaration : "");
        const bool comparesAlike = (affinity == Affinity::Text && type == Type::Text) ||
                                   (affinity == Affinity::Numeric && isNumber(type));
        return {type == Type::Text && equalIgnoringAsciiCase(collation, "NOCASE"),
                comparesAlike && table == request_.table, isInPrimaryKey != 0};
    }

    /// The span of row ids where that is plausible for the file's size, since counting would read the whole
    /// table.
    std::optional<uint64_t> estimateRows(SqliteDatabase& database) const {
        SqliteStatement kind(database, "SELECT 1 FROM pragma_table_list(?) WHERE type = 'table' AND NOT wr");
        if (!kind.bindText(0, request_.table).step())
            return std::nullopt;
        SqliteStatement span(
            database,
            fmt::format("SELECT min((SELECT max(_rowid_) FROM {0}) - (SELECT min(_rowid_) FROM {0}) + 1, "
                        "page_count * page_size / 6) FROM pragma_page_count, pragma_page_size",
                        sqlName(request_.table)));
        span.step();
        return span.intAt(0);
    }

    Schema fieldsAt(const std::vector<size_t>& columns) const {
        Schema fields;
        for (const size_t column : columns)
            fields.push_back(schema_[column]);
        return fields;
    }

    /// Where `columns` are in the result of `selectSql`.
    std::vector<size_t> positionsOf(std::vector<size_t> columns) const {
        if (!readsAllColumns())
            std::iota(columns.begin(), columns.end(), 0);
        return columns;
    }

    /// Such a query is sent as it is written, since inside another its ORDER BY would not be certain to hold.
    bool isPlainQuery() const {
        return !request_.query.empty() && request_.filter.empty() && request_.computed.empty();
    }
    /// Asking a view for fewer columns could change its order.
    bool readsAllColumns() const { return isPlainQuery() || (request_.inStoredOrder && !stored_); }
    bool isComputed(size_t column) const { return column + request_.computed.size() >= schema_.size(); }

    /// The line end closes any comment in the user's SQL.
    static std::string bracketed(std::string_view sql) {
        return fmt::format("({}\n)", sql.substr(0, sql.find_last_not_of("; \t\r\n") + 1));
    }

    std::string computedList() const {
        std::string list;
        for (const std::string& expression : request_.computed)
            list += ", " + bracketed(expression);
        return list;
    }

    std::string nameList(const std::vector<size_t>& columns) const {
        const size_t own = schema_.size() - request_.computed.size();
        std::string list;
        for (const size_t column : columns)
            list += (list.empty() ? "" : ", ") + (column < own ? sqlName(schema_[column].name)
                                                               : bracketed(request_.computed[column - own]));
        return list;
    }

    std::string sourceSql() const {
        return request_.query.empty() ? sqlName(request_.table) : bracketed(request_.query);
    }

    std::string selectFrom(const std::string& list) const {
        return fmt::format("SELECT {} FROM {} WHERE {}", list, sourceSql(),
                           request_.filter.empty() ? "1" : bracketed(request_.filter));
    }

    std::string selectList(const std::vector<size_t>& columns) const {
        return readsAllColumns() ? "*" : columns.empty() ? "1" : nameList(columns);
    }

    std::string selectSql(const std::vector<size_t>& columns) const {
        return isPlainQuery() ? request_.query : selectFrom(selectList(columns));
    }

    std::string orderSql() const { return stored_ ? " ORDER BY " + stored_->order : ""; }

    std::string scanSql(const std::vector<size_t>& columns, bool byRowIds) const {
        return wanted_ ? narrowedSql(selectList(columns), byRowIds) : selectSql(columns) + orderSql();
    }

    std::string narrowedSql(const std::string& list, bool byRowIds) const {
        const std::string condition = conditionFor(*wanted_).sql;
        // Inside CASE, the condition cannot tempt SQLite away from the list of row ids.
        return fmt::format(
            "SELECT {} FROM {}{} WHERE {}{}", list, sourceSql(),
            stored_ && stored_->hasRowId ? " NOT INDEXED" : "",
            byRowIds ? fmt::format("CASE WHEN {} THEN 1 END AND {} IN (SELECT value FROM json_each(?))",
                                   condition, stored_->order)
                     : condition,
            orderSql());
    }

    SqliteCondition conditionForTest(const Predicate& test) const {
        const Field& field = schema_[test.column];
        const auto isNamesake = [&](const Field& other) {
            return equalIgnoringAsciiCase(other.name, field.name);
        };
        if (std::ranges::count_if(schema_, isNamesake) > 1)
            return {};
        return sqliteTest(test, field, stored_ ? &stored_->columns.at(test.column) : nullptr);
    }

    SqliteCondition conditionFor(const Predicate& predicate) const {
        return renderPredicate<SqliteCondition>(
            predicate, [this](const Predicate& test) { return conditionForTest(test); });
    }

    /// As a JSON array, the rows that the indexes do not rule out; none where they are so many that reading
    /// the table in order is quicker. SQLite cannot choose so itself, since it seldom has statistics.
    std::optional<std::string> rowIdsByIndex(SqliteDatabase& database) const {
        if (!wanted_ || !stored_ || !stored_->hasRowId)
            return std::nullopt;
        const Predicate byIndex = withTestsReplaced(*wanted_, [&](const Predicate& test) {
            return isIndexedBy({test.column}) ? test : Predicate::always();
        });
        const SqliteCondition condition = conditionFor(byIndex);
        if (condition.sql.empty())
            return std::nullopt;
        // The scan must see the table as this does.
        database.execute("BEGIN");
        SqliteStatement candidates(
            database, fmt::format("SELECT {} FROM {} WHERE {}", stored_->order, sourceSql(), condition.sql));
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
        const SqliteCondition condition = conditionFor(*wanted_);
        // The marks of a query come first.
        SqliteStatement isWanted(session->database,
                                 fmt::format("WITH \"rowflow source\" AS (SELECT * FROM {}{}) SELECT CASE "
                                             "WHEN {} THEN 1 END FROM \"rowflow source\"",
                                             sourceSql(), orderSql(), condition.sql));
        bindOwnParameters(isWanted);
        condition.bind(isWanted, request_.parameters.size());
        uint64_t number = 0;
        for (uint64_t wanted = 0; isWanted.step() && (isWanted.intAt(0) == 0 || wanted++ < rowNumber);)
            ++number;
        return number;
    }

    std::string andKeysSql(const std::vector<size_t>& keyColumns, size_t tuples) const {
        if (keyColumns.size() == 1)
            return fmt::format(" AND {} IN ({})", nameList(keyColumns), repeatedList("?", tuples));
        // SQLite uses an index for a row value against a SELECT, but not against a bare VALUES.
        return fmt::format(" AND ({}) IN (SELECT * FROM (VALUES {}))", nameList(keyColumns),
                           repeatedList("(" + repeatedList("?", keyColumns.size()) + ")", tuples));
    }

    /// Tuple after tuple: for each key, every combination of its parts' stored forms.
    std::vector<Stored> storedKeys(const std::vector<size_t>& keyColumns, const Batch& keys) const {
        std::vector<Stored> values;
        std::vector<std::vector<Stored>> forms(keyColumns.size());
        for (size_t row = 0; row < keys.rows; ++row) {
            size_t combinations = 1;
            for (size_t part = 0; part < forms.size(); ++part) {
                forms[part].clear();
                addStoredForms(keys.columns[part]->texts()[row],
                               isNumber(schema_[keyColumns[part]].type.type) || isComputed(keyColumns[part]),
                               forms[part]);
                combinations *= forms[part].size();
            }
            for (size_t combination = 0; combination < combinations; ++combination) {
                size_t rest = combination;
                for (const std::vector<Stored>& part : forms) {
                    values.push_back(part[rest % part.size()]);
                    rest /= part.size();
                }
            }
        }
        return values;
    }

    SqliteFile file_;
    TableRequest request_;
    Schema schema_;
    std::vector<bool> fetchable_;
    std::vector<std::string> indexed_;
    std::vector<size_t> key_;
    std::optional<uint64_t> estimatedRows_;
    size_t mostVariables_ = 0;
    /// Only for a real table that is read in stored order.
    std::optional<StoredTable> stored_;
    /// Only in a narrowed table.
    std::shared_ptr<const Predicate> wanted_;
    std::shared_ptr<IdleSessions> idle_ = std::make_shared<IdleSessions>();
};

}

TablePtr openSqliteTable(const SqliteFile& file, const TableRequest& request) {
    return std::make_shared<SqliteTable>(file, request);
}

}
