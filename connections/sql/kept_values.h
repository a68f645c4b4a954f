#pragma once

// For a dialect that asks its server whether it would keep values as they are.

#include "connections/sql/session.h"

namespace rowflow {

/// Without the NULLs.
std::vector<std::string_view> textsIn(const Column& cells, std::span<const uint32_t> rows);

/// Calls `ask` with as many of the texts at a time as one statement should have.
void inPieces(const std::vector<std::string_view>& texts,
              const std::function<void(const std::vector<SqlParameter>&)>& ask);

/// The refusal of a value that the column would not keep.
SqlError alteration(const SqlColumn& column, std::string_view value);

}
