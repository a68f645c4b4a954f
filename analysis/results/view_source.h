#pragma once

#include "analysis/results/row_view.h"
#include "runtime/plan/node_type.h"

namespace rowflow {

/// No file has such a column.
inline const std::string numberColumn = "\n#";

/// How a view gives its rows to the nodes. `Numbered` adds `numberColumn`, with each row's number in the
/// store.
enum class ViewRows : uint8_t { Plain, Numbered, WithoutFormulas };

/// A source of the view's rows.
NodeType viewSourceType(std::string type, const RowView& view, ViewRows form);

}
