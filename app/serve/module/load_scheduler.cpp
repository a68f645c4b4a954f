#include "app/serve/module/load_scheduler.h"

#include <algorithm>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

/// A load that takes longer than `usualLoad` may be waiting for a lock or a reply, and lets others of its
/// source by.
constexpr auto usualLoad = 1s;
constexpr ptrdiff_t usualLoadsAtOnce = 8;

}

LoadScheduler::LoadScheduler() : dispatcher_([this](const std::stop_token& stop) { dispatch(stop); }) {}

void LoadScheduler::schedule(const std::string& source, std::chrono::milliseconds delay,
                             std::function<void()> load) {
    const std::lock_guard lock(mutex_);
    if (isStopped_)
        return;
    sources_[source].due.emplace(Clock::now() + delay, std::move(load));
    hasNews_ = true;
    changed_.notify_all();
}

void LoadScheduler::dispatch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
        Clock::time_point next = Clock::now() + 1h;
        for (auto& [name, source] : sources_)
            next = std::min(next, advance(source));
        hasNews_ = false;
        changed_.wait_until(lock, stop, next, [this] { return hasNews_; });
    }
    isStopped_ = true;
}

LoadScheduler::Clock::time_point LoadScheduler::advance(Source& source) {
    source.running.remove_if([](const Running& load) { return load.isDone; });
    while (!source.due.empty() && source.running.size() < mostLoadsOfSource) {
        const Clock::time_point now = Clock::now();
        const auto first = source.due.begin();
        if (first->first > now)
            return first->first;
        const auto recent = std::ranges::find_if(
            source.running, [&](const Running& load) { return load.since + usualLoad > now; });
        if (std::distance(recent, source.running.end()) >= usualLoadsAtOnce)
            return recent->since + usualLoad;
        Running& running = source.running.emplace_back(Running{now});
        try {
            running.thread = std::jthread([this, &running, load = first->second] {
                load();
                const std::lock_guard lock(mutex_);
                running.isDone = hasNews_ = true;
                changed_.notify_all();
            });
        } catch (const std::system_error&) {
            // There is no thread to be had just now.
            source.running.pop_back();
            return now + usualLoad;
        }
        source.due.erase(first);
    }
    return Clock::time_point::max();
}

}
