#pragma once

#include "algorithms/hashing/first_spellings.h"
#include "nodes/shape/aggregate/aggregate_plan.h"
#include "runtime/run/spool.h"

namespace rowflow {

/// As many groups as fit in memory, in the order of their first rows. One thread at a time adds to it.
class GroupTable {
public:
    /// The rows have columns of `types`, beginning with the plan's cells. A group keeps the cells of its
    /// first row that are marked in `kept`.
    GroupTable(const AggregatePlan& plan, const std::vector<ColumnType>& types, const ColumnSet& kept,
               MemoryBudget& budget);

    /// Gives the rows of the groups that there is no room for.
    RowList add(const Batch& rows, const Keys& keys);
    /// The one group that an Aggregate without `groupBy` has even without rows.
    void addEmptyGroup();

    /// The least pair of spellings that meet in one group.
    const std::optional<SpellingClash>& clash() const { return clash_; }

    size_t groups() const { return firstGroups_.back(); }
    size_t blocks() const { return blocks_.size(); }
    /// From any thread, once all is added. The kept cells, the result of each call, and last a text that is
    /// NULL unless a result failed.
    Batch results(size_t block) const;

private:
    /// The groups that one batch brought.
    struct Block {
        /// Where the only kept cell is the key itself, so that it is not held twice.
        std::vector<uint32_t> keyPlaces;
        /// Otherwise its batch in `firstCells_`.
        size_t spooled = 0;
    };

    bool cellsAreKeys(const Batch& rows, const Keys& keys, const RowList& firstRows) const;
    Block spool(const Batch& firstRows);
    void addGroups(Block block, size_t count);

    const AggregatePlan& plan_;
    std::vector<size_t> kept_;
    KeySet keys_;
    FirstSpellings spellings_;
    std::optional<SpellingClash> clash_;
    std::vector<std::unique_ptr<Accumulator>> accumulators_;
    Spool firstCells_;
    ColumnType firstType_;
    std::vector<Block> blocks_;
    /// The number of the first group of each block, and last the number of groups.
    std::vector<size_t> firstGroups_{0};
};

}
