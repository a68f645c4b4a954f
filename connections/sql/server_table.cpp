#include "connections/sql/server_table.h"

#include "connections/counted_fetch.h"
#include "connections/keyed_table.h"
#include "connections/spooled_scan.h"
#include "connections/sql/collations.h"
#include "connections/sql/sent_values.h"
#include "connections/sql/server_conditions.h"
#include "connections/sql/sql_condition.h"
#include "connections/sql/sql_text.h"
#include "connections/sql/table_names.h"
#include "connections/sql/text_order.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <mutex>

namespace rowflow {
namespace {

/// A statement, and where the wanted columns are in its rows.
struct Selection {
    Statement statement;
    std::vector<CellSource> sources;
};

bool hasInstants(const Schema& schema) {
    return std::ranges::any_of(schema, [](const Field& field) { return field.type.type == Type::Instant; });
}

/// Keeps one of a server's warnings: the least, whatever order they come in. Any thread may use it.
class QueryWarning {
public:
    void takeFrom(Session& session) {
        for (const std::string& reason : session.queryWarnings()) {
            const std::lock_guard lock(mutex_);
            reason_ = reason_.empty() ? reason : std::min(reason_, reason);
        }
    }

    std::string reason() const {
        const std::lock_guard lock(mutex_);
        return reason_;
    }

private:
    mutable std::mutex mutex_;
    std::string reason_;
};

class ServerScan : public Scan {
public:
    /// `warning` is null where the server is not asked for any.
    ServerScan(const Table& table, SessionPool& pool, Selection selection, QueryWarning* warning,
               const RunContext& run)
        : table_(table), pool_(pool), warning_(warning), run_(run),
          selection_(std::make_shared<Selection>(std::move(selection))) {}

    Task next() override {
        if (!more_)
            return {};
        run_.throwIfStopping();
        auto raw = std::make_shared<RawRows>();
        const auto read = [&](Session& session) {
            more_ = session.read(*raw, std::min(run_.tuning.batchRows, Tuning::defaultBatchRows));
            if (!more_ && warning_)
                warning_->takeFrom(session);
        };
        // Once rows have been handed on, starting again could repeat or skip some.
        if (session_) {
            session_->use(read);
        } else {
            session_ = pool_.take(Access::Read, &run_, [&](Session& session) {
                *raw = {};
                session.useServersZone(!hasInstants(table_.schema()));
                session.start(selection_->statement, Session::Delivery::Streamed);
                read(session);
            });
        }
        if (!more_)
            pool_.giveBack(std::move(session_));
        const uint64_t first = std::exchange(rowsRead_, rowsRead_ + raw->rows);
        return [raw, first, selection = selection_, title = table_.title()] {
            ScanResult result{decodeRows(std::move(*raw), selection->sources, title)};
            result.rows.numbers.first = first;
            return result;
        };
    }

