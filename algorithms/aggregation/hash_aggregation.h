#pragma once

#include "algorithms/aggregation/spilled_groups.h"

namespace rowflow {

/// Groups any number of rows on all workers. Each worker keeps partial aggregates of its own, which go to a
/// file when the budget runs out. At the end they are merged, each partition of the hashes by one worker.
class HashAggregation {
public:
    /// Adds the rows to the states of their groups, and gives what those have taken from the heap.
    using Accumulate = std::function<size_t(Accumulator::Groups groups)>;

    HashAggregation(GroupLayout layout, const RunContext& run);
    ~HashAggregation();

    const GroupLayout& layout() const { return *layout_; }

    /// Each worker adds its rows in ascending order. `cells` are those that a group keeps of its first row.
    void add(size_t worker, const Keys& keys, std::span<const ColumnPtr> cells, RowPositions positions,
             const Accumulate& accumulate = {});
    /// After the last row.
    void merge();

    /// The least pair of spellings that meet in one group.
    const std::optional<SpellingClash>& clash() const { return clash_; }
    uint64_t groups() const { return groups_; }
    bool hasSpilled() const { return spilled_ != nullptr; }

    /// The next groups in the order of their first rows, as `GroupLayout::results` gives them, until it gives
    /// no task. One thread at a time calls it; the tasks may run in parallel.
    std::function<Batch()> next();
    /// Gives all that is left of those to `visit`, on all workers. Each gets its own in order.
    void forEachBatch(const std::function<void(size_t worker, const Batch& groups)>& visit);

private:
    struct Worker {
        std::shared_ptr<PartialGroups> groups;
        size_t bytes = 0;
    };

    void spill(Worker& worker);
    void mergeInMemory();
    void mergePartition(size_t partition, size_t expected);

    std::shared_ptr<const GroupLayout> layout_;
    const RunContext& run_;
    MemoryShare share_;
    std::vector<Worker> workers_;
    std::mutex mutex_;
    std::unique_ptr<SpilledGroups> spilled_;
    std::optional<SpellingClash> clash_;
    uint64_t groups_ = 0;

    /// Those of all workers, in order.
    std::vector<GroupMemory::Block> blocks_;
    size_t nextBlock_ = 0;
    uint64_t nextNumber_ = 0;
};

}
