#include "connections/sql/server_writer.h"

#include "connections/sql/database_writer.h"
#include "connections/sql/key_cases.h"
#include "connections/sql/sent_values.h"
#include "connections/sql/server_transaction.h"
#include "connections/sql/table_names.h"
#include "connections/sql/write_checks.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

struct Target {
    Destination destination;
    /// The server has no statement that upserts on exactly the keys.
    bool upsertsOneByOne = false;
    /// The rows lack some of the table's columns.
    bool isPartial = false;
    /// Positions of the columns in which the server would store the current time for a NULL.
    std::vector<size_t> stampedColumns;
};

std::vector<size_t> stampedColumns(Session& session, const TableName& table, const Destination& destination) {
    std::vector<size_t> positions;
    const std::string& sql = session.dialect().catalogue.stampedColumnsSql;
    if (sql.empty())
        return positions;
    for (const std::vector<std::string>& row : session.execute(about(table, sql))) {
        const auto column = std::ranges::find(destination.columns, row[0], &SqlColumn::name);
        if (column != destination.columns.end())
            positions.push_back(column - destination.columns.begin());
    }
    return positions;
}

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
    Target target{destination, false, destination.columns.size() < all.size(),
                  stampedColumns(session, table, destination)};
    if (request.keys.empty())
        return target;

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
    target.upsertsOneByOne =
        !dialect.writing.upsertClause || (dialect.writing.upsertsOnAnyIndex && hasOtherIndex);
    return target;
}

std::string definitionOf(const WriteRequest& request, const Dialect& dialect) {
    const auto checkName = [&](const std::string& name) {
        if (dialect.longestName && name.size() > *dialect.longestName)
            throw FlowError("the name {} is longer than {} bytes. Shorten it.", inQuotes(name),
                            *dialect.longestName);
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
        parts.push_back(
            fmt::format("{} {}{}", dialect.quoted(name), declaration, isKey ? dialect.keyConstraint : ""));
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
    const WriteRules& rules = session.dialect().writing;
    Statement isSame{"SELECT 1"};
    for (const size_t key : destination.keys) {
        const SqlColumn& column = destination.columns[key];
        if (!rules.isSameTextKey || !column.isString)
            continue;
        isSame.sql += " AND " + rules.isSameTextKey(session.dialect().quoted(column.name),
                                                    column.isPadded ? "RTRIM(?)" : "?");
        isSame.parameters.push_back(parameterAt(destination, cells, key, row));
    }
    isSame.sql += fmt::format(" FROM {}{}{}", destination.table, where, rules.rowLock);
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

class ServerWriter : public DatabaseWriter {
public:
    ServerWriter(std::shared_ptr<ServerTransaction> transaction, WriteRequest request)
        : transaction_(std::move(transaction)), request_(std::move(request)) {}

    /// Any view or query may read the table, and the lock holds up only those whose rows would be deleted.
    void lockBeforeReading(const std::vector<std::string>&) override { transaction_->lockEarly(request_); }

    bool hasCreatedTable() const override { return isNew_; }

    std::vector<NumberStorage> numberStorage() override {
        transaction_->use([this](Session& session) { start(session); });
        std::vector<NumberStorage> storage;
        for (const SqlColumn& column : target_.destination.columns)
            storage.push_back(!isNumber(column.type)                          ? NumberStorage::None
                              : column.type == Type::Float && !isNew_         ? NumberStorage::Measures
                              : column.type == Type::Int || column.scale == 0 ? NumberStorage::Integers
                              : isNew_                                        ? NumberStorage::NewNumbers
                              : column.scale && !column.hasPaddedFraction     ? NumberStorage::Amounts
                                                                              : NumberStorage::Numbers);
        return storage;
    }

    void write(const Batch& rows, RowErrors& errors) override {
        transaction_->use([&](Session& session) {
            start(session);
            const Dialect& dialect = session.dialect();
            Batch cells{{}, rows.rows};
            for (const SqlColumn& column : target_.destination.columns) {
                cells.columns.push_back(
                    sentCells(rows.columns[cells.columns.size()], column, dialect, errors,
                              column.type == Type::Instant ? transaction_->holdTimeZone(session) : 0));
            }
            refuseNullKeys(request_, cells, errors);
            refuseStampedNulls(rows, cells, errors);
            session.checkCells(target_.destination, cells, errors);
            keyCases_.check(cells, errors);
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
        // A table with no columns would refuse every later load.
        if (request_.columns.empty() && !transaction_->find(session, request_))
            return;
        const TableName table = transaction_->findOrCreate(
            session, request_, [&] { return definitionOf(request_, session.dialect()); });
        isNew_ = transaction_->hasCreated(table);
        transaction_->catalogue(session)([&](Session& reader) {
            target_ = inspect(reader, table, request_);
            if (reader.dialect().writing.isSameTextKey && !isNew_)
                keyCases_ = KeyCases(reader, target_.destination);
        });
        // Even a new table may have got rows from another run.
        if (request_.mode == WriteMode::Replace)
            transaction_->empty(session, table);
        sequences_ = &transaction_->followSequences(session, target_.destination);
    }

    void refuseStampedNulls(const Batch& given, const Batch& cells, RowErrors& errors) const {
        for (const size_t column : target_.stampedColumns) {
            const std::string reason =
                fmt::format("Column '{}' cannot be null", target_.destination.columns[column].name);
            for (size_t row = 0; row < cells.rows; ++row) {
                if (cells.columns[column]->isNull(row))
                    addRefusal(request_, given, row, reason, errors);
            }
        }
    }

    void store(Session& session, const Batch& cells, std::span<const uint32_t> rows, bool oneByOne) const {
        const Destination& destination = target_.destination;
        const auto send = [&] {
            if (!oneByOne)
                return session.insert(destination, cells, rows);
            for (const uint32_t row : rows)
                upsertOne(session, destination, cells, row);
        };
        if (const auto storeExactly = session.dialect().writing.storeExactly)
            storeExactly(session, destination, cells, rows, send);
        else
            send();
    }

    /// Halves a refused batch until the rows to blame are alone.
    void storeOrRefuse(Session& session, const Batch& given, const Batch& cells,
                       std::span<const uint32_t> rows, RowErrors& errors) {
        if (rows.empty())
            return;
        if (!session.dialect().hasSavepoints)
            return store(session, cells, rows, target_.upsertsOneByOne);
        const auto attempt = [&](bool oneByOne) {
            return session.attempt(SqlError::Kind::BadData, [&] { store(session, cells, rows, oneByOne); });
        };
        std::optional<std::string> refusal = attempt(target_.upsertsOneByOne);
        // A server's own upsert wants all that a new row needs, even where the key is there.
        if (refusal && rows.size() == 1 && !request_.keys.empty() && target_.isPartial &&
            !target_.upsertsOneByOne) {
            refusal = attempt(true);
            target_.upsertsOneByOne = !refusal;
        }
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
    KeyCases keyCases_;
    bool isNew_ = false;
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
