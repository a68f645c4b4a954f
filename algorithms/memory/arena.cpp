#include "algorithms/memory/arena.h"

#include "runtime/columns/column.h"

#include <algorithm>
#include <bit>

namespace rowflow {

Arena::Arena(uint64_t budget)
    : largestBlock_(std::bit_floor(std::clamp<uint64_t>(budget / 16, 4096, 16 << 20)) - textPadding) {}

std::shared_ptr<char[]> Arena::allocate(size_t size) {
    const std::lock_guard lock(mutex_);
    if (!block_ || size > blockSize_ - used_) {
        block_.reset();
        blockSize_ = std::max(size, std::min(*inUse_ / 2, largestBlock_));
        *inUse_ += blockSize_;
        const std::shared_ptr<char[]> memory = allocateLarge(blockSize_);
        block_ = {memory.get(), [memory, inUse = inUse_, size = blockSize_](char*) { *inUse -= size; }};
        used_ = 0;
    }
    used_ += size;
    return {block_, block_.get() + used_ - size};
}

void Arena::forget() {
    const std::lock_guard lock(mutex_);
    block_.reset();
}

}
