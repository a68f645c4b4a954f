#pragma once

#include "runtime/columns/row_errors.h"

namespace rowflow {

/// The cells as values of `target`. Nothing is rounded, cut or moved through a time zone: a cell that
/// would need that becomes NULL and is a row error, whose message names `columnName` if there is one.
/// Text becomes JSON by being parsed; other values become the JSON that `asJson` gives.
ColumnPtr convert(const ColumnPtr& column, Type target, RowErrors& errors, std::string_view columnName = {});

/// The cells as `target`, which is the `commonType` of this column's type and another. Cannot fail.
ColumnPtr widen(const ColumnPtr& column, const ColumnType& target);

/// A text column of the cells' spellings. A JSON string loses its quotes, and JSON's null is NULL.
ColumnPtr asText(const ColumnPtr& column);

/// A JSON column with each cell encoded: numbers and bools bare, text and dates as strings.
ColumnPtr asJson(const ColumnPtr& column);

/// Whether a cell is written as text though it may have a value: its file declared it so, it is a code, or
/// it has a currency or percent sign that a bare number would lose.
bool staysText(const ColumnType& type, std::string_view cell);

/// One cell as a text file would show it. For messages and displays, not for whole columns.
std::string spell(const Column& column, size_t row);

/// Whether a cell has no value only because the file leaves open how to read it, as in 01/02/2026.
bool isAmbiguous(std::string_view text, Type target, const Spelling& spelling);

/// One row for a message, such as `"Ana", NULL`.
std::string describeRow(std::span<const ColumnPtr> columns, size_t row);

/// Whether the two are the very same bytes in memory, as those of a repeated row are.
inline bool isSameCell(std::string_view a, std::string_view b) {
    return a.data() == b.data() && a.size() == b.size();
}

/// A column of one cell.
ColumnPtr textCell(std::string_view text);

}
