#pragma once

#include "runtime/columns/column.h"
#include "runtime/columns/schema.h"

// Expressions that pick the rows which a user has pointed at.

namespace rowflow {

/// Whether two cells of the column count as one value only if they are spelled alike.
bool goesBySpelling(const ColumnType& type);

/// True for the rows that have the value of `cells[row]` in the column; with `isNegated`, for all others.
std::string hasValue(const Field& column, const ColumnPtr& cells, size_t row, bool isNegated = false);

/// The column's value where it has one, so that a cell which has none is no error.
std::string valueOrNull(const Field& column);

/// Compares the column by `test`, such as "<=", with a value that is typed as the grid shows its cells. A day
/// stands for all its times. Throws an Error that says what to type, if it is no value of the column.
std::string comparedWithTyped(const Field& column, std::string_view test, const std::string& typed);

/// These go by the cells as the grid shows them.
std::string containsText(const Field& column, std::string_view text);
std::string containsAnywhere(const Schema& columns, std::string_view text);

std::string allOf(const std::vector<std::string>& conditions);

}
