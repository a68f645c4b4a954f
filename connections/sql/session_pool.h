#pragma once

#include "connections/sql/session.h"
#include "runtime/run/run_context.h"
#include "runtime/values/json.h"

#include <condition_variable>
#include <thread>
#include <utility>

namespace rowflow {

/// What a back end gives to become a connection.
struct Server {
    /// For messages, such as "PostgreSQL at db:5432/crm".
    std::string title;
    /// As `Connection::resource`.
    std::string resource;
    /// Connections with the same identity share a run's transaction. It is never shown.
    std::string identity;
    /// It may outlive the connection, so it holds copies.
    std::function<std::unique_ptr<Session>(Access)> connect;
    /// As in Account.
    std::string variables;
};

/// A session that is interrupted when the run that it works for stops.
class WatchedSession {
public:
    explicit WatchedSession(std::unique_ptr<Session> session);

    /// Null ends the watch. Gives whether the session is still fit for use.
    bool watch(const RunContext* run);
    /// As `Session::interrupt`.
    void interrupt();

    /// Runs `step(Session&)`. Throws Stopped in place of the failure that an interruption causes.
    template <class Step>
    auto use(Step&& step) {
        try {
            return step(*session_);
        } catch (const SqlError&) {
            if (run_)
                run_->throwIfStopping();
            throw;
        }
    }

private:
    std::unique_ptr<Session> session_;
    std::mutex mutex_;
    const RunContext* run_ = nullptr;
    bool isInterrupted_ = false;
    std::jthread watcher_;
};

using SessionPtr = std::unique_ptr<WatchedSession>;

/// The sessions of one connection. Any thread may use it. `run` is null outside a run.
class SessionPool {
public:
    /// Runs a step on the session of an open transaction. Gives false, and does not, if that has ended.
    using Lender = std::function<bool(const std::function<void(Session&)>&)>;

    SessionPool(Server server, const Json& settings);
    /// One whose `read` goes to the lender for as long as that will have it, and then to `pool`.
    SessionPool(std::shared_ptr<SessionPool> pool, Lender lender);

    bool borrows() const { return lender_ != nullptr; }

    const Server& server() const { return server_; }

    /// A session on which `firstStep` has succeeded, which is tried again if the connection is lost.
    SessionPtr take(Access access, const RunContext* run, const std::function<void(Session&)>& firstStep);
    /// For a reading session with no statement under way.
    void giveBack(SessionPtr session);

    /// Runs `step`, which only reads and can be repeated, once one of `maxConnections` is free.
    void read(const RunContext* run, const std::function<void(Session&)>& step);

private:
    SessionPtr open(Access access, const RunContext* run);

    const Server server_;
    const int64_t retries_ = 0;
    const std::shared_ptr<SessionPool> fallback_;
    const Lender lender_;
    std::mutex mutex_;
    std::condition_variable turnEnded_;
    int64_t freeTurns_ = 0;
    std::vector<SessionPtr> idle_;
    std::atomic<bool> hasConnected_ = false;
};

}
