#pragma once

#include "runtime/columns/column.h"

#include <limits>
#include <span>

namespace rowflow {

/// Positions of rows within a batch.
using RowList = std::vector<uint32_t>;

/// In a RowList given to `take` for a column: a NULL in place of a cell.
inline constexpr uint32_t noRow = std::numeric_limits<uint32_t>::max();

/// A mark for each column of a port.
using ColumnSet = std::vector<bool>;

std::vector<size_t> markedIn(const ColumnSet& columns);

/// For each row of a batch, the number of the source row that it came from.
struct RowNumbers {
    uint64_t first = 0;
    /// Offsets from `first`; none where the rows are still consecutive.
    std::shared_ptr<const RowList> offsets;

    uint64_t operator[](size_t row) const { return first + (offsets ? (*offsets)[row] : row); }
};

/// A few thousand rows. Copying one is cheap: the columns are shared.
struct Batch {
    /// One that nothing downstream needs may be null; see `BoundNode::needs`.
    std::vector<ColumnPtr> columns;
    size_t rows = 0;
    RowNumbers numbers;
};

/// The cells at `rows`, in that order. Text is shared, not copied.
std::shared_ptr<Column> take(const Column& column, std::span<const uint32_t> rows);
Batch take(const Batch& batch, std::span<const uint32_t> rows);

/// The same, with deferred columns, so that no cell is copied before it is needed.
Batch selectRows(const Batch& batch, std::span<const uint32_t> rows);
/// Copies the cells of the deferred ones among these columns. `withValues` also keeps what was parsed of
/// them.
void materialise(Batch& batch, std::span<const size_t> columns, bool withValues = false);

/// The batch without the rows in `sortedRows`.
Batch without(const Batch& batch, std::span<const uint32_t> sortedRows);

/// The same rows with only these columns, in this order.
Batch withColumns(const Batch& batch, std::span<const size_t> columns);

/// The reverse: `width` columns, with those of the batch at `positions` and the others null.
Batch spreadColumns(Batch batch, std::span<const size_t> positions, size_t width);

Batch slice(const Batch& batch, size_t first, size_t count);

/// Sets `target[rows[i]]` to `source[i]`. Both have the same storage.
void scatter(Column& target, const Column& source, std::span<const uint32_t> rows);

/// The first cell of `column`, `count` times.
ColumnPtr repeat(const Column& column, size_t count);

/// The same cells under another type that has the same storage.
std::shared_ptr<Column> relabel(const Column& column, const ColumnType& type);

/// 0, 1, … count - 1.
RowList allRows(size_t count);

/// The rows below `count` that are not in `sortedRows`.
RowList otherRows(std::span<const uint32_t> sortedRows, size_t count);

}
