#pragma once

#include "algorithms/matching/key_matcher.h"
#include "runtime/run/memory_budget.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace rowflow {

/// Counts the rows of each distinct key, from any thread and in any order. The numbers that the keys get
/// depend on that order. It keeps all keys, even past the memory limit.
class KeyTally {
public:
    struct Entry {
        /// Followed by `textPadding`.
        std::string_view key;
        uint64_t rows;
        /// Of its first row.
        uint64_t position;
    };

    explicit KeyTally(MemoryBudget& budget) : share_(budget) {}

    /// `position` is that of the first row. Gives an Int column with a ticket for each key that is not NULL.
    ColumnPtr add(const Keys& keys, uint64_t position);
    /// So far.
    size_t size() const { return size_; }

    /// Once all are added.
    std::vector<Entry> takeEntries();
    /// After that: the place among those entries.
    uint32_t numberOf(int64_t ticket) const {
        return static_cast<uint32_t>(shards_[ticket % shardCount].firstNumber + ticket / shardCount);
    }

private:
    static constexpr int64_t shardCount = 64;

    struct Shard {
        std::mutex mutex;
        boost::unordered_flat_map<std::string_view, uint32_t, decltype(&hashKey)> places{0, &hashKey};
        std::vector<Entry> entries;
        std::shared_ptr<Column> texts = makeColumn({Type::Bytes}, 0);
        int64_t firstNumber = 0;
    };

    std::array<Shard, shardCount> shards_;
    std::atomic<size_t> size_ = 0;
    MemoryShare share_;
};

}
