#include "runtime/os/large_memory.h"

#include "runtime/columns/column.h"

#include <sys/mman.h>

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

}