    std::optional<double> progress() const override {
        const std::optional<uint64_t> rows = table_.estimatedRows();
        if (!rows)
            return std::nullopt;
        return static_cast<double>(rowsRead_) /
               static_cast<double>(std::max({*rows, rowsRead_, uint64_t{1}}));
    }

private:
    const Table& table_;
    SessionPool& pool_;
    QueryWarning* warning_;
    const RunContext& run_;
    std::shared_ptr<const Selection> selection_;
    SessionPtr session_;
    uint64_t rowsRead_ = 0;
    bool more_ = true;
};

class ServerTable : public CountedFetchTable, public KeyedTable {
public:
    ServerTable(std::shared_ptr<SessionPool> pool, Session& session, const TableRequest& request)
        : pool_(std::move(pool)), dialect_(session.dialect()) {
        const std::string& server = pool_->server().title;
        std::optional<TableName> table;
        if (request.query.empty()) {
            table = TableNames(session.tablesToFind(request.table))
                        .require(request.schema, request.table, server);
            title_ = fmt::format("table {} in {}", inQuotes(table->name), server);
            source_.sql = session.quoted(*table);
        } else {
            title_ = "the query on " + server;
            query_ = singleQuery(request.query, dialect_);
            source_.sql = fmt::format("({}) q", query_);
        }
        filter_ = request.filter.empty() ? "" : bracketed(request.filter, dialect_);
        takeParameters(request.parameters);

        columns_ = session.describe({table ? "SELECT * FROM " + source_.sql : query_, source_.parameters});
        if (columns_.empty())
            throw FlowError("it gives no columns. It must only read rows, as a SELECT does.");
        for (SqlColumn& column : columns_) {
            const std::string name = dialect_.quoted(column.name);
            expressions_.push_back(column.needsCast ? fmt::format("CAST({} AS BINARY)", name) : name);
            if (table) {
                column.originTable = *table;
                column.originColumn = column.name;
            }
        }
        findIndexes(session);
        const bool isBare = !table && filter_.empty() && request.computed.empty() &&
                            std::ranges::none_of(columns_, &SqlColumn::needsCast);
        if (!isBare)
            query_.clear();
        if (!request.computed.empty() || !filter_.empty())
            addComputed(session, request.computed);
        canSelect_ = !isBare || canSelectFrom(session);
        for (SqlColumn& column : columns_) {
            column.canFetch = column.canFetch && canSelect_;
            setCollation(column);
        }
        if (canSelect_)
            session.examineTexts(columns_, expressions_, source_);
        findTextOrder(session, columns_);
        makeSchema();
        checkZone(session);
        inStoredOrder_ = request.inStoredOrder;
        const std::optional<StoredOrder> order = table ? session.storedOrder(*table) : std::nullopt;
        storedOrder_ = inStoredOrder_ ? order : std::nullopt;
        if (!order || !filter_.empty() || !request.computed.empty())
            queryWarning_ = std::make_shared<QueryWarning>();
        estimatedRows_ = session.estimateRows(wholeTable({}).statement, table ? &*table : nullptr);
    }

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return title_; }
    std::optional<uint64_t> estimatedRows() const override { return estimatedRows_; }
    bool hasOwnOrder() const override { return false; }
    bool canFetchBy(size_t column) const override { return columns_[column].canFetch; }
    uint64_t costOfKey() const override { return 10; }
    std::vector<size_t> keyColumns() const override { return key_; }
    bool isKeyUnique() const override { return storedOrder_ && !key_.empty(); }

    std::vector<std::string> warnings() const override {
        std::vector<std::string> all = warnings_;
        if (const std::string reason = queryWarning_ ? queryWarning_->reason() : ""; !reason.empty())
            all.push_back(fmt::format("for {}, the server has cut a value or made it NULL: {}. Correct the "
                                      "value, or leave such rows out in the query.",
                                      title_, reason));
        return all;
    }

    std::vector<std::string> decisions() const override {
        return condition_.sql.empty() ? Table::decisions() : std::vector{describeCondition(condition_.sql)};
    }

    TablePtr narrowed(const Predicate& wanted) const override {
        const bool isSince = wanted.kind == Predicate::Kind::Since;
        if (!storedOrder_ &&
            (!isSince || !canSelect_ || (!dialect_.keepsInnerOrder && hasWord(query_, "order", dialect_))))
            return nullptr;
        auto part = std::make_shared<ServerTable>(*this);
        part->query_.clear();
        try {
            pool_->read(nullptr, [&](Session& session) {
                part->condition_ = serverCondition(wanted, columns_, expressions_, session);
                part->estimatedRows_ = session.estimateRows(part->wholeTable({}).statement, nullptr);
            });
        } catch (const SqlError& error) {
            // A user who is granted only the columns may not read ctid.
            if (error.kind == SqlError::Kind::Lost)
                throw;
            return nullptr;
        }
        // With no parameters PostgreSQL can send rows by COPY, which more than makes up for the extra ones.
        constexpr uint64_t manyRows = 50'000;
        const bool keepsMost = part->estimatedRows_ > std::max(manyRows, estimatedRows_.value_or(0) / 3);
        return part->condition_.sql.empty() || (keepsMost && !isSince) ? nullptr : part;
    }

