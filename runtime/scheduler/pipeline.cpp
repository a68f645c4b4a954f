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
        std::unique_lock lock(mutex_);
        for (;;) {
            if (Slot* slot = runnable()) {
                runStep(*slot, lock);
            } else if (hasEnded_) {
                return; // Whoever still has a piece runs the steps that it frees.
            } else if (slots_.size() < mostUnderWay_) {
                runPiece(worker, lock);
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
    struct Slot {
        uint64_t number;
        bool isBusy = true;
        std::vector<LaneStep> steps;
        size_t nextStep = 0;
        /// It has left all the lanes below this, and so have all earlier pieces.
        size_t lanesLeft = 0;

        bool isDone() const { return !isBusy && nextStep == steps.size(); }
    };

    /// Also moves each piece past the lanes in which it has nothing to do.
    Slot* runnable() {
        while (!slots_.empty() && slots_.front().isDone() && slots_.front().number < failedAt_) {
            slots_.pop_front();
            moved_.notify_all();
        }
        size_t open = lanes_;
        for (Slot& slot : slots_) {
            if (slot.number >= failedAt_ || open == 0)
                break;
            if (!slot.isBusy) {
                const size_t lane = slot.isDone() ? lanes_ : std::min(slot.steps[slot.nextStep].lane, lanes_);
                slot.lanesLeft = std::min(lane, open);
                if (!slot.isDone() && (lane < open || open == lanes_))
                    return &slot;
            }
            open = slot.lanesLeft;
        }
        return nullptr;
    }

    void runStep(Slot& slot, std::unique_lock<std::mutex>& lock) {
        slot.isBusy = true;
        // The lane that it has left may hold a step for a worker that waits.
        moved_.notify_all();
        lock.unlock();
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
            hasEnded_ = true;
            moved_.notify_all();
        }
    }

    void runPiece(unsigned worker, std::unique_lock<std::mutex>& lock) {
        lock.unlock();
        std::unique_lock taking(nextMutex_);
        lock.lock();
        if (hasEnded_ || slots_.size() >= mostUnderWay_)
            return;
        Slot& slot = slots_.emplace_back(Slot{taken_++});
        lock.unlock();
        const auto end = [this] {
            const std::lock_guard ending(mutex_);
            hasEnded_ = true;
            moved_.notify_all();
        };
        std::vector<LaneStep> steps;
        try {
            if (const Piece piece = first_ ? std::exchange(first_, nullptr) : next_()) {
                taking.unlock();
                steps = piece(worker, [&] { waitForTurn(slot); });
            } else {
                end();
            }
        } catch (...) {
            end();
            steps = {{0, [error = std::current_exception()] { std::rethrow_exception(error); }}};
        }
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

    std::mutex nextMutex_;
    Piece first_;
    const std::function<Piece()>& next_;
    const size_t lanes_;
    const size_t mostUnderWay_;

    std::mutex mutex_;
    std::condition_variable moved_;
    /// The pieces under way, in order.
    std::deque<Slot> slots_;
    uint64_t taken_ = 0;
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
