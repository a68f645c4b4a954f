#include "algorithms/hashing/growing_index.h"

#include "runtime/os/large_memory.h"

#include <algorithm>
#include <bit>

namespace rowflow {

void GrowingIndex::reserve(size_t more) {
    if (HashIndex::slotsFor(size() + more) <= index_.size)
        return;
    const size_t slots = std::bit_ceil(HashIndex::slotsFor(size() + more));
    memory_.reset();
    memory_ = allocateLarge(slots * sizeof(HashSlot));
    index_ = {reinterpret_cast<HashSlot*>(memory_.get()), slots};
    constexpr size_t ahead = 16;
    for (size_t entry = 0; entry < size(); ++entry) {
        __builtin_prefetch(index_.home(indexBitsOf(hashes_[std::min(entry + ahead, size() - 1)])), 1);
        const uint32_t hash = indexBitsOf(hashes_[entry]);
        index_.find(index_.home(hash), hash, [](char*) { return false; })->set(entries_[entry], hash);
    }
}

void GrowingIndex::clear() {
    std::fill_n(index_.firstSlot, index_.size, HashSlot());
    hashes_.clear();
    entries_.clear();
}

}
