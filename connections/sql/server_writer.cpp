#include "connections/sql/server_writer.h"

#include "connections/sql/database_writer.h"
#include "connections/sql/key_cases.h"
#include "connections/sql/sent_values.h"
#include "connections/sql/server_stage.h"
#include "connections/sql/server_transaction.h"
#include "connections/sql/table_names.h"
#include "connections/sql/write_checks.h"
#include "runtime/values/number_text.h"

#include <algorithm>
#include <cmath>

namespace rowflow {
namespace {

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

using Refuse = std::function<void(uint32_t row, const std::string& reason)>;

/// Gives the reason if the server refuses a row, and then nothing is stored. Without savepoints it throws.
std::optional<std::string> attemptToStore(Session& session, const Destination& destination,
                                          const Batch& cells, std::span<const uint32_t> rows,
                                          const std::function<void()>& send) {
    const auto store = [&] {
        const auto storeExactly = session.dialect().writing.storeExactly;
        storeExactly ? storeExactly(session, destination, cells, rows, send) : send();
    };
    if (session.dialect().hasSavepoints)
        return session.attempt(SqlError::Kind::BadData, store);
    store();
    return std::nullopt;
}

/// Halves a refused batch until the rows to blame are alone.
void halveUntilTaken(std::span<const uint32_t> rows,
                     const std::function<std::optional<std::string>(std::span<const uint32_t>)>& attempt,
                     const Refuse& refuse) {
    const std::optional<std::string> refusal = rows.empty() ? std::nullopt : attempt(rows);
    if (refusal && rows.size() == 1) {
        refuse(rows.front(), *refusal);
    } else if (refusal) {
        halveUntilTaken(rows.first(rows.size() / 2), attempt, refuse);
        halveUntilTaken(rows.subspan(rows.size() / 2), attempt, refuse);
    }
}

/// With one more column, for the numbers of the rows in a stage.
Batch numbered(Batch cells, int64_t first, int64_t step) {
    const auto numbers = makeColumn({Type::Text}, cells.rows);
    for (size_t row = 0; row < cells.rows; ++row, first += step)
        numbers->texts()[row] = numbers->finishText(writeValue(numbers->startText(maxSpelledSize), first));
    cells.columns.push_back(numbers);
    return cells;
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
            const Batch cells =
                cellsToSend(session, request_.cutsValidFrom ? withCoarserValidFrom(rows) : rows,
                            target_.destination.columns, errors);
            refuseNullKeys(request_, cells, errors);
            refuseStampedNulls(rows, cells, errors);
            session.checkCells(target_.destination, cells, errors);
            keyCases_.check(cells, errors);
            const auto refuse = [&](uint32_t row, const std::string& reason) {
                addRefusal(request_, rows, row, reason, errors);
            };
            if (!request_.merges())
                storeOrRefuse(session, cells, otherRows(errors.rows(), rows.rows), refuse);
            if (request_.merges() || (!target_.returned.empty() && !target_.returnKeys.empty())) {
                const RowList kept = otherRows(errors.rows(), rows.rows);
                staged_ += stage(session, stageOn(session).destination(),
                                 numbered(cells, static_cast<int64_t>(rows_), 1), kept, refuse);
            }
            sequences_->noteWritten(cells, errors);
            rows_ += rows.rows;
        });
    }

    bool keepKeys(const Batch& keys) override {
        size_t kept = 0;
        transaction_->use([&](Session& session) {
            start(session);
            const Destination destination = stageOn(session).keysDestination();
            RowErrors unfit;
            const Batch cells =
                cellsToSend(session, keys, std::span(destination.columns).first(keys.columns.size()), unfit);
            kept = stage(session, destination, numbered(cells, nextKeptKey_, -1),
                         otherRows(unfit.rows(), keys.rows), [](uint32_t, const std::string&) {});
            nextKeptKey_ -= static_cast<int64_t>(keys.rows);
            kept = std::ranges::any_of(cells.columns, &Column::hasNulls) ? 0 : kept;
        });
        return kept == keys.rows;
    }

    Settlement settle(const SettleOptions& options) override {
        Settlement settlement{.returned = std::move(returned_)};
        transaction_->use([&](Session& session) {
            start(session);
            if (stage_ || request_.mode == WriteMode::Sync)
                settlement = stageOn(session).settle(session, rows_, staged_, options);
        });
        stage_.reset();
        rows_ = staged_ = 0;
        return settlement;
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
        const TableName table = transaction_->findOrCreate(session, request_, [&] {
            refuseMissingTable(request_);
            return definitionOf(request_, session.dialect());
        });
        isNew_ = transaction_->hasCreated(table);
        transaction_->catalogue(session)([&](Session& reader) {
            target_ = inspectTarget(reader, table, request_);
            if (reader.dialect().writing.isSameTextKey && !isNew_)
                keyCases_ = KeyCases(reader, target_.destination);
        });
        // Even a new table may have got rows from another run.
        if (request_.mode == WriteMode::Replace)
            transaction_->empty(session, table);
        // Two such runs would each add the rows that neither sees.
        if ((request_.mode == WriteMode::Sync || request_.mode == WriteMode::History) && !request_.onlyCounts)
            session.lockForReplace(table);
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

    Batch cellsToSend(Session& session, const Batch& rows, std::span<const SqlColumn> columns,
                      RowErrors& errors) const {
        Batch cells{{}, rows.rows};
        for (const SqlColumn& column : columns)
            cells.columns.push_back(
                sentCells(rows.columns[cells.columns.size()], column, session.dialect(), errors,
                          column.type == Type::Instant ? transaction_->holdTimeZone(session) : 0));
        return cells;
    }

    Batch withCoarserValidFrom(Batch rows) const {
        const Type type = rows.columns.back()->type().type;
        const int digits = target_.destination.columns.back().scale.value_or(6);
        if (type != Type::Instant && type != Type::Timestamp)
            return rows;
        const auto times = take(*rows.columns.back(), allRows(rows.rows));
        const auto step = static_cast<int64_t>(std::pow(10, 6 - std::clamp(digits, 0, 6)));
        for (int64_t& micros : std::span(times->values<int64_t>(), rows.rows))
            micros -= micros % step;
        rows.columns.back() = times;
        return rows;
    }

    const ServerStage& stageOn(Session& session) {
        return stage_ ? *stage_ : stage_.emplace(session, transaction_->nameForStage(), target_, request_);
    }

    /// Gives how many rows it took.
    static size_t stage(Session& session, const Destination& destination, const Batch& cells,
                        std::span<const uint32_t> rows, const Refuse& refuse) {
        size_t taken = rows.size();
        halveUntilTaken(
            rows,
            [&](std::span<const uint32_t> some) {
                return attemptToStore(session, destination, cells, some,
                                      [&] { session.insert(destination, cells, some); });
            },
            [&](uint32_t row, const std::string& reason) {
                refuse(row, reason);
                --taken;
            });
        return taken;
    }

    /// Stores the rows, and gives those of `returning` for each statement that it took.
    std::vector<RawRows> insertReturning(Session& session, const Batch& cells,
                                         std::span<const uint32_t> rows) const {
        const Dialect& dialect = session.dialect();
        std::vector<RawRows> replies;
        const auto readReply = [&](size_t count) {
            while (session.read(replies.emplace_back(), count + 1))
                count -= replies.back().rows;
            if (replies.back().rows != count)
                throw SqlError(SqlError::Kind::BadData, "the server", "a trigger or a rule leaves it out");
        };
        std::vector<std::string> names;
        for (const SqlColumn& column : target_.returned)
            names.push_back(dialect.quoted(column.name));
        if (target_.numberedColumn.empty()) {
            session.insertByValues(target_.destination, cells, rows,
                                   fmt::format(" RETURNING {}", fmt::join(names, ", ")), readReply);
            return replies;
        }
        session.insertByValues(target_.destination, cells, rows, "", [&](size_t count) {
            session.readAll();
            const std::string first = session.execute({"SELECT LAST_INSERT_ID()"}).at(0).at(0);
            session.readWithin([&] {
                session.start(
                    {fmt::format("SELECT {0} FROM {1} t WHERE t.{2} >= {3} ORDER BY t.{2} LIMIT {4}",
                                 fmt::join(selectedFromTable(target_.returned, dialect), ", "),
                                 target_.destination.table, dialect.quoted(target_.numberedColumn), first,
                                 count)},
                    Session::Delivery::Streamed);
                readReply(count);
            });
        });
        return replies;
    }

    void keepReturned(std::vector<RawRows> replies, std::span<const uint32_t> rows) {
        for (RawRows& reply : replies) {
            if (reply.rows == 0)
                continue;
            const auto numbers = makeColumn({Type::Int}, reply.rows);
            for (size_t row = 0; row < reply.rows; ++row)
                numbers->values<int64_t>()[row] = static_cast<int64_t>(rows_ + rows[row]);
            rows = rows.subspan(reply.rows);
            if (!returned_)
                returned_ = emptyReturned(request_);
            returned_->append(returned_->pack(returnedRows(numbers, std::move(reply), target_, 0)));
        }
    }

    std::optional<std::string> store(Session& session, const Batch& cells, std::span<const uint32_t> rows,
                                     bool oneByOne) {
        const Destination& destination = target_.destination;
        std::vector<RawRows> replies;
        std::optional<std::string> refusal = attemptToStore(session, destination, cells, rows, [&] {
            if (!target_.returned.empty() && target_.returnKeys.empty())
                replies = insertReturning(session, cells, rows);
            else if (!oneByOne)
                session.insert(destination, cells, rows);
            for (const uint32_t row : oneByOne ? rows : rows.first(0))
                upsertOne(session, destination, cells, row);
        });
        if (!refusal)
            keepReturned(std::move(replies), rows);
        return refusal;
    }

    void storeOrRefuse(Session& session, const Batch& cells, std::span<const uint32_t> rows,
                       const Refuse& refuse) {
        halveUntilTaken(
            rows,
            [&](std::span<const uint32_t> some) {
                std::optional<std::string> refusal = store(session, cells, some, target_.upsertsOneByOne);
                // A server's own upsert wants all that a new row needs, even where the key is there.
                if (refusal && some.size() == 1 && !request_.keys.empty() && target_.isPartial &&
                    !target_.upsertsOneByOne) {
                    refusal = store(session, cells, some, true);
                    target_.upsertsOneByOne = !refusal;
                }
                return refusal;
            },
            refuse);
    }

    std::shared_ptr<ServerTransaction> transaction_;
    WriteRequest request_;
    ServerTarget target_;
    std::optional<ServerStage> stage_;
    // Since it last settled.
    uint64_t rows_ = 0;
    uint64_t staged_ = 0;
    std::unique_ptr<Spool> returned_;
    int64_t nextKeptKey_ = firstKeptKey;
    KeyCases keyCases_;
    bool isNew_ = false;
    /// Null until the table is ready for rows.
    SequenceFollower* sequences_ = nullptr;
};

}

Schema checkServerWrite(SessionPool& pool, const WriteRequest& request) {
    Schema returned;
    pool.read(nullptr, [&](Session& session) {
        inSetting("table", [&] {
            const auto table =
                TableNames(session.tablesToFind(request.table)).find(request.schema, request.table);
            if (!table) {
                refuseMissingTable(request);
                definitionOf(request, session.dialect());
                return;
            }
            returned.clear();
            for (const SqlColumn& column : inspectTarget(session, *table, request).returned)
                returned.push_back({column.name, column.columnType()});
        });
    });
    return returned;
}

std::unique_ptr<TableWriter> startServerWriter(const std::shared_ptr<SessionPool>& pool,
                                               const WriteRequest& request, RunContext& run) {
    return std::make_unique<ServerWriter>(ServerTransaction::of(run, pool, &request), request);
}

}
