#pragma once

#include "algorithms/matching/key_matcher.h"

namespace rowflow {

/// 96 bits of hash that stand for a key. Among a billion keys, two share one with a chance below 1e-11.
struct KeyPrint {
    uint64_t hash;
    uint32_t check;
    bool isNull;
};

std::vector<KeyPrint> printsOf(const Keys& keys);

/// Numbers distinct keys in the order in which they come, without keeping their bytes.
class KeyIndex {
public:
    explicit KeyIndex(size_t expectedKeys = 0) { resize(expectedKeys * 2 + 16); }

    /// The number of each key, or `noRow` for a NULL.
    RowList add(std::span<const KeyPrint> keys);
    /// The same, with `noRow` for a key that was never added. From any thread.
    RowList find(std::span<const KeyPrint> keys) const;

    size_t size() const { return size_; }

private:
    struct Slot {
        uint64_t hash;
        uint32_t check;
        /// One more than the key's number; 0 where the slot is empty.
        uint32_t entry;
    };

    Slot* home(uint64_t hash) const;
    /// The slot of the key, or else the empty one where it belongs.
    Slot* slotOf(uint64_t hash, uint32_t check) const;
    template <class Visit>
    RowList forEachSlot(std::span<const KeyPrint> keys, Visit visit) const;
    void resize(size_t room);

    std::shared_ptr<char[]> memory_;
    std::span<Slot> slots_;
    uint32_t size_ = 0;
};

}
