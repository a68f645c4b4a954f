#pragma once

#include "runtime/os/large_memory.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace rowflow {

/// Hands out pieces of blocks that grow with the memory in use. A block is freed with the last of its pieces.
class Arena {
public:
    /// No block is more than a small part of `budget`, unless one piece needs it.
    explicit Arena(uint64_t budget = UINT64_MAX);

    /// From any thread. Zeroed, and followed by `textPadding` readable bytes.
    std::shared_ptr<char[]> allocate(size_t size);

    /// Lets the newest block go with its pieces too.
    void forget();

private:
    size_t largestBlock_;
    std::mutex mutex_;
    std::shared_ptr<char[]> block_;
    size_t blockSize_ = 0;
    size_t used_ = 0;
    /// The size of the blocks that are still in use.
    std::shared_ptr<std::atomic<size_t>> inUse_ = std::make_shared<std::atomic<size_t>>();
};

}
