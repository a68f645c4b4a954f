#pragma once

#include "algorithms/similarity/workers.h"

#include <span>

namespace rowflow {

/// For each term, which is a well-mixed hash, the values that were posted under it. Immutable.
class InvertedIndex {
public:
    struct Posting {
        uint32_t term;
        uint32_t value;
        bool operator==(const Posting&) const = default;
    };
    /// Appends what one item posts. Called from many threads.
    using PostingsOf = std::function<void(uint32_t item, std::vector<Posting>& postings)>;

    InvertedIndex() = default;
    InvertedIndex(size_t items, const PostingsOf& postingsOf, const Workers& workers);

    /// In the order of the items. A value that comes twice in a row is there once.
    std::span<const uint32_t> find(uint32_t term) const {
        const Partition& partition = partitions_[partitionOf(term)];
        for (size_t slot = term & partition.mask;; slot = (slot + 1) & partition.mask) {
            const Slot& found = partition.hashTable[slot];
            if (found.size == 0 || found.term == term)
                return {found.size == 1 ? &found.begin : partition.values.data() + found.begin, found.size};
        }
    }

    void prefetch(uint32_t term) const {
        const Partition& partition = partitions_[partitionOf(term)];
        __builtin_prefetch(&partition.hashTable[term & partition.mask]);
    }

    size_t bytes() const;

private:
    struct Slot {
        uint32_t term;
        /// Most terms have one value, which is then here itself.
        uint32_t begin;
        uint32_t size;
    };

    struct Partition {
        std::vector<Slot> hashTable{Slot{}};
        size_t mask = 0;
        std::vector<uint32_t> values;

        void fill(std::vector<Posting> postings);
    };

    size_t partitionOf(uint32_t term) const { return (uint64_t{term} * partitions_.size()) >> 32; }

    std::vector<Partition> partitions_{Partition{}};
};

}
