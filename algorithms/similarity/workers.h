#pragma once

#include "runtime/run/run_context.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>

namespace rowflow {

/// Divides work on many names among the threads of a run. Each call may throw Stopped.
class Workers {
public:
    /// The stretches do not depend on the number of threads.
    static constexpr size_t stretchSize = 1024;
    static size_t stretchesOf(size_t count) { return (count + stretchSize - 1) / stretchSize; }

    Workers(const RunContext& run, unsigned threads) : run_(run), threads_(threads) {}

    void forEachTask(size_t count, const std::function<void(size_t)>& work) const {
        parallelFor(threads_, count, [&](size_t task) {
            run_.throwIfStopping();
            work(task);
        });
    }

    /// Calls `work(begin, end)`.
    template <class Work>
    void forEachStretch(size_t count, Work work) const {
        forEachTask(stretchesOf(count), [&](size_t stretch) {
            work(static_cast<uint32_t>(stretch * stretchSize),
                 static_cast<uint32_t>(std::min(count, (stretch + 1) * stretchSize)));
        });
    }

    template <class Work>
    void forEach(size_t count, Work work) const {
        forEachStretch(count, [&](uint32_t begin, uint32_t end) {
            for (uint32_t item = begin; item < end; ++item) {
                run_.throwIfStopping();
                work(item);
            }
        });
    }

    /// No two items may be equivalent.
    template <class Item, class Less = std::less<>>
    void sort(std::vector<Item>& items, Less less = {}) const {
        const auto at = [&](size_t place) {
            return items.begin() + static_cast<ptrdiff_t>(std::min(place, items.size()));
        };
        size_t width = std::max(stretchSize, items.size() / threads_ + 1);
        forEachTask((items.size() + width - 1) / width,
                    [&](size_t piece) { std::sort(at(piece * width), at((piece + 1) * width), less); });
        for (; width < items.size(); width *= 2) {
            forEachTask((items.size() + 2 * width - 1) / (2 * width), [&](size_t pair) {
                const size_t first = 2 * pair * width;
                std::inplace_merge(at(first), at(first + width), at(first + 2 * width), less);
            });
        }
    }

private:
    const RunContext& run_;
    unsigned threads_;
};

}
