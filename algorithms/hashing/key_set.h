#pragma once

#include "algorithms/matching/key_matcher.h"
#include "runtime/run/memory_budget.h"

namespace rowflow {

/// Numbers distinct keys in the order in which they first appear, for as long as its memory lasts.
/// One thread at a time may use it.
class KeySet {
public:
    struct Numbers {
        /// For each row, the number of its key; `noRow` for a new key once the set is closed.
        RowList ofRows;
        /// The rows that brought the keys that were added.
        RowList firstRows;
        /// Where each of those keys is kept.
        std::vector<uint32_t> places;
        /// The rows that have no number.
        RowList leftOut;
    };

    explicit KeySet(MemoryBudget& budget) : budget_(budget), share_(budget) {}

    Numbers add(const Keys& keys);
    /// The keys at `places`, which ascend, as cells of a `type` that is stored as text. Nothing is copied.
    ColumnPtr keysAt(std::span<const uint32_t> places, const ColumnType& type) const;

    /// Closes the set for good if it outgrows its share, together with the bytes that its user keeps for it.
    void weigh(size_t bytesBeside);
    bool isClosed() const { return closed_; }
    size_t size() const { return size_; }

private:
    void reserve(size_t keys);
    uint32_t store(std::string_view key);
    const char* entryIn(uint64_t slot) const;

    MemoryBudget& budget_;
    MemoryShare share_;
    bool closed_ = false;
    uint32_t size_ = 0;

    /// Each has the top half of a key's hash, whose first bits are its home, over the place of its entry.
    std::shared_ptr<char[]> slots_;
    size_t slotCount_ = 0;

    /// Entries: a number, a length and a key.
    std::vector<std::shared_ptr<char[]>> chunks_;
    size_t chunkSize_ = 0;
    size_t chunkUsed_ = 0;
    size_t chunkBytes_ = 0;
};

}
