#include "runtime/scheduler/pipeline.h"

#include "runtime/run/run_context.h"
#include "runtime/scheduler/thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <utility>

namespace rowflow {
namespace {

class Pipeline {
public:
    Pipeline(unsigned threads, size_t lanes, Piece first, const std::function<Piece()>& next)
        : first_(std::move(first)), next_(next), lanes_(lanes), mostUnderWay_(mostPiecesUnderWay(threads)) {}

    void work(unsigned worker) {
        Lock lock(mutex_);
        for (;;) {
            if (Slot* slot = runnable()) {
                runStep(*slot, lock);
            } else if (!hasEnded_ && !isTaking_ && slots_.size() < mostUnderWay_) {
                runPiece(worker, lock);
            } else if (hasEnded_) {
                // Whoever still has a piece runs the steps that it frees.
                return unlockAndWake(lock);
            } else if (hasMoved_) {
                unlockAndWake(lock);
                lock.lock();
            } else {
                moved_.wait(lock);
            }
        }
    }

    void rethrow() const {
        if (error_)
            std::rethrow_exception(error_);
    }

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Slot {
        uint64_t number;
        bool isBusy = true;
        std::vector<LaneStep> steps;
        size_t nextStep = 0;
        /// It has left all the lanes below this, and so have all earlier pieces.
        size_t lanesLeft = 0;

        bool isDone() const { return !isBusy && nextStep == steps.size(); }
    };

    /// In that order, or the workers would wake only to queue for the lock, which then lets them go one by
    /// one.
    void unlockAndWake(Lock& lock) {
        const bool wakes = std::exchange(hasMoved_, false);
        lock.unlock();
        if (wakes)
            moved_.notify_all();
    }

    /// Also moves each piece past the lanes in which it has nothing to do.
    Slot* runnable() {
        while (!slots_.empty() && slots_.front().isDone() && slots_.front().number < failedAt_) {
            slots_.pop_front();
            hasMoved_ = true;
        }
        size_t open = lanes_;
        for (Slot& slot : slots_) {
            if (slot.number >= failedAt_ || open == 0)
                break;
            if (!slot.isBusy) {
                const size_t lane = slot.isDone() ? lanes_ : slot.steps[slot.nextStep].lane;
                slot.lanesLeft = std::min(lane, open);
                if (lane < open)
                    return &slot;
            }
            open = slot.lanesLeft;
        }
        return nullptr;
    }

    void runStep(Slot& slot, Lock& lock) {
        slot.isBusy = true;
        // The lane that it has left may hold a step for a worker that waits.
        hasMoved_ = hasMoved_ || slot.nextStep > 0;
        unlockAndWake(lock);
        std::exception_ptr error;
        bool wasStopped = false;
        try {
            std::exchange(slot.steps[slot.nextStep].run, nullptr)();
        } catch (const Stopped&) {
            error = std::current_exception();
            wasStopped = true;
        } catch (...) {
            error = std::current_exception();
        }
        lock.lock();
        ++slot.nextStep;
        slot.isBusy = false;
        if (error && slot.number < failedAt_) {
            // It may be the later piece's failure that has stopped this one.
            error_ = wasStopped && error_ ? error_ : error;
            failedAt_ = slot.number;
            hasEnded_ = hasMoved_ = true;
        }
    }

    void runPiece(unsigned worker, Lock& lock) {
        Slot& slot = slots_.emplace_back(Slot{taken_++});
        isTaking_ = true;
        unlockAndWake(lock);
        std::vector<LaneStep> steps;
        const auto attempt = [&steps](const auto& step) {
            try {
                step();
            } catch (...) {
                steps = {{0, [error = std::current_exception()] { std::rethrow_exception(error); }}};
            }
        };
        Piece piece;
        attempt([&] { piece = first_ ? std::exchange(first_, nullptr) : next_(); });
        lock.lock();
        isTaking_ = false;
        hasEnded_ = hasEnded_ || !piece;
        hasMoved_ = true;
        unlockAndWake(lock);
        if (piece)
            attempt([&] { steps = std::exchange(piece, nullptr)(worker, [&] { waitForTurn(slot); }); });
        lock.lock();
        slot.steps = std::move(steps);
        slot.isBusy = false;
    }

    void waitForTurn(const Slot& slot) {
        std::unique_lock lock(mutex_);
        moved_.wait(lock, [&] { return failedAt_ < slot.number || &slots_.front() == &slot; });
        if (failedAt_ < slot.number)
            throw Stopped();
    }

    Piece first_;
    const std::function<Piece()>& next_;
    const size_t lanes_;
    const size_t mostUnderWay_;

    std::mutex mutex_;
    std::condition_variable moved_;
    /// The pieces under way, in order.
    std::deque<Slot> slots_;
    uint64_t taken_ = 0;
    bool isTaking_ = false;
    /// Those who wait have not yet been told.
    bool hasMoved_ = false;
    bool hasEnded_ = false;
    uint64_t failedAt_ = UINT64_MAX;
    std::exception_ptr error_;
};

}

void runPipeline(unsigned threads, size_t lanes, const std::function<Piece()>& next) {
    // Most nodes have no rows of their own, so workers start only once there is work.
    Piece first = next();
    if (!first)
        return;
    Pipeline pipeline(threads, lanes, std::move(first), next);
    runOnWorkers(threads, [&](unsigned worker) { pipeline.work(worker); });
    pipeline.rethrow();
}

}
