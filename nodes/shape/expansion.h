#pragma once

// What the nodes share that make several rows of one.

#include "runtime/plan/bind_context.h"

#include <utility>

namespace rowflow {

/// The columns of such a node's output: some that repeat the input's, and some that the node makes.
class ExpandedColumns {
public:
    void repeat(const Schema& input, size_t column);
    void repeat(const Schema& input, size_t from, size_t to);
    /// `made` is its place among the columns that the node makes.
    void add(Field field, size_t made);

    const Schema& schema() const { return schema_; }

    /// The input's rows in the output's columns, with null for those that are made.
    Batch repeatedOf(const Batch& input) const;
    /// Puts those in.
    Batch completed(Batch rows, std::span<const ColumnPtr> made) const;

    /// For a row-wise node that reads the columns `used`.
    BoundNode bound(decltype(BoundNode::start) start, const std::vector<size_t>& used) const;

private:
    Schema schema_;
    Lineage lineage_;
    /// For each column that is made: its place in the output, and among those made.
    std::vector<std::pair<size_t, size_t>> made_;
};

/// Sends the rows that come of one batch, a batch at a time, however many one row gives. Each is a row of the
/// input and an item.
template <class Item>
class ExpandedRows {
public:
    /// Gives the columns that the node makes.
    using Make = std::function<std::vector<ColumnPtr>(const RowList& rows, std::span<const Item> items)>;

    ExpandedRows(const ExpandedColumns& columns, const Batch& input, const RunContext& run, Output& output,
                 Make make)
        : columns_(columns), repeated_(columns.repeatedOf(input)), run_(run), output_(output),
          make_(std::move(make)) {}

    void add(uint32_t row, const Item& item) {
        if (count_ == rows_.size()) [[unlikely]]
            makeRoom();
        rows_[count_] = row;
        items_[count_++] = item;
    }

    /// Sends what is left.
    void flush() {
        run_.throwIfStopping();
        rows_.resize(std::exchange(count_, 0));
        if (!rows_.empty())
            output_.send(0, columns_.completed(selectRows(repeated_, rows_),
                                               make_(rows_, std::span(items_).first(rows_.size()))));
    }

private:
    void makeRoom() {
        if (count_ == run_.tuning.batchRows)
            return flush();
        rows_.resize(std::min(std::max(count_, repeated_.rows) * 2, run_.tuning.batchRows));
        items_.resize(rows_.size());
    }

    const ExpandedColumns& columns_;
    Batch repeated_;
    const RunContext& run_;
    Output& output_;
    Make make_;
    RowList rows_;
    std::vector<Item> items_;
    size_t count_ = 0;
};

}
