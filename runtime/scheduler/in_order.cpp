#include "runtime/scheduler/in_order.h"

#include "runtime/run/cancellation.h"
#include "runtime/scheduler/pipeline.h"
#include "runtime/scheduler/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace rowflow {

void runInOrder(unsigned threads, const std::function<Work()>& next) {
    const std::atomic<bool>& cancelled = CancellationScope::flag();
    runPipeline(threads, 1, [&]() -> Piece {
        if (cancelled)
            throw Stopped();
        Work work = next();
        if (!work)
            return {};
        return [work = std::move(work)](unsigned, const std::function<void()>& waitForTurn) {
            std::vector<LaneStep> steps;
            if (Completion completion = work(waitForTurn))
                steps.push_back({0, std::move(completion)});
            return steps;
        };
    });
}

void parallelFor(unsigned threads, size_t count, const std::function<void(size_t)>& work) {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    size_t failedAt = count;
    std::exception_ptr error;
    runOnWorkers(std::min<size_t>(threads, count), [&](unsigned) {
        for (size_t index = next++; index < count; index = next++) {
            try {
                work(index);
            } catch (...) {
                next = count;
                const std::lock_guard lock(mutex);
                if (index < failedAt)
                    error = std::current_exception();
                failedAt = std::min(failedAt, index);
            }
        }
    });
    if (error)
        std::rethrow_exception(error);
}

}
