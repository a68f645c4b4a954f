#pragma once

#include "algorithms/aggregation/group_memory.h"
#include "algorithms/hashing/growing_index.h"
#include "algorithms/matching/key_matcher.h"
#include "algorithms/memory/arena.h"

namespace rowflow {

inline constexpr size_t groupPartitions = 256;

/// Some groups with distinct keys, by the partition of their hashes.
struct GroupList {
    const uint32_t* hashes;
    char* const* groups;
    std::array<uint32_t, groupPartitions + 1> starts{};
    std::shared_ptr<char[]> memory;
};

/// The partial aggregates of one worker. Where keys hardly ever repeat it starts its index afresh now and
/// then, so that probing stays within the cache, and leaves any repeats to the merge.
class PartialGroups {
public:
    explicit PartialGroups(const GroupLayout& layout) : memory(layout), layout_(layout) {}

    /// The group of each row, which is made if need be. `cells` are those that a group keeps.
    std::vector<char*> groupsOf(const Keys& keys, std::span<const ColumnPtr> cells, RowPositions positions);

    /// Lists the groups that are only in the index so far.
    void retireIndex();
    const std::vector<GroupList>& lists() const { return lists_; }
    /// Whether no key has two groups.
    bool isDistinct() const { return lists_.empty(); }
    size_t bytes() const { return memory.bytes() + index_.bytes() + listBytes_; }

    GroupMemory memory;
    std::optional<SpellingClash> clash;

private:
    struct Finder;

    const GroupLayout& layout_;
    GrowingIndex index_;
    /// Since the index was started.
    uint64_t rows_ = 0;
    std::vector<GroupList> lists_;
    Arena listArena_;
    size_t listBytes_ = 0;
};

}
