#include "connections/sql/run_sessions.h"

#include "connections/sql/table_names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr std::string_view sharingAdvice =
    "Have those sinks use one connection, or put them into separate flows.";

}

size_t RunSessions::addTransaction() {
    sessions_.emplace_back();
    return sessions_.size() - 1;
}

void RunSessions::noteSession(size_t transaction, Session& session, const Server& server, bool mayBeMore) {
    if (sessions_.size() == 1 && !mayBeMore)
        return;
    SessionId id = session.id().value_or(SessionId{.database = server.resource});
    const std::lock_guard lock(mutex_);
    sessions_[transaction] = std::move(id);
}

void RunSessions::claim(size_t transaction, const TableName& table, WriteMode mode) {
    const std::lock_guard lock(mutex_);
    const SessionId& own = sessions_[transaction];
    for (const Claim& other : claims_) {
        const SessionId& theirs = sessions_[other.transaction];
        if (theirs.server != own.server || theirs.database != own.database ||
            !isSameTable(other.table, table))
            continue;
        if (mode == other.mode && (mode == WriteMode::Replace || mode == WriteMode::Sync))
            throw RunError(
                "another sink of this run also replaces the rows of table {}. Join their rows with a Union.",
                inQuotes(table.name));
        // This server cannot be asked whom a session waits for.
        if (other.transaction != transaction && own.number.empty() &&
            (mode != WriteMode::Append || other.mode != WriteMode::Append))
            throw RunError("another connection of this run also writes table {}, and would be waited for. {}",
                           inQuotes(table.name), sharingAdvice);
    }
    claims_.push_back({transaction, table, mode});
}

void RunSessions::use(size_t transaction, SessionPool& pool, WatchedSession& session,
                      const std::function<void(Session&)>& step) {
    if (sessions_.size() == 1)
        return session.use(step);
    std::atomic<bool> isStuck = false;
    const std::jthread watcher([&](const std::stop_token& done) {
        std::mutex unshared;
        std::unique_lock lock(unshared);
        std::condition_variable_any pause;
        while (!isStuck && !pause.wait_for(lock, done, std::chrono::milliseconds(500),
                                           [&] { return done.stop_requested(); }))
            isStuck = waitsForAnother(transaction, pool);
        if (isStuck)
            session.interrupt();
    });
    try {
        session.use(step);
    } catch (const SqlError&) {
        if (!isStuck)
            throw;
        throw RunError(
            "{}: it waits for a lock that another connection of this run keeps until the run ends. {}",
            pool.server().title, sharingAdvice);
    }
}

bool RunSessions::waitsForAnother(size_t transaction, SessionPool& pool) {
    std::vector<std::string> others;
    SessionId own;
    {
        const std::lock_guard lock(mutex_);
        own = sessions_[transaction];
        for (const SessionId& other : sessions_) {
            if (other.server == own.server && other.number != own.number)
                others.push_back(other.number);
        }
    }
    if (others.empty() || own.number.empty())
        return false;
    std::vector<std::string> blockers;
    try {
        pool.read(nullptr, [&](Session& session) { blockers = session.blockersOf(own); });
    } catch (const Error&) {
        // MySQL tells only some users, and ends the wait by itself.
        return false;
    }
    return std::ranges::find_first_of(blockers, others) != blockers.end();
}

}
