#pragma once

#include <memory>
#include <mutex>

namespace rowflow {

/// Zeroed memory, followed by `textPadding`. A large block is on huge pages where the system has them,
/// which makes filling it, and probing it at random, several times quicker.
std::shared_ptr<char[]> allocateLarge(size_t size);

/// Hands out pieces of ever larger blocks. A block is freed with the last of its pieces.
class Arena {
public:
    /// No block is more than a small part of `budget`, unless one piece needs it.
    explicit Arena(uint64_t budget = UINT64_MAX);

    /// From any thread. Zeroed, and followed by `textPadding` readable bytes.
    std::shared_ptr<char[]> allocate(size_t size);

private:
    size_t largestBlock_;
    std::mutex mutex_;
    std::shared_ptr<char[]> block_;
    size_t blockSize_ = 0;
    size_t used_ = 0;
    size_t allocated_ = 0;
};

}
