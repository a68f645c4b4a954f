#include "algorithms/hashing/key_set.h"

#include "algorithms/hashing/same_key.h"
#include "runtime/columns/row_codec.h"

#include <algorithm>

namespace rowflow {
namespace {

struct EntryHead {
    uint32_t number;
    uint32_t size;
};

EntryHead headOf(const char* entry) {
    EntryHead head{};
    std::memcpy(&head, entry, sizeof head);
    return head;
}

}

struct KeySet::Finder {
    KeySet& set;
    const uint64_t* hashes;
    const std::string_view* keys;
    Numbers& numbers;

    uint32_t hash(size_t row) const { return indexBitsOf(hashes[row]); }
    const HashIndex& index(size_t) const { return set.index_.index(); }
    [[gnu::always_inline]] static void prefetch(size_t, const char* entry) { __builtin_prefetch(entry); }
    bool matches(size_t row, const char* entry) const {
        return isSameKey(keys[row], {entry + sizeof(EntryHead), headOf(entry).size});
    }

    void visit(size_t row, HashSlot& slot) const {
        if (!slot)
            (set.closed_ ? numbers.leftOut : numbers.firstRows).push_back(static_cast<uint32_t>(row));
        if (!slot && !set.closed_)
            set.index_.add(slot, set.store(keys[row]), hashes[row]);
        numbers.ofRows[row] = slot ? headOf(slot.entry()).number : noRow;
    }
};

char* KeySet::store(std::string_view key) {
    const size_t size = sizeof(EntryHead) + key.size();
    if (size > room_.size()) {
        const size_t chunkSize = std::max(size, std::clamp<size_t>(chunkBytes_ / 8, 1 << 10, 256 << 10));
        room_ = {chunks_.emplace_back(arena_.allocate(chunkSize)).get(), chunkSize};
        chunkBytes_ += chunkSize;
    }
    const EntryHead head{static_cast<uint32_t>(index_.size()), static_cast<uint32_t>(key.size())};
    char* entry = room_.data();
    std::memcpy(entry, &head, sizeof head);
    packed::copyText(entry + sizeof head, key);
    room_ = room_.subspan(size);
    return entry;
}

KeySet::Numbers KeySet::add(const Keys& keys) {
    const size_t count = keys.hashes.size();
    index_.reserve(closed_ ? 0 : count);
    Numbers numbers{RowList(count)};
    probeAll(count, index_.size() < entriesInCache,
             Finder{*this, keys.hashes.data(), keys.bytes->texts(), numbers});
    return numbers;
}

void KeySet::weigh(size_t bytesBeside) {
    // The index counts twice for its next growth. Half the budget stays for sorting what is left out.
    const size_t bytes = chunkBytes_ + 2 * index_.bytes() + bytesBeside;
    const bool fits = share_.resize(bytes) && bytes < budget_.size() / 2;
    closed_ = closed_ || !fits || index_.size() > 1U << 30;
}

}
