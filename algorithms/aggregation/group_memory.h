#pragma once

#include "algorithms/aggregation/group_layout.h"

#include <utility>

namespace rowflow {

/// Holds groups side by side, in the order in which they are made. One thread at a time may use it.
class GroupMemory {
public:
    /// Groups that follow one another.
    struct Block {
        char* first;
        uint32_t groups = 0;
        uint64_t position = 0;
    };

    explicit GroupMemory(const GroupLayout& layout) : layout_(layout) {}
    GroupMemory(const GroupMemory&) = delete;
    ~GroupMemory();

    /// Room for a group, which is one of its own only after `keep`.
    char* reserve(size_t size) {
        if (size > static_cast<size_t>(end_ - next_)) [[unlikely]]
            grow(size);
        return next_;
    }

    void keep(size_t size) {
        if (std::exchange(startsBlock_, false)) [[unlikely]]
            blocks_.push_back({next_, 0, headerOf(next_).position});
        ++blocks_.back().groups;
        next_ += size;
    }

    /// The next group does not follow the last in the order of the rows.
    void endBlock() { startsBlock_ = true; }
    const std::vector<Block>& blocks() const { return blocks_; }
    /// Adds those of a block that have not been merged, or all.
    void list(const Block& block, std::vector<char*>& groups, bool withMerged = false) const;

    size_t bytes() const { return allocated_ + heapBytes + blocks_.capacity() * sizeof(Block); }

    /// What the states have taken.
    size_t heapBytes = 0;

private:
    void grow(size_t size);

    const GroupLayout& layout_;
    std::vector<std::shared_ptr<char[]>> chunks_;
    std::vector<Block> blocks_;
    char* next_ = nullptr;
    char* end_ = nullptr;
    size_t allocated_ = 0;
    bool startsBlock_ = true;
};

}
