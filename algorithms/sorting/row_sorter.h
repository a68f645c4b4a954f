#pragma once

#include "algorithms/memory/arena.h"
#include "algorithms/sorting/radix_sort.h"
#include "algorithms/sorting/sorted_runs.h"

namespace rowflow {

/// Sorts any number of rows by their keys, stably: in memory within the run's budget, and past it through
/// sorted runs in a temporary file.
class RowSorter {
public:
    /// The rows of one batch, packed.
    struct Block {
        std::shared_ptr<char[]> memory;
        std::span<SortEntry> entries;
        std::shared_ptr<char[]> memoryOfEntries;
        size_t bytes = 0;
    };
    using Task = std::function<KeyedRows()>;

    explicit RowSorter(const RunContext& run)
        : run_(run), share_(run.memory), arena_(run.memory.size()), entryArena_(run.memory.size()),
          runs_(run) {}

    /// From any thread. No key may be the start of another.
    Block pack(const ColumnPtr& keys, std::vector<ColumnPtr> cells);
    /// In row order.
    void append(Block block);
    /// Forgets all but the first `count` rows, which must be in memory, and gives the key of the last of
    /// them.
    std::string keepFirst(size_t count);
    /// After the last row.
    void sort();

    /// The next rows, until it gives no task. One thread at a time calls it; the tasks may run in parallel.
    /// `firstRow` is set to the number of rows before them.
    Task next(uint64_t& firstRow);

    uint64_t rows() const { return rows_; }
    bool hasSpilled() const { return !runs_.empty(); }

private:
    Block blockOf(std::shared_ptr<char[]> memory, size_t rows, size_t bytes);
    void cut();
    void spill();
    void forgetStretches();

    const RunContext& run_;
    MemoryShare share_;
    Arena arena_;
    /// Apart, so that it is given back before the sort needs room for as many again.
    Arena entryArena_;
    SortedRuns runs_;
    uint64_t rows_ = 0;
    uint64_t rowsGiven_ = 0;

    std::vector<Block> blocks_;
    /// Holds the rows and entries of the stretches.
    std::shared_ptr<std::vector<std::shared_ptr<char[]>>> memory_;
    std::vector<Stretch> stretches_;
    size_t nextStretch_ = 0;
};

}
