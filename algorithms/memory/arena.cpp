#include "algorithms/memory/arena.h"

#include "runtime/columns/column.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace rowflow {

std::shared_ptr<char[]> allocateLarge(size_t size) {
    constexpr size_t hugePage = 2 << 20;
    size += textPadding;
    if (size < hugePage)
        return std::shared_ptr<char[]>(new char[size]());
    // One page more leaves room to start on the edge of one.
    size_t room = (size + hugePage - 1) / hugePage * hugePage + hugePage;
    void* const mapped = ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        throw std::bad_alloc();
    ::madvise(mapped, room, MADV_HUGEPAGE);
    const auto unmap = [mapped, room](char*) { ::munmap(mapped, room); };
    void* start = mapped;
    return {static_cast<char*>(std::align(hugePage, size, start, room)), unmap};
}

Arena::Arena(uint64_t budget)
    : largestBlock_(std::bit_floor(std::clamp<uint64_t>(budget / 16, 4096, 16 << 20)) - textPadding) {}

std::shared_ptr<char[]> Arena::allocate(size_t size) {
    const std::lock_guard lock(mutex_);
    if (!block_ || size > blockSize_ - used_) {
        blockSize_ = std::max(size, std::min(allocated_, largestBlock_));
        allocated_ += blockSize_;
        block_ = allocateLarge(blockSize_);
        used_ = 0;
    }
    used_ += size;
    return {block_, block_.get() + used_ - size};
}

}
