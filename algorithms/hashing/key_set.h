#pragma once

#include "algorithms/hashing/growing_index.h"
#include "algorithms/matching/key_matcher.h"
#include "algorithms/memory/arena.h"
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
        /// The rows that have no number.
        RowList leftOut;
    };

    explicit KeySet(MemoryBudget& budget) : budget_(budget), share_(budget), arena_(budget.size()) {}

    Numbers add(const Keys& keys);
    /// Closes the set for good if it outgrows its share, together with the bytes that its user keeps for it.
    void weigh(size_t bytesBeside);
    bool isClosed() const { return closed_; }
    size_t size() const { return index_.size(); }

private:
    struct Finder;

    char* store(std::string_view key);

    MemoryBudget& budget_;
    MemoryShare share_;
    bool closed_ = false;
    GrowingIndex index_;

    Arena arena_;
    /// Entries: a number, a length and a key.
    std::vector<std::shared_ptr<char[]>> chunks_;
    std::span<char> room_;
    size_t chunkBytes_ = 0;
};

}
