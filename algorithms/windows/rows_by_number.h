#pragma once

#include "algorithms/sorting/row_sorter.h"

#include <shared_mutex>

namespace rowflow {

/// Puts rows back in the order of their numbers: by a table of addresses while the budget lasts, and past it
/// by sorting them.
class RowsByNumber {
public:
    /// All numbers are below `end`. They may have gaps.
    RowsByNumber(std::vector<ColumnType> types, uint64_t end, const RunContext& run);

    /// From any thread, in any order.
    void add(const Column& numbers, std::span<const ColumnPtr> cells);
    /// After the last.
    void finish();

    /// The rows with the next `count` numbers, of which the first is `first`. One thread at a time calls it;
    /// the tasks may run in parallel.
    std::function<std::vector<ColumnPtr>()> take(uint64_t first, size_t count);
    bool hasSpilled() const { return sorter_ && sorter_->hasSpilled(); }

private:
    const char** addresses() const { return reinterpret_cast<const char**>(addresses_.get()); }
    void addToSorter(const Column& numbers, std::span<const ColumnPtr> cells);
    void startSorter();

    std::vector<ColumnType> types_;
    uint64_t end_;
    const RunContext& run_;
    MemoryShare share_;

    /// Whoever starts the sorter has it alone.
    std::shared_mutex switching_;
    std::mutex mutex_;
    std::shared_ptr<char[]> addresses_;
    Arena arena_;
    std::shared_ptr<std::vector<std::shared_ptr<char[]>>> memory_;

    std::unique_ptr<RowSorter> sorter_;
    KeyedRows sorted_;
    size_t nextSorted_ = 0;
};

}
