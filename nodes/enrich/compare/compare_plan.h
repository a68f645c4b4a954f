#pragma once

#include "algorithms/matching/cell_comparer.h"
#include "algorithms/matching/key_matcher.h"
#include "runtime/run/operator.h"

namespace rowflow {

/// What a Compare decided while binding.
struct ComparePlan {
    enum Input : uint8_t { Before, After };
    enum Port : uint8_t { Out, Differences, Same };

    /// A column of the rows that leave by `out` or `error`, which come from either input.
    struct RowColumn {
        /// Its position in each input that has it.
        std::array<std::optional<size_t>, 2> inInput;
        ColumnType type;
    };

    struct ComparedColumn {
        std::string name;
        size_t before;
        size_t after;
        CellComparer cells;
    };

    /// `before` is its target.
    KeyMatcher matcher;
    std::vector<RowColumn> rowColumns;
    std::vector<ComparedColumn> compared;
    /// The columns of `after` with which `differences` begins.
    std::vector<size_t> besideDifferences;

    // For each input.
    std::array<std::vector<ColumnType>, 2> types;
    /// Of its cells in `differences`.
    std::array<ColumnType, 2> cellTypes;
    /// The names of the columns that the other lacks, unless they are ignored.
    std::array<std::vector<std::string>, 2> unpaired;
};

std::unique_ptr<Operator> startCompare(std::shared_ptr<const ComparePlan> plan, const RunContext& run);

}
