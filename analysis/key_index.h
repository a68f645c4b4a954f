#pragma once

#include "algorithms/hashing/growing_index.h"
#include "algorithms/matching/key_matcher.h"

#include <deque>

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
    explicit KeyIndex(size_t expectedKeys = 0) { index_.reserve(expectedKeys); }
    KeyIndex(KeyIndex&&) = default;
    KeyIndex& operator=(KeyIndex&&) = default;

    /// The number of each key, or `noRow` for a NULL.
    RowList add(std::span<const KeyPrint> keys);
    /// The same, with `noRow` for a key that was never added. From any thread.
    RowList find(std::span<const KeyPrint> keys) const;

    size_t size() const { return entries_.size(); }

private:
    struct Entry {
        uint64_t hash;
        uint32_t check;
        uint32_t number;
    };

    /// Gives what `visit` does for the slot of each key that is not NULL.
    template <class Visit>
    RowList probe(std::span<const KeyPrint> keys, Visit visit) const;

    GrowingIndex index_;
    std::deque<Entry> entries_;
};

}
