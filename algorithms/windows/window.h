#pragma once

#include "algorithms/matching/key_matcher.h"
#include "algorithms/sorting/row_order.h"
#include "runtime/functions/aggregate.h"
#include "runtime/functions/window_function.h"

#include <variant>

namespace rowflow {

/// Where the frame of a row starts, or ends.
struct FrameBound {
    enum class Kind : uint8_t { Partition, Rows, Peers, Range };

    Kind kind = Kind::Partition;
    /// For Rows: from the row itself, so negative for an earlier one.
    int64_t rows = 0;
    /// For a Range, among the window's cells: the rank of the row, and that at which its bound lies.
    size_t rankCell = 0;
    size_t boundCell = 0;
};

struct Frame {
    FrameBound start;
    FrameBound end;
};

/// The rows that tie with a row.
enum class Peers : uint8_t { ByOrder, WholePartition, None };

struct RankCall {
    WindowFunction function;
    Peers peers;
    /// For NTILE.
    uint64_t parts = 1;
};

/// Takes a cell from the n-th row of a frame, which is all that LAG, FILL_DOWN and their kin do.
struct PickCall {
    Frame frame;
    size_t cell;
    uint64_t n = 1;
    bool fromEnd = false;
    bool ignoresNulls = false;
};

struct FrameAggregateCall {
    Frame frame;
    Aggregator aggregator;
    std::vector<size_t> cells;
};

/// The calls that share one PARTITION BY and ORDER BY.
struct Window {
    struct Cell {
        ExpressionPtr expression;
        std::string errorContext;
    };

    struct Call {
        std::variant<RankCall, PickCall, FrameAggregateCall> what;
        ColumnType type;
        std::string errorContext;
    };

    /// What it takes from some rows.
    struct Input {
        /// Unset without PARTITION BY.
        std::vector<ColumnPtr> partitionCells;
        Keys partitions;
        /// Null without ORDER BY.
        ColumnPtr ranks;
        Batch cells;

        Input taken(std::span<const uint32_t> rows) const;
    };

    std::vector<ExpressionPtr> partition;
    /// As they are written.
    std::vector<std::string> partitionTexts;
    RowOrder order;
    /// For the errors of those.
    std::string errorContext;
    std::vector<Cell> cells;
    std::vector<Call> calls;

    Input inputOf(const Batch& rows, RowErrors& errors) const;
    std::vector<size_t> columnsUsed() const;
    std::vector<ColumnType> cellTypes() const;

    /// Otherwise it goes by the order of its input.
    bool isSorted() const { return !partition.empty() || !order.empty(); }
    bool usesPeers() const;
    /// If it can answer for each row as that comes: how many of the rows before it must be at hand.
    std::optional<uint64_t> rowsLookedBack() const;
};

}
