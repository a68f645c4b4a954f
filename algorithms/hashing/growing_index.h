#pragma once

#include "runtime/columns/hash_index.h"

#include <memory>
#include <vector>

namespace rowflow {

/// A HashIndex that grows, and that lists its entries with their hashes.
class GrowingIndex {
public:
    const HashIndex& index() const { return index_; }
    const std::vector<uint64_t>& hashes() const { return hashes_; }
    const std::vector<char*>& entries() const { return entries_; }
    size_t size() const { return entries_.size(); }
    size_t bytes() const {
        return index_.size * sizeof(HashSlot) + entries_.capacity() * (sizeof(char*) + sizeof(uint64_t));
    }

    /// Before a probe that may add this many.
    void reserve(size_t more);

    void add(HashSlot& slot, char* entry, uint64_t hash) {
        slot.set(entry, indexBitsOf(hash));
        hashes_.push_back(hash);
        entries_.push_back(entry);
    }

    /// Keeps its memory.
    void clear();

private:
    HashIndex index_;
    std::shared_ptr<char[]> memory_;
    std::vector<uint64_t> hashes_;
    std::vector<char*> entries_;
};

}
