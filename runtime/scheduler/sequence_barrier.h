#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace rowflow {

/// Lets the morsels of a run past one node in the order of their numbers. Every morsel must pass.
class SequenceBarrier {
public:
    explicit SequenceBarrier(uint64_t firstMorsel) : next_(firstMorsel) {}

    void await(uint64_t morsel) {
        std::unique_lock lock(mutex_);
        moved_.wait(lock, [&] { return next_ == morsel; });
    }

    void pass() {
        const std::lock_guard lock(mutex_);
        ++next_;
        moved_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable moved_;
    uint64_t next_;
};

}
