#include "connections/sql/server_transaction.h"

#include "connections/sql/sent_values.h"

namespace rowflow {

std::shared_ptr<ServerTransaction> ServerTransaction::of(RunContext& run,
                                                         const std::shared_ptr<SessionPool>& pool) {
    auto transaction = run.change<ServerTransaction>(
        pool->server().identity, [&] { return std::make_shared<ServerTransaction>(pool, run); });
    transaction->repeats_ = transaction->repeats_ || run.onStream;
    return transaction;
}

ServerTransaction::~ServerTransaction() {
    session_.reset();
    for (const std::string& sql : afterRollback_)
        defineIfPossible(sql);
}

void ServerTransaction::use(const std::function<void(Session&)>& step) {
    const std::lock_guard lock(mutex_);
    if (!session_)
        begin();
    session_->use(step);
}

void ServerTransaction::begin() {
    if (SessionPtr session = std::move(resting_); session && session->watch(&run_)) {
        try {
            session->use(std::mem_fn(&Session::begin));
            session_ = std::move(session);
            return;
        } catch (const SqlError& error) {
            // A server may close a session while the stream is quiet.
            if (error.kind != SqlError::Kind::Lost)
                throw;
        }
    }
    session_ = pool_->take(Access::Write, &run_, &Session::begin);
}

void ServerTransaction::createTable(Session& session, const std::string& quotedName,
                                    const std::string& definition) {
    const std::string sql = fmt::format("CREATE TABLE {} {}", quotedName, definition);
    if (session.dialect().undoesCreate) {
        session.execute({sql});
        return;
    }
    define(sql);
    afterRollback_.push_back("DROP TABLE " + quotedName);
}

void ServerTransaction::narrowAfterCommit(const Destination& created, const Dialect& dialect) {
    for (const SqlColumn& column : created.columns) {
        if (column.type == Type::Decimal && !repeats_)
            newDecimals_[created.table][column.name] = {dialect.quoted(column.name)};
    }
}

void ServerTransaction::noteScales(const Destination& destination, const Batch& cells,
                                   const RowErrors& refused) {
    const auto table = newDecimals_.find(destination.table);
    for (size_t column = 0; table != newDecimals_.end() && column < cells.columns.size(); ++column) {
        const auto found = table->second.find(destination.columns[column].name);
        for (size_t row = 0; found != table->second.end() && row < cells.rows; ++row) {
            if (!refused.has(row))
                found->second.scale =
                    std::max(found->second.scale, fractionSize(cells.columns[column]->texts()[row]));
        }
    }
}

void ServerTransaction::prepare() {
    if (!session_)
        return;
    use([](Session& session) {
        // Elsewhere no constraint is deferred, and a statement just shows that the connection is alive.
        if (session.dialect().family == Dialect::Family::Postgres)
            session.execute({"SET CONSTRAINTS ALL IMMEDIATE"});
        else if (session.dialect().family == Dialect::Family::Mysql)
            session.execute({"SELECT 1"});
    });
}

void ServerTransaction::commit() {
    if (!session_)
        return;
    session_->watch(nullptr);
    try {
        use(&Session::commit);
    } catch (const SqlError& error) {
        if (error.kind != SqlError::Kind::Lost && error.kind != SqlError::Kind::Unanswered)
            throw;
        afterRollback_.clear();
        throw UnknownOutcome(
            "{} did not answer the commit ({}), so all of the rows or none were written. Look "
            "at its tables before you run the flow again.",
            target(), error.reason);
    }
    afterRollback_.clear();
    if (repeats_)
        resting_ = std::move(session_);
    session_.reset();
    for (const auto& [table, columns] : newDecimals_) {
        constexpr size_t widestScale = 30;
        std::vector<std::string> changes;
        for (const auto& [name, column] : columns)
            changes.push_back(fmt::format("MODIFY {} DECIMAL(65,{})", column.quotedName,
                                          std::min(column.scale, widestScale)));
        defineIfPossible(fmt::format("ALTER TABLE {} {}", table, fmt::join(changes, ", ")));
    }
}

void ServerTransaction::define(const std::string& sql) {
    pool_->take(Access::Write, nullptr, [&](Session& session) { session.execute({sql}); });
}

void ServerTransaction::defineIfPossible(const std::string& sql) {
    try {
        define(sql);
    } catch (const SqlError&) {
        // The run's outcome is settled, and no value depends on the statement.
    }
}

}
