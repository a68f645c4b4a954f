#include "connections/sql/session_pool.h"

#include "connections/sql/in_background.h"

#include <QScopeGuard>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

constexpr auto pollInterval = 50ms;

void throwIfStopping(const RunContext* run) {
    if (run)
        run->throwIfStopping();
}

/// The first retry is at once, since an idle connection has often just been closed.
void waitBeforeRetry(int64_t retry, const RunContext* run) {
    const auto pause = retry == 0 ? 0ms : 250ms * (1 << std::min<int64_t>(retry - 1, 4));
    for (auto waited = 0ms; waited < pause; waited += pollInterval) {
        throwIfStopping(run);
        std::this_thread::sleep_for(pollInterval);
    }
}

}

WatchedSession::WatchedSession(std::unique_ptr<Session> session)
    : session_(std::move(session)), watcher_([this](const std::stop_token& closing) {
          std::condition_variable_any pause;
          std::unique_lock lock(mutex_);
          while (!pause.wait_for(lock, closing, 2 * pollInterval, [&] { return closing.stop_requested(); })) {
              if (run_ && run_->isStopping() && !std::exchange(isInterrupted_, true))
                  session_->interrupt();
          }
      }) {}

bool WatchedSession::watch(const RunContext* run) {
    const std::lock_guard lock(mutex_);
    run_ = run;
    return !isInterrupted_;
}

void WatchedSession::interrupt() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(isInterrupted_, true))
        session_->interrupt();
}

SessionPool::SessionPool(Server server, const Json& settings)
    : server_(std::move(server)), retries_(settings["retries"].toInt()),
      freeTurns_(settings["maxConnections"].toInt()) {}

SessionPool::SessionPool(std::shared_ptr<SessionPool> pool, Lender lender)
    : server_(pool->server()), fallback_(std::move(pool)), lender_(std::move(lender)) {}

SessionPtr SessionPool::open(Access access, const RunContext* run) {
    if (const std::lock_guard lock(mutex_); access == Access::Read && !idle_.empty()) {
        SessionPtr session = std::move(idle_.back());
        idle_.pop_back();
        return session;
    }
    auto connecting = inBackground([connect = server_.connect, access] { return connect(access); });
    while (connecting.wait_for(pollInterval) != std::future_status::ready)
        throwIfStopping(run);
    auto session = std::make_unique<WatchedSession>(connecting.get());
    hasConnected_ = true;
    return session;
}

SessionPtr SessionPool::take(Access access, const RunContext* run,
                             const std::function<void(Session&)>& firstStep) {
    for (int64_t retry = 0;; ++retry) {
        try {
            SessionPtr session = open(access, run);
            session->watch(run);
            session->use(firstStep);
            return session;
        } catch (const SqlError& error) {
            // A server that has never answered is most likely a wrong setting, which waiting does not mend.
            if (error.kind != SqlError::Kind::Lost || retry >= retries_ || !hasConnected_)
                throw;
        }
        if (const std::lock_guard lock(mutex_); !idle_.empty())
            idle_.clear();
        waitBeforeRetry(retry, run);
    }
}

void SessionPool::giveBack(SessionPtr session) {
    if (!session->watch(nullptr))
        return;
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(session));
}

void SessionPool::read(const RunContext* run, const std::function<void(Session&)>& step) {
    if (lender_)
        return lender_(step) ? void() : fallback_->read(run, step);
    {
        std::unique_lock lock(mutex_);
        while (!turnEnded_.wait_for(lock, pollInterval, [this] { return freeTurns_ > 0; }))
            throwIfStopping(run);
        --freeTurns_;
    }
    const auto endTurn = qScopeGuard([this] {
        const std::lock_guard lock(mutex_);
        ++freeTurns_;
        turnEnded_.notify_one();
    });
    giveBack(take(Access::Read, run, step));
}

}