    bool isIndexedBy(const std::vector<size_t>& keyColumns) const override {
        return std::ranges::any_of(keyColumns, [&](size_t column) { return columns_[column].isIndexed; });
    }

    size_t mostKeysPerFetch(size_t keyColumns) const override {
        constexpr size_t mostKeys = 10'000;
        return std::clamp<size_t>(dialect_.mostParameters / keyColumns, 1, mostKeys);
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        if (!pool_->borrows())
            return std::make_unique<ServerScan>(*this, *pool_, wholeTable(columns), queryWarning_.get(), run);
        Schema fields;
        for (const size_t column : columns)
            fields.push_back(schema_[column]);
        return spooledScan(fields, run, [this, selection = wholeTable(columns), &run](const auto& add) {
            uint64_t rowsRead = 0;
            pool_->read(&run, [&](Session& session) {
                if (rowsRead > 0)
                    throw BackendError("the connection was lost while {} was read. Run the flow again.",
                                       title_);
                readRows(session, selection.statement, Session::Delivery::Streamed, run, [&](RawRows& raw) {
                    Batch rows = decodeRows(std::move(raw), selection.sources, title_);
                    rows.numbers.first = std::exchange(rowsRead, rowsRead + rows.rows);
                    add(rows);
                });
            });
        });
    }

    std::vector<Batch> fetchCounted(const std::vector<size_t>& keyColumns, const Batch& keys,
                                    const std::vector<size_t>& columns, const RunContext& run,
                                    const FetchCounter& count) const override {
        const std::vector<KeyList> parts = sortedKeys(keyColumns, keys);
        if (parts.front().keys.empty())
            return {};
        const Selection selection = select(columns);
        // Unless each key has at most one row, there is no telling how large the reply is.
        const bool isUnique = !key_.empty() && std::ranges::all_of(key_, [&](size_t column) {
            return std::ranges::count(keyColumns, column) > 0;
        });
        const auto countRows = [&](const RawRows& rows) {
            count(rows.rows, rows.bytes.capacity() + rows.cells.size() * sizeof(std::string_view));
        };
        std::vector<RawRows> raw;
        pool_->read(&run, [&](Session& session) {
            Statement statement = selection.statement;
            statement.sql += filter_.empty() ? " WHERE " : " AND ";
            session.appendKeyCondition(statement, parts);
            raw.clear();
            readRows(session, statement, isUnique ? Session::Delivery::Whole : Session::Delivery::Streamed,
                     run, [&](RawRows& rows) {
                         // A transaction's session cannot be given up in the middle of a reply.
                         if (!pool_->borrows())
                             countRows(rows);
                         raw.push_back(std::move(rows));
                     });
        });
        std::vector<Batch> batches;
        for (RawRows& rows : raw) {
            if (pool_->borrows())
                countRows(rows);
            batches.push_back(decodeRows(std::move(rows), selection.sources, title_));
        }
        return batches;
    }

private:
    void readRows(Session& session, const Statement& statement, Session::Delivery delivery,
                  const RunContext& run, const std::function<void(RawRows&)>& take) const {
        session.useServersZone(!hasInstants(schema_));
        session.start(statement, delivery);
        for (bool more = true; more; run.throwIfStopping()) {
            RawRows rows;
            more = session.read(rows, Tuning::defaultBatchRows);
            if (rows.rows > 0)
                take(rows);
        }
        if (queryWarning_)
            queryWarning_->takeFrom(session);
    }

    void takeParameters(const std::vector<Json>& values) {
        const size_t inQuery = findMarks(query_, dialect_).size();
        const size_t marks = inQuery + findMarks(filter_, dialect_).size();
        if (marks != values.size())
            throw SettingError(
                "parameters",
                fmt::format("it has {} values for {} \"?\" marks. Give one for each.", values.size(), marks));
        std::ranges::transform(values, std::back_inserter(parameters_), parameterOf);
        source_.parameters = parameters_;
        source_.parameters.resize(inQuery);
    }

