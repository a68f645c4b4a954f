#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

/// As the `type` of a set: int, decimal or float.
inline constexpr std::string_view anyNumberType = "number";

/// The members of a set of the columns of `scope`. It has the columns that fit all those that are given.
Settings columnSetSettings(const std::string& scope = {});

/// Whether an item of a list that `takesSets` is one, be it resolved or as the flow has it.
bool isColumnSet(const Json& item);

}
