#include "runtime/scheduler/in_order.h"

#include "runtime/run/run_context.h"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace rowflow {
namespace {

class OrderedRun {
public:
    OrderedRun(unsigned threads, const std::function<Work()>& next) : next_(next), window_(threads * 2 + 2) {}

    void work() {
        for (;;) {
            uint64_t number = 0;
            Completion completion;
            try {
                const Work piece = take(number);
                if (!piece)
                    return;
                completion = piece([this, number] { waitForTurn(number); });
            } catch (...) {
                completion = [error = std::current_exception()] { std::rethrow_exception(error); };
            }
            complete(number, std::move(completion));
        }
    }

    void rethrow() const {
        if (error_)
            std::rethrow_exception(error_);
    }

private:
    Work take(uint64_t& number) {
        const std::lock_guard taking(nextMutex_);
        {
            std::unique_lock lock(mutex_);
            advanced_.wait(lock,
                           [&] { return error_ || exhausted_ || taken_ < completed_ + window_.size(); });
            if (error_ || exhausted_)
                return {};
        }
        number = taken_++;
        exhausted_ = true; // stays so if next_ throws
        Work piece = next_();
        exhausted_ = !piece;
        return piece;
    }

    void waitForTurn(uint64_t number) {
        std::unique_lock lock(mutex_);
        advanced_.wait(lock, [&] { return error_ || completed_ == number; });
        if (error_)
            throw Stopped();
    }

    /// Whoever finishes the oldest piece completes it, and all that are ready behind it.
    void complete(uint64_t number, Completion completion) {
        std::unique_lock lock(mutex_);
        window_[number % window_.size()] = std::move(completion);
        if (number != completed_)
            return;
        while (!error_ && window_[completed_ % window_.size()]) {
            std::optional<Completion> oldest =
                std::exchange(window_[completed_ % window_.size()], std::nullopt);
            lock.unlock();
            std::exception_ptr error;
            try {
                if (oldest && *oldest)
                    (*oldest)();
            } catch (...) {
                error = std::current_exception();
            }
            oldest.reset();
            lock.lock();
            error_ = error;
            ++completed_;
            advanced_.notify_all();
        }
    }

    const std::function<Work()>& next_;
    std::mutex nextMutex_;
    uint64_t taken_ = 0;
    bool exhausted_ = false;

    std::mutex mutex_;
    std::condition_variable advanced_;
    std::vector<std::optional<Completion>> window_;
    uint64_t completed_ = 0;
    std::exception_ptr error_;
};

}

void runInOrder(unsigned threads, const std::function<Work()>& next) {
    // Most nodes have no rows of their own, so threads start only once there is work.
    Work first = next();
    if (!first)
        return;
    const std::function<Work()> firstThenRest = [&] {
        return first ? std::exchange(first, nullptr) : next();
    };
    OrderedRun run(threads, firstThenRest);
    {
        std::vector<std::jthread> others;
        for (unsigned i = 1; i < threads; ++i)
            others.emplace_back([&run] { run.work(); });
        run.work();
    }
    run.rethrow();
}

}
