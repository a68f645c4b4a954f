#pragma once

#include "algorithms/aggregation/hash_aggregation.h"
#include "algorithms/windows/window.h"
#include "runtime/run/operator.h"

namespace rowflow {

/// Keeps only the first few rows of each partition of a window, and gives them in the order in which they
/// came.
class TopRows {
public:
    /// One partition's rows cannot spill.
    static constexpr uint64_t mostOfPartition = 10'000;

    /// The rows have columns of these types.
    TopRows(const Window& window, uint64_t count, std::vector<ColumnType> types, const RunContext& run);

    /// Within `Operator::process`.
    void add(const Window::Input& input, const Batch& rows, const Output& output);
    /// After the last. Throws RunError if a partition is spelled in two ways.
    void finish();

    uint64_t rows() const { return sorter_.rows(); }
    bool hasSpilled() const { return hasSpilled_; }

    /// Rows that one node has numbered.
    struct Part {
        Batch rows;
        size_t origin;
    };
    /// As `Operator::next`, with the rows' own numbers.
    std::function<Part()> next();

private:
    const Window& window_;
    /// Those of the rows, after their numbers and origins.
    std::vector<ColumnType> types_;
    std::unique_ptr<HashAggregation> partitions_;
    RowSorter sorter_;
    bool hasSpilled_ = false;
    /// What the sorter gave last, with its numbers and origins, and how much of it is gone.
    KeyedRows sorted_;
    Batch places_;
    size_t taken_ = 0;
};

}
