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

/// What a user typed for a value of the column, as an expression spells it.
std::string literalFor(const Field& column, const std::string& typed);

std::string containsText(const Field& column, std::string_view text);
std::string containsAnywhere(const Schema& columns, std::string_view text);

std::string allOf(const std::vector<std::string>& conditions);

}
