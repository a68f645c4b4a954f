#pragma once

#include "runtime/columns/column.h"

#include <string>
#include <vector>

namespace rowflow::test {

/// A column of `type` from spellings, where "NULL" stands for NULL. Throws if one does not convert.
ColumnPtr columnOf(const ColumnType& type, const std::vector<std::string>& cells);

/// The cells joined by '|', with "NULL" for NULL.
std::string cellsOf(const Column& column);

}
