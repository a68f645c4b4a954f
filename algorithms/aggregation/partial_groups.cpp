#include "algorithms/aggregation/partial_groups.h"

#include "runtime/columns/row_codec.h"

#include <numeric>

namespace rowflow {

struct PartialGroups::Finder {
    PartialGroups& owner;
    const Keys& keys;
    std::span<const ColumnPtr> cells;
    RowPositions positions;
    char** found;

    const HashIndex table = owner.index_.index();
    const size_t keyOffset = owner.layout_.keyOffset();
    const uint64_t* hashes = keys.hashes.data();
    const std::string_view* texts = keys.bytes->texts();
    const std::string_view* spellings = keys.spellings ? keys.spellings->texts() : nullptr;
    /// Those of all rows, once one needs its own.
    PackedRows rests;

    uint32_t hash(size_t row) const { return indexBitsOf(hashes[row]); }
    const HashIndex& index(size_t) const { return table; }
    [[gnu::always_inline]] void prefetch(size_t, const char* group) const { prefetchGroup(group, keyOffset); }

    [[gnu::always_inline]] bool matches(size_t row, char* group) const {
        const GroupHeader& header = headerOf(group);
        return isSameKey(texts[row], {group + keyOffset, header.keySize}) &&
               ((header.restSize == 0 && !spellings) ||
                owner.layout_.isSpelled(group, spellings ? spellings[row] : std::string_view(), owner.clash));
    }

    void visit(size_t row, HashSlot& slot) { found[row] = slot ? slot.entry() : make(row, slot); }

    [[gnu::noinline]] char* make(size_t row, HashSlot& slot) {
        const std::string_view key = texts[row];
        const std::string_view rest = keys.areCells ? std::string_view() : restOf(row);
        const size_t size = owner.layout_.sizeFor(key.size() + rest.size());
        char* group = owner.memory.reserve(size);
        new (group) GroupHeader{positions[row], static_cast<uint32_t>(key.size()),
                                static_cast<uint32_t>(rest.size())};
        packed::copyText(packed::copyText(group + keyOffset, key), rest);
        owner.memory.keep(size);
        owner.index_.add(slot, group, hashes[row]);
        return group;
    }

    std::string_view restOf(size_t row) {
        if (!rests.bytes) {
            std::vector<ColumnPtr> columns{keys.spellings ? keys.spellings
                                                          : makeNullColumn({Type::Text}, keys.hashes.size())};
            columns.insert(columns.end(), cells.begin(), cells.end());
            rests = packRows(columns, keys.hashes.size());
        }
        return rests.row(row);
    }
};

std::vector<char*> PartialGroups::groupsOf(const Keys& keys, std::span<const ColumnPtr> cells,
                                           RowPositions positions) {
    constexpr size_t groupsInCache = 56 << 10;
    constexpr size_t groupsPerRepeat = 64;
    if (index_.size() >= groupsInCache && (rows_ - index_.size()) * groupsPerRepeat < index_.size())
        retireIndex();

    std::vector<char*> groups(keys.hashes.size());
    const size_t known = index_.size();
    rows_ += groups.size();
    index_.reserve(groups.size());
    memory.endBlock();
    probeAll(groups.size(), known < entriesInCache, Finder{*this, keys, cells, positions, groups.data()});
    for (const GroupLayout::State& state : layout_.states())
        state.accumulator->initialise(std::span(index_.entries()).subspan(known), state.offset);
    return groups;
}

void PartialGroups::retireIndex() {
    const size_t count = index_.size();
    const size_t size = (count * (sizeof(char*) + sizeof(uint32_t)) + sizeof(char*) - 1) & -sizeof(char*);
    const std::shared_ptr<char[]> room = listArena_.allocate(size);
    auto* groups = reinterpret_cast<char**>(room.get());
    auto* hashes = reinterpret_cast<uint32_t*>(groups + count);
    GroupList& list = lists_.emplace_back(GroupList{hashes, groups, {}, room});
    for (const uint64_t hash : index_.hashes())
        ++list.starts[hash % groupPartitions + 1];
    std::partial_sum(list.starts.begin(), list.starts.end(), list.starts.begin());
    auto ends = list.starts;
    for (size_t entry = 0; entry < count; ++entry) {
        const uint64_t hash = index_.hashes()[entry];
        const uint32_t at = ends[hash % groupPartitions]++;
        hashes[at] = indexBitsOf(hash);
        groups[at] = index_.entries()[entry];
    }
    listBytes_ += size + sizeof list;
    index_.clear();
    rows_ = 0;
}

}
