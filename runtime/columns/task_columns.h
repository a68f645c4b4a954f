#pragma once

#include <string_view>

namespace rowflow {

/// Begins the names of the nodes and columns that a cluster's task has besides the flow's own.
inline constexpr std::string_view taskPrefix = "(spark) ";

}
