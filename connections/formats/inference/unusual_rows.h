#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace rowflow {

// Cheap tests of whether a table is worth an ExtraRowFinder.

/// The cells of the row that is `back` rows before the last, as for TableRow.
using RowFromEnd = std::function<std::span<const std::string_view>(size_t back)>;

inline constexpr size_t lastRowsCompared = 32;

/// Whether the last of `rows` may be a total or a footer. It asks for few rows, unless that is so.
bool endsUnusually(size_t rows, size_t columns, const RowFromEnd& rowAt);

/// Whether the first of `rows` may be a total, or another one sums those above it. `rowAt` counts from the
/// first.
bool startsUnusually(size_t rows, size_t columns, const RowFromEnd& rowAt);

}
