#pragma once

#include "algorithms/hashing/same_key.h"
#include "algorithms/matching/number_spellings.h"
#include "runtime/columns/hash_index.h"
#include "runtime/functions/aggregate.h"

namespace rowflow {

/// A partial aggregate: one group, as far as one worker has seen its rows. This header is followed by the
/// states, the key, and the rest.
struct GroupHeader {
    /// As a position: the group has been merged into another.
    static constexpr uint64_t merged = UINT64_MAX;

    /// That of its first row.
    uint64_t position;
    uint32_t keySize;
    /// The rest is the key's spellings and the first row's cells, packed. It is empty where the key is those
    /// cells.
    uint32_t restSize;
};

inline GroupHeader& headerOf(char* group) {
    return *std::launder(reinterpret_cast<GroupHeader*>(group));
}

/// Its first states and the start of its key. The group may be null.
[[gnu::always_inline]] inline void prefetchGroup(const char* group, size_t keyOffset) {
    prefetchEntry(group);
    prefetchAt(group, keyOffset + 15);
}

/// Where the parts of the groups of one aggregation are, and what is done with whole groups.
class GroupLayout {
public:
    struct State {
        std::shared_ptr<const Accumulator> accumulator;
        /// Goes before its errors.
        std::string errorContext;
        size_t offset = 0;
    };

    /// A group keeps cells of these types from its first row.
    GroupLayout(std::vector<ColumnType> cellTypes, std::vector<State> states);

    const std::vector<State>& states() const { return states_; }
    size_t keyOffset() const { return keyOffset_; }
    size_t sizeFor(size_t keyAndRest) const {
        return (keyOffset_ + keyAndRest + alignment_ - 1) & -alignment_;
    }
    size_t sizeOf(char* group) const { return sizeFor(headerOf(group).keySize + headerOf(group).restSize); }

    std::string_view keyOf(char* group) const { return {group + keyOffset_, headerOf(group).keySize}; }
    std::string_view spellingsOf(char* group) const;
    /// For a group with the same key. Notes the clash if it is spelled otherwise.
    bool isSpelled(char* group, std::string_view spellings, std::optional<SpellingClash>& clash) const;
    bool areSame(char* group, char* other, std::optional<SpellingClash>& clash) const;

    /// Merges the later of two into the earlier. `heapBytes` grows by what the states take.
    char* merge(char* group, char* other, size_t& heapBytes) const;
    void destroy(Accumulator::Groups groups) const;

    void save(char* group, std::string& bytes) const;
    /// The size of the group that is saved at the start of `bytes`.
    size_t sizeOfSaved(std::string_view bytes) const;
    /// Makes that group, and takes it from `bytes`. Gives what its states have taken from the heap.
    size_t load(char* group, std::string_view& bytes) const;

    /// The cells, the result of each state, a text that is NULL unless a result failed, and the position.
    Batch results(Accumulator::Groups groups, const std::shared_ptr<const void>& memory) const;
    const std::vector<ColumnType>& cellTypes() const { return cellTypes_; }

private:
    std::vector<ColumnPtr> cellsOf(Accumulator::Groups groups,
                                   const std::shared_ptr<const void>& memory) const;

    std::vector<ColumnType> cellTypes_;
    std::vector<State> states_;
    size_t keyOffset_ = sizeof(GroupHeader);
    size_t alignment_ = alignof(GroupHeader);
};

}
