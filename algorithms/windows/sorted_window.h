#pragma once

#include "algorithms/windows/rows_by_number.h"
#include "algorithms/windows/window.h"
#include "algorithms/windows/window_rows.h"

namespace rowflow {

/// Works out a window that `isSorted`, for any number of rows.
///
/// The rows are sorted by partition and rank. Each worker evaluates the partitions that lie inside its
/// stretch of them at once. The two at its ends may go on, so they wait in a spool, and then each is a task
/// of its own.
class SortedWindow {
public:
    SortedWindow(const Window& window, const RunContext& run);

    /// From any thread, for rows that have the numbers from `first` on. The result is for `append`.
    RowSorter::Block pack(const Window::Input& input, uint64_t first);
    /// In row order.
    void append(RowSorter::Block block) { sorter_->append(std::move(block)); }
    /// After the last row, whose number is below `end`. Throws RunError if a partition is spelled in two
    /// ways.
    void evaluate(uint64_t end);

    /// A column for each call, as `RowsByNumber::take`. The task adds the rows that have none to its errors.
    std::function<std::vector<ColumnPtr>(RowErrors&)> results(uint64_t first, size_t count);
    bool hasSpilled() const { return hasSpilled_; }

private:
    /// The rows of one partition in one stretch.
    struct Piece {
        Batch cells;
        std::string firstKey;
        std::string lastKey;
        std::string firstSpellings;
        std::string lastSpellings;
    };

    std::string_view partitionIn(std::string_view key) const;
    std::vector<Piece> evaluateInside(const KeyedRows& sorted);
    void compareSpellings(std::string_view first, std::string_view second);
    void keep(Piece piece);
    void evaluate(WindowRows& rows, std::vector<uint64_t> partitionEnds);

    const Window& window_;
    const RunContext& run_;
    bool keepsSpellings_;
    /// The window's cells, the marks of peers, and the rows' numbers.
    std::vector<ColumnType> types_;
    std::unique_ptr<RowSorter> sorter_;
    NumberSpellings spellings_;

    std::unique_ptr<Spool> pieces_;
    /// For each partition that is there, its first block.
    std::vector<size_t> firstPieces_;
    Piece latest_;

    std::unique_ptr<RowsByNumber> results_;
    bool hasSpilled_ = false;
};

}
