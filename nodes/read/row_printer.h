#pragma once

#include "nodes/read/bookmark.h"
#include "runtime/columns/batch.h"

namespace rowflow {

/// The cells of a batch as text. A column is converted on first use.
class CellTexts {
public:
    /// The rows outlive this.
    explicit CellTexts(const Batch& rows) : rows_(rows), texts_(rows.columns.size()) {}

    std::optional<std::string_view> at(size_t column, size_t row);
    uint64_t hashAt(size_t column, size_t row);
    uint64_t hashAt(const std::vector<size_t>& columns, size_t row);

private:
    const Batch& rows_;
    std::vector<ColumnPtr> texts_;
};

/// Makes the prints of rows, from some of their columns. For one thread at a time.
class RowPrinter {
public:
    /// For the columns that the source has now. The schema outlives this.
    /// Without a declared key, it takes the column `id` or else the first.
    RowPrinter(const Schema& schema, size_t progressColumn, std::vector<size_t> declaredKey);

    /// A printer for the columns that the source had at `before`, and still has. If any is gone, `given`
    /// becomes what that printer would have made of the rows of `before`.
    RowPrinter asAt(const Bookmark& before, std::optional<std::vector<RowPrint>>& given) const;
    bool operator==(const RowPrinter& other) const;

    RowPrint printOf(CellTexts& texts, size_t row);
    /// As in `Bookmark::cells`.
    std::vector<uint32_t> cellsOf(CellTexts& texts, size_t row) const;

    /// The columns most likely to tell the rows apart. Empty if the source has lost one of them.
    const std::vector<size_t>& key() const { return key_; }
    uint64_t keyOf(CellTexts& texts, size_t row) const { return texts.hashAt(key_, row); }
    /// A column is gone, and the bookmark is too large to know its rows without it.
    bool isBlind() const { return !byCells_ && hasLostColumn_; }
    void describeIn(Bookmark& bookmark) const;

private:
    const Schema& schema_;
    size_t progress_;
    std::vector<size_t> key_;
    std::vector<size_t> columns_;
    bool hasLostColumn_ = false;
    bool byCells_ = false;
    std::string buffer_;
};

}