    void findIndexes(Session& session) {
        std::map<TableName, std::vector<Index>> known;
        for (SqlColumn& column : columns_) {
            if (column.originColumn.empty() || !column.canFetch)
                continue;
            const auto [entry, isNew] = known.try_emplace(column.originTable);
            if (isNew)
                entry->second = session.indexes(column.originTable);
            column.isIndexed = std::ranges::any_of(entry->second, [&](const Index& index) {
                return index.columns.front() == column.originColumn;
            });
        }
        for (const auto& [table, indexes] : known) {
            for (const Index& index : indexes)
                considerAsKey(table, index);
        }
    }

    /// The key is the first of the narrowest unique indexes.
    void considerAsKey(const TableName& table, const Index& index) {
        if (!index.isUnique || (!key_.empty() && key_.size() <= index.columns.size()))
            return;
        std::vector<size_t> key;
        for (const std::string& name : index.columns) {
            const auto found = std::ranges::find_if(columns_, [&](const SqlColumn& column) {
                return column.originTable == table && column.originColumn == name;
            });
            if (found == columns_.end())
                return;
            key.push_back(found - columns_.begin());
        }
        key_ = std::move(key);
    }

    /// Also has the server check the filter.
    void addComputed(Session& session, const std::vector<std::string>& computed) {
        const size_t own = columns_.size();
        for (const std::string& sql : computed) {
            if (!findMarks(sql, dialect_).empty())
                throw FlowError("{} cannot have a \"?\" mark.", inQuotes(sql));
            expressions_.push_back(bracketed(sql, dialect_));
        }
        const std::vector<SqlColumn> all = session.describe(selectSql(expressions_));
        for (size_t index = 0; index < computed.size(); ++index) {
            SqlColumn& column = columns_.emplace_back(all.at(own + index));
            column.name = computed[index];
            // An index on it is why the user has the server compute it.
            column.isIndexed = true;
        }
    }

    /// A query whose columns share a name, for one, can only be run as it is.
    bool canSelectFrom(Session& session) const {
        try {
            session.describe(selectSql(expressions_));
            return true;
        } catch (const SqlError& error) {
            if (error.kind == SqlError::Kind::Lost)
                throw;
            return false;
        }
    }

    void checkZone(Session& session) {
        constexpr std::array clockWords{"now",           "curdate",      "curtime",           "sysdate",
                                        "current_date",  "current_time", "current_timestamp", "localtime",
                                        "localtimestamp"};
        const auto isUsed = [&](const char* word) {
            return hasWord(source_.sql + ' ' + filter_, word, dialect_);
        };
        if (!dialect_.zones || !hasInstants(schema_) || std::ranges::none_of(clockWords, isUsed))
            return;
        session.useServersZone(true);
        if (session.execute({dialect_.zones->offsetSql}).at(0).at(0) != "0")
            warnings_.push_back(
                fmt::format("{} gives a TIMESTAMP column, so its NOW() and CURRENT_DATE are those of UTC and "
                            "not the server's. "
                            "Write UTC_TIMESTAMP() if that is meant, or cast the column to DATETIME.",
                            title_));
    }

    void makeSchema() {
        std::vector<std::string> names;
        for (const SqlColumn& column : columns_)
            names.push_back(column.name);
        makeNamesUnique(names);
        for (size_t column = 0; column < names.size(); ++column)
            schema_.push_back({names[column], columns_[column].columnType()});
    }

    Statement selectSql(const std::vector<std::string>& expressions) const {
        return {fmt::format("SELECT {}{} FROM {}{}{}", fmt::join(expressions, ", "),
                            expressions.empty() ? "1" : "", source_.sql, filter_.empty() ? "" : " WHERE ",
                            filter_),
                parameters_};
    }

    Selection select(const std::vector<size_t>& columns) const {
        Selection selection;
        std::vector<std::string> expressions;
        for (const size_t column : columns) {
            selection.sources.push_back({expressions.size(), &columns_[column]});
            expressions.push_back(expressions_[column]);
        }
        selection.statement = selectSql(expressions);
        return selection;
    }

