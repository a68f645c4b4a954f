#pragma once

#include "connections/sql/session_pool.h"

namespace rowflow {

/// The writing sessions of one run. Each keeps its locks until all have written, so one that waits for
/// another would wait for ever, and no server can see that.
class RunSessions {
public:
    /// While the run's nodes start. Gives the number by which a transaction is known here.
    size_t addTransaction();

    /// When the transaction has begun on the session. With `mayBeMore`, not all nodes have started yet.
    void noteSession(size_t transaction, Session& session, const Server& server, bool mayBeMore);
    /// Throws RunError if another sink's claim on the table rules this one out.
    void claim(size_t transaction, const TableName& table, WriteMode mode);
    /// As `session.use(step)`, but throws RunError once that waits for another of the run's transactions.
    void use(size_t transaction, SessionPool& pool, WatchedSession& session,
             const std::function<void(Session&)>& step);

private:
    struct Claim {
        size_t transaction;
        TableName table;
        WriteMode mode;
    };

    bool waitsForAnother(size_t transaction, SessionPool& pool);

    std::mutex mutex_;
    std::vector<SessionId> sessions_;
    std::vector<Claim> claims_;
};

}
