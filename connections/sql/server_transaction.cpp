#include "connections/sql/server_transaction.h"

#include "connections/sql/table_names.h"
#include "runtime/plan/plan.h"

namespace rowflow {

std::shared_ptr<ServerTransaction> ServerTransaction::of(RunContext& run,
                                                         const std::shared_ptr<SessionPool>& pool,
                                                         const WriteRequest* request) {
    auto transaction = run.change<ServerTransaction>(
        pool->server().identity, [&] { return std::make_shared<ServerTransaction>(pool, run); });
    transaction->repeats_ = transaction->repeats_ || run.onStream;
    transaction->isRead_ = transaction->isRead_ || !request || request->merges() ||
                           !request->returning.empty() ||
                           (run.plan && (run.plan->stageEnd() || run.changesOfOuterFlows > 0));
    if (request)
        transaction->writers_.push_back({run.startingNode, *request});
    return transaction;
}

std::shared_ptr<SessionPool> ServerTransaction::borrow(const RunContext& run,
                                                       const std::shared_ptr<SessionPool>& pool) {
    const std::weak_ptr<ServerTransaction> found = run.findChange<ServerTransaction>(pool->server().identity);
    if (found.expired())
        return nullptr;
    return std::make_shared<SessionPool>(pool, [found](const std::function<void(Session&)>& step) {
        const std::shared_ptr<ServerTransaction> transaction = found.lock();
        if (!transaction)
            return false;
        const std::lock_guard lock(transaction->mutex_);
        if (transaction->session_)
            transaction->session_->use([&](Session& session) { session.readWithin([&] { step(session); }); });
        return transaction->session_ != nullptr;
    });
}

ServerTransaction::ServerTransaction(std::shared_ptr<SessionPool> pool, const RunContext& run)
    : pool_(std::move(pool)), run_(run), runSessions_(std::make_shared<RunSessions>()) {
    for (const RunContext::Pending& pending : run.pending) {
        if (const auto* other = dynamic_cast<const ServerTransaction*>(pending.change.get()))
            runSessions_ = other->runSessions_;
    }
    number_ = runSessions_->addTransaction();
}

ServerTransaction::~ServerTransaction() {
    session_.reset();
    for (const std::string& table : created_)
        dropIfEmpty(table);
}

void ServerTransaction::use(const std::function<void(Session&)>& step) {
    const std::lock_guard lock(mutex_);
    if (!session_)
        begin();
    runSessions_->use(number_, *pool_, *session_, step);
}

void ServerTransaction::begin() {
    const auto beginOn = [this](Session& session) {
        // A lock that is taken early must hold the gaps between rows too.
        if (const std::string& sql = session.dialect().writing.freshReadsSql;
            isRead_ && !beginsEarly_ && !sql.empty())
            session.execute({sql});
        session.begin();
        runSessions_->noteSession(number_, session, pool_->server(), beginsEarly_);
    };
    const std::optional<HeldZone> zone = std::exchange(heldZone_, std::nullopt);
    if (SessionPtr resting = std::move(resting_); resting && resting->watch(&run_)) {
        try {
            resting->use([&](Session& session) {
                if (zone)
                    session.execute(zone->restore);
                beginOn(session);
            });
            session_ = std::move(resting);
            return;
        } catch (const SqlError& error) {
            // A server may close a session while the stream is quiet.
            if (error.kind != SqlError::Kind::Lost)
                throw;
        }
    }
    session_ = pool_->take(Access::Write, &run_, beginOn);
}

void ServerTransaction::lockEarly(const WriteRequest& request) {
    beginsEarly_ = true;
    use([&](Session& session) {
        const WriteRules& rules = session.dialect().writing;
        // The locks of other servers may keep readers out too.
        const std::optional<TableName> table = rules.lockForReplace ? find(session, request) : std::nullopt;
        if (!table)
            return;
        session.lockForReplace(*table);
        if (rules.lockRowsSql.empty())
            return;
        // A user who may not read the table has no need of it.
        session.attempt(SqlError::Kind::BadStatement, [&] {
            session.execute({fmt::format(fmt::runtime(rules.lockRowsSql), session.quoted(*table))});
        });
    });
}

std::optional<TableName> ServerTransaction::find(Session& session, const WriteRequest& request) {
    std::optional<TableName> found;
    catalogue(session)([&](Session& reader) {
        found = TableNames(reader.tablesToFind(request.table)).find(request.schema, request.table);
    });
    return found;
}

Catalogue ServerTransaction::catalogue(Session& session) {
    if (session.dialect().undoesCreate)
        return [&session](const auto& step) { step(session); };
    return [this](const auto& step) { pool_->read(&run_, step); };
}

TableName ServerTransaction::findOrCreate(Session& session, const WriteRequest& request,
                                          const std::function<std::string()>& definition) {
    std::optional<TableNames> names;
    const auto find = [&] {
        catalogue(session)([&](Session& reader) { names.emplace(reader.tablesToFind(request.table)); });
        return names->find(request.schema, request.table);
    };
    if (!find()) {
        try {
            create(session, session.quoted(names->forNew(request.schema, request.table)), definition());
            if (const std::optional<TableName> table = find())
                newTables_.push_back(*table);
        } catch (const SqlError& error) {
            // Another run may have been quicker.
            if (error.kind == SqlError::Kind::Lost || run_.isStopping() || !find())
                throw;
        }
    }
    TableName table = names->require(request.schema, request.table, target());
    runSessions_->claim(number_, table, request.mode);
    return table;
}

void ServerTransaction::create(Session& session, const std::string& quotedName,
                               const std::string& definition) {
    const Statement statement{fmt::format("CREATE TABLE {} {}", quotedName, definition)};
    if (session.dialect().undoesCreate) {
        session.inSavepoint([&] { session.execute(statement); });
        return;
    }
    // On a session of its own, since it would commit the transaction. It is not interrupted, so that its
    // outcome is known.
    pool_->take(Access::Write, nullptr, [&](Session& own) { own.execute(statement); });
    created_.push_back(quotedName);
}

/// Others have been able to see the table, and their rows must stay.
void ServerTransaction::dropIfEmpty(const std::string& quotedName) {
    try {
        pool_->take(Access::Write, nullptr, [&](Session& session) {
            const WriteRules& rules = session.dialect().writing;
            if (rules.lockToDrop)
                rules.lockToDrop(session, quotedName);
            const std::string query = "SELECT COUNT(*) FROM " + quotedName + rules.rowLock;
            if (session.execute({query}).at(0).at(0) == "0")
                session.execute({"DROP TABLE " + quotedName});
        });
    } catch (const Error&) {
        // The table is in use or out of reach, and has none of this run's rows.
        return;
    }
}

void ServerTransaction::empty(Session& session, const TableName& table) {
    if (!emptier_) {
        std::vector<TableName> replaced;
        for (const Writer& writer : writers_) {
            std::optional<TableName> found;
            if (writer.request.mode == WriteMode::Replace && writers_.size() > 1)
                found = find(session, writer.request);
            if (found)
                replaced.push_back(*found);
        }
        emptier_.emplace(std::move(replaced));
    }
    emptier_->empty(session, catalogue(session), table);
}

SequenceFollower& ServerTransaction::followSequences(Session& session, const Destination& destination) {
    // This writer may leave it to the table to number its rows.
    for (SequenceFollower& earlier : sequences_) {
        if (earlier.table() == destination.table)
            earlier.catchUp(session);
    }
    return sequences_.emplace_back(destination);
}

int64_t ServerTransaction::holdTimeZone(Session& session) {
    const std::optional<ZoneRules>& zones = session.dialect().zones;
    if (!zones)
        return 0;
    if (!heldZone_)
        heldZone_ = zones->hold(session);
    return heldZone_->offset;
}

void ServerTransaction::releaseTimeZone(Session& session) {
    if (const std::optional<HeldZone> zone = std::exchange(heldZone_, std::nullopt))
        session.execute(zone->restore);
}

void ServerTransaction::catchUpSequences(Session& session) {
    for (SequenceFollower& follower : sequences_)
        follower.catchUp(session);
}

/// The writers of one table keep their order, and a table is written before those that refer to it, unless
/// both lose rows.
WriterOrder::NodePairs ServerTransaction::writerOrder() {
    NodePairs sameTable;
    NodePairs parentFirst;
    const std::span<const Writer> writers =
        std::span(writers_).subspan(std::exchange(orderedWriters_, writers_.size()));
    if (writers.size() < 2)
        return {};
    const auto deletes = [&](size_t node) {
        return std::ranges::find(writers, node, &Writer::node)->request.mode == WriteMode::Delete;
    };
    pool_->read(&run_, [&](Session& session) {
        std::vector<std::pair<size_t, TableName>> tables;
        for (const auto& [node, request] : writers) {
            const TableNames names(session.tablesToFind(request.table));
            tables.emplace_back(node, names.find(request.schema, request.table)
                                          .value_or(names.forNew(request.schema, request.table)));
        }
        for (const auto& [node, table] : tables) {
            const std::vector<ForeignKey> keys = session.foreignKeysTo(table);
            for (const auto& other : tables) {
                const auto isOther = [&](const TableName& name) { return isSameTable(name, other.second); };
                if (isOther(table))
                    sameTable.emplace_back(std::minmax(node, other.first));
                else if (std::ranges::any_of(keys, isOther, &ForeignKey::table))
                    parentFirst.push_back(deletes(node) && deletes(other.first)
                                              ? std::pair(other.first, node)
                                              : std::pair(node, other.first));
            }
        }
    });
    if (parentFirst.empty())
        return {};
    std::ranges::copy(parentFirst, std::back_inserter(sameTable));
    return sameTable;
}

void ServerTransaction::verify() {
    if (!session_)
        return;
    use([](Session& session) {
        if (const std::string& sql = session.dialect().writing.prepareSql; !sql.empty())
            session.execute({sql});
    });
}

void ServerTransaction::prepare() {
    if (!session_)
        return;
    verify();
    use([this](Session& session) { catchUpSequences(session); });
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
        created_.clear();
        throw UnknownOutcome(
            "{} did not answer the commit ({}), so all of the rows or none were written. Look "
            "at its tables before you run the flow again.",
            target(), error.reason);
    }
    created_.clear();
    // The lock for a replace may last as long as the session.
    if (repeats_ && !emptier_)
        resting_ = std::move(session_);
    emptier_.reset();
    session_.reset();
}

}
