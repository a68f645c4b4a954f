#include "algorithms/aggregation/group_memory.h"

#include "runtime/os/large_memory.h"

#include <algorithm>
#include <bit>

namespace rowflow {

GroupMemory::~GroupMemory() {
    std::vector<char*> groups;
    for (size_t block = 0; heapBytes > 0 && block < blocks_.size(); ++block) {
        groups.clear();
        list(blocks_[block], groups, true);
        layout_.destroy(groups);
    }
}

void GroupMemory::grow(size_t size) {
    size =
        std::max(size, std::bit_floor(std::clamp<size_t>(allocated_ / 2, 4 << 10, 16 << 20)) - textPadding);
    next_ = chunks_.emplace_back(allocateLarge(size)).get();
    end_ = next_ + size;
    allocated_ += size;
    endBlock();
}

void GroupMemory::list(const Block& block, std::vector<char*>& groups, bool withMerged) const {
    char* group = block.first;
    for (uint32_t index = 0; index < block.groups; ++index, group += layout_.sizeOf(group)) {
        __builtin_prefetch(group + 2048);
        if (withMerged || headerOf(group).position != GroupHeader::merged)
            groups.push_back(group);
    }
}

}
