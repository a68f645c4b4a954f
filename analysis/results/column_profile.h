#pragma once

#include "analysis/results/row_view.h"

namespace rowflow {

/// Of all the cells of a column. The counts are exact.
struct ColumnProfile {
    struct Bar {
        /// Absent for NULL.
        std::optional<std::string> label;
        uint64_t rows = 0;
        /// An expression that is true for just those rows.
        std::string condition;
    };

    uint64_t rows = 0;
    uint64_t nulls = 0;
    uint64_t empties = 0;
    /// Cells with white space at an end, or a character that cannot be seen.
    uint64_t untidy = 0;
    /// Cells of a column of numbers or times that have no such value.
    uint64_t strays = 0;
    uint64_t distinct = 0;
    /// For numbers and times, as they are spelled.
    std::string least;
    std::string greatest;
    /// The commonest first, and of equally common ones the first to appear.
    std::vector<Bar> commonest;
    /// For numbers and times, where `commonest` does not have them all.
    std::vector<Bar> histogram;
};

/// Blocks, and uses all cores. Throws Stopped if the thread's CancellationScope is cancelled.
ColumnProfile profileColumn(const RowView& view, size_t column);

}
