#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <thread>

namespace rowflow {

/// Runs loads when they are due, each on a thread of its own. Only a few of one source run at once, so a
/// source that stalls holds up no other. Any thread may use it.
class LoadScheduler {
public:
    static constexpr size_t mostLoadsOfSource = 32;

    LoadScheduler();

    void schedule(const std::string& source, std::chrono::milliseconds delay, std::function<void()> load);

private:
    using Clock = std::chrono::steady_clock;

    struct Running {
        Clock::time_point since;
        bool isDone = false;
        std::jthread thread;
    };

    struct Source {
        std::multimap<Clock::time_point, std::function<void()>> due;
        std::list<Running> running;
    };

    void dispatch(const std::stop_token& stop);
    /// Starts what may start, and gives the time at which more may.
    Clock::time_point advance(Source& source);

    std::mutex mutex_;
    std::condition_variable_any changed_;
    bool hasNews_ = false;
    bool isStopped_ = false;
    std::map<std::string, Source> sources_;
    std::jthread dispatcher_;
};

}
