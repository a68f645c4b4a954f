#include "connections/sql/server_writer.h"

#include "connections/sql/kept_values.h"
#include "connections/sql/sent_values.h"
#include "connections/sql/server_transaction.h"
#include "connections/sql/table_names.h"
#include "connections/sql/write_checks.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

using Family = Dialect::Family;

struct Target {
    Destination destination;
    /// The server has no statement that upserts on exactly the keys.
    bool upsertsOneByOne = false;
};

std::string keyList(const Destination& destination, const Dialect& dialect) {
    std::vector<std::string> names;
    for (const size_t key : destination.keys)
        names.push_back(dialect.quoted(destination.columns[key].name));
    return fmt::to_string(fmt::join(names, ", "));
}

Target inspect(Session& session, const TableName& table, const WriteRequest& request) {
    const Dialect& dialect = session.dialect();
    Destination destination{session.quoted(table), {}, request.keys, session.checkWritable(table)};
    const std::vector<SqlColumn> all = session.describeTable(table);
    Schema schema;
    for (const SqlColumn& column : all)
        schema.push_back({column.name});
    for (const size_t position : targetPositions(request, schema))
        destination.columns.push_back(all[position]);
    session.addLimits(table, destination.columns);
    destination.rules = session.rowRules(table);
    if (request.keys.empty())
        return {destination};

    std::vector<std::string> keys;
    for (const size_t key : request.keys)
        keys.push_back(destination.columns[key].name);
    bool hasOwnIndex = false;
    bool hasOtherIndex = false;
    for (const Index& index : session.indexes(table))
        (std::ranges::is_permutation(index.columns, keys) ? hasOwnIndex : hasOtherIndex) |= index.isUnique;
    if (!hasOwnIndex)
        throw noUniqueIndex(request, dialect.quoted(table.name + "_keys"), destination.table,
                            keyList(destination, dialect));
    // MySQL's own upsert would overwrite a row that clashes on any unique index.
    return {destination,
            dialect.family == Family::Other || (dialect.family == Family::Mysql && hasOtherIndex)};
}

std::string definitionOf(const WriteRequest& request, const Dialect& dialect) {
    // PostgreSQL would cut a longer name, where others refuse it.
    constexpr size_t longestName = 63;
    const auto checkName = [&](const std::string& name) {
        if (dialect.family == Family::Postgres && name.size() > longestName)
            throw FlowError("the name {} is longer than {} bytes. Shorten it.", inQuotes(name), longestName);
    };
    checkName(request.table);
    std::vector<std::string> parts;
    Destination destination{.keys = request.keys};
    for (const auto& [name, columnType] : request.columns) {
        checkName(name);
        const Type type = columnType.needsTextColumn() ? Type::Text : columnType.type;
        const bool isKey = std::ranges::count(request.keys, parts.size()) > 0;
        const std::string& declaration = !isKey || !isStoredAsView(type)
                                             ? dialect.declarations.at(static_cast<size_t>(type))
                                         : type == Type::Bytes ? dialect.keyBytesDeclaration
                                                               : dialect.keyTextDeclaration;
        if (declaration.empty())
            throw FlowError("the database has no type for the {} column {}. Create the table first.",
                            typeName(type), inQuotes(name));
        // Db2 takes no unique key that may be NULL.
        parts.push_back(fmt::format("{} {}{}", dialect.quoted(name), declaration,
                                    isKey && dialect.family == Family::Other ? " NOT NULL" : ""));
        destination.columns.push_back({name});
    }
    if (!request.keys.empty())
        parts.push_back(fmt::format("UNIQUE ({})", keyList(destination, dialect)));
    return fmt::format("({}){}", fmt::join(parts, ", "), dialect.tableOptions);
}

void upsertOne(Session& session, const Destination& destination, const Batch& cells, uint32_t row) {
    std::vector<std::string> keys;
    std::vector<std::string> others;
    Statement search;
    Statement update;
    for (size_t column = 0; column < destination.columns.size(); ++column) {
        const bool isKey = std::ranges::count(destination.keys, column) > 0;
        (isKey ? keys : others)
            .push_back(session.dialect().quoted(destination.columns[column].name) + " = ?");
        (isKey ? search : update).parameters.push_back(parameterAt(destination, cells, column, row));
    }
    const std::string where = fmt::format(" WHERE {}", fmt::join(keys, " AND "));
    const bool isMysql = session.dialect().family == Family::Mysql;
    Statement isSame{"SELECT 1"};
    for (const size_t key : destination.keys) {
        const SqlColumn& column = destination.columns[key];
        if (!isMysql || !column.isString)
            continue;
        isSame.sql += " AND " + isSameTextKey(session.dialect().quoted(column.name),
                                              column.isPadded ? "RTRIM(?)" : "?");
        isSame.parameters.push_back(parameterAt(destination, cells, key, row));
    }
    isSame.sql += fmt::format(" FROM {}{}{}", destination.table, where, isMysql ? " FOR UPDATE" : "");
    std::ranges::copy(search.parameters, std::back_inserter(isSame.parameters));
    const Session::TextRows found = session.execute(isSame);
    if (found.empty()) {
        session.insert({destination.table, destination.columns}, cells, {&row, 1});
    } else if (found[0][0] == "0") {
        throw keysCollide();
    } else if (!others.empty()) {
        update.sql = fmt::format("UPDATE {} SET {}{}", destination.table, fmt::join(others, ", "), where);
        std::ranges::copy(search.parameters, std::back_inserter(update.parameters));
        session.execute(update);
    }
}