    /// A query runs as it was written, since inside another it could lose its ORDER BY.
    Selection wholeTable(const std::vector<size_t>& columns) const {
        if (query_.empty() && !inStoredOrder_)
            return select(columns);
        if (storedOrder_) {
            Selection selection = select(columns);
            narrow(selection.statement);
            return selection;
        }
        // Asking a view for fewer columns could change its order too.
        Selection selection{query_.empty() ? selectSql(expressions_) : Statement{query_, parameters_}};
        narrow(selection.statement);
        for (const size_t column : columns)
            selection.sources.push_back({column, &columns_[column]});
        return selection;
    }

    /// Adds the condition of a narrowed table, and keeps the stored order: by sorting the few rows that are
    /// left where that is possible, and else by using no index.
    void narrow(Statement& statement) const {
        const StoredOrder order = storedOrder_.value_or(StoredOrder());
        const bool sorts = order.needsIndexes || (!condition_.sql.empty() && !order.columns.empty());
        statement.scansInOrder = storedOrder_ && !sorts;
        if (statement.scansInOrder)
            statement.sql += dialect_.noIndexHint;
        if (!condition_.sql.empty())
            statement.sql += " WHERE " + condition_.sql;
        if (sorts)
            statement.sql += " ORDER BY " + order.columns;
        std::ranges::copy(condition_.parameters, std::back_inserter(statement.parameters));
    }

    /// Those that the columns can hold, in the order in which an index most likely has them.
    std::vector<KeyList> sortedKeys(const std::vector<size_t>& keyColumns, const Batch& keys) const {
        const bool areNumbers = isNumber(columns_[keyColumns.front()].type);
        const std::string_view* first = keys.columns.front()->texts();
        RowList rows = allRows(keys.rows);
        std::ranges::sort(rows, {}, [&](uint32_t row) {
            return std::pair(areNumbers ? first[row].size() : 0, first[row]);
        });
        std::vector<KeyList> parts;
        parts.reserve(keyColumns.size());
        for (const size_t column : keyColumns)
            parts.push_back({expressions_[column], &columns_[column]});
        std::vector<std::optional<std::string>> key(parts.size());
        for (const uint32_t row : rows) {
            for (size_t part = 0; part < parts.size(); ++part)
                key[part] = sentKey(keys.columns[part]->texts()[row], *parts[part].column, dialect_);
            if (std::find(key.begin(), key.end(), std::nullopt) != key.end())
                continue;
            for (size_t part = 0; part < parts.size(); ++part)
                parts[part].keys.push_back(std::move(key[part]).value_or(""));
        }
        return parts;
    }

    std::shared_ptr<SessionPool> pool_;
    Dialect dialect_;
    std::string title_;
    /// Empty unless the table is a query with nothing added to it.
    std::string query_;
    Statement source_;
    std::string filter_;
    /// For the source and then for the filter.
    std::vector<SqlParameter> parameters_;
    std::vector<SqlColumn> columns_;
    std::vector<std::string> expressions_;
    Schema schema_;
    std::optional<uint64_t> estimatedRows_;
    std::vector<size_t> key_;
    bool canSelect_ = false;
    bool inStoredOrder_ = false;
    std::optional<StoredOrder> storedOrder_;
    /// Only in a narrowed table.
    Statement condition_;
    std::vector<std::string> warnings_;
    /// Null for a plain table, in which the server computes nothing.
    std::shared_ptr<QueryWarning> queryWarning_;
};

}

TablePtr openServerTable(const std::shared_ptr<SessionPool>& pool, const TableRequest& request) {
    TablePtr table;
    try {
        pool->read(nullptr,
                   [&](Session& session) { table = std::make_shared<ServerTable>(pool, session, request); });
    } catch (const SqlError& error) {
        if (error.kind == SqlError::Kind::BadStatement || error.kind == SqlError::Kind::BadData)
            throw FlowError("{}", error.what());
        throw;
    }
    return table;
}

}