class ServerWriter : public TableWriter {
public:
    ServerWriter(std::shared_ptr<ServerTransaction> transaction, WriteRequest request)
        : transaction_(std::move(transaction)), request_(std::move(request)) {}

    void write(const Batch& rows, RowErrors& errors) override {
        transaction_->use([&](Session& session) {
            start(session);
            const Dialect& dialect = session.dialect();
            Batch cells{{}, rows.rows};
            for (const SqlColumn& column : target_.destination.columns) {
                const bool isLocal = column.type == Type::Instant && dialect.family == Family::Mysql;
                cells.columns.push_back(sentCells(rows.columns[cells.columns.size()], column, dialect, errors,
                                                  isLocal ? transaction_->holdTimeZone(session) : 0));
            }
            refuseNullKeys(request_, cells, errors);
            session.checkCells(target_.destination, cells, errors);
            storeOrRefuse(session, rows, cells, otherRows(errors.rows(), rows.rows), errors);
            sequences_->noteWritten(cells, errors);
        });
    }

    void finish() override {
        if (!sequences_)
            transaction_->use([this](Session& session) { start(session); });
    }

    std::vector<std::string> warnings() const override {
        return sequences_ ? sequences_->warnings() : std::vector<std::string>();
    }

private:
    void start(Session& session) {
        if (sequences_)
            return;
        const TableName table = transaction_->findOrCreate(
            session, request_, [&] { return definitionOf(request_, session.dialect()); });
        transaction_->catalogue(session)(
            [&](Session& reader) { target_ = inspect(reader, table, request_); });
        // Even a new table may have got rows from another run.
        if (request_.mode == WriteMode::Replace)
            transaction_->empty(session, table);
        sequences_ = &transaction_->followSequences(session, target_.destination);
    }

    void store(Session& session, const Batch& cells, std::span<const uint32_t> rows) const {
        refuseAlteredValues(session, target_.destination, cells, rows);
        if (!target_.upsertsOneByOne)
            return insertAll(session, target_.destination, cells, rows);
        for (const uint32_t row : rows)
            upsertOne(session, target_.destination, cells, row);
    }

    /// Halves a refused batch until the rows to blame are alone.
    void storeOrRefuse(Session& session, const Batch& given, const Batch& cells,
                       std::span<const uint32_t> rows, RowErrors& errors) const {
        if (rows.empty())
            return;
        if (session.dialect().family == Family::Other)
            return store(session, cells, rows);
        const std::optional<std::string> refusal =
            session.attempt(SqlError::Kind::BadData, [&] { store(session, cells, rows); });
        if (refusal && rows.size() == 1) {
            addRefusal(request_, given, rows.front(), *refusal, errors);
        } else if (refusal) {
            storeOrRefuse(session, given, cells, rows.first(rows.size() / 2), errors);
            storeOrRefuse(session, given, cells, rows.subspan(rows.size() / 2), errors);
        }
    }

    std::shared_ptr<ServerTransaction> transaction_;
    WriteRequest request_;
    Target target_;
    /// Null until the table is ready for rows.
    SequenceFollower* sequences_ = nullptr;
};

}

void checkServerWrite(SessionPool& pool, const WriteRequest& request) {
    pool.read(nullptr, [&](Session& session) {
        inSetting("table", [&] {
            if (const auto table =
                    TableNames(session.tablesToFind(request.table)).find(request.schema, request.table))
                inspect(session, *table, request);
            else
                definitionOf(request, session.dialect());
        });
    });
}

std::unique_ptr<TableWriter> startServerWriter(const std::shared_ptr<SessionPool>& pool,
                                               const WriteRequest& request, RunContext& run) {
    return std::make_unique<ServerWriter>(ServerTransaction::of(run, pool, request), request);
}

}
