#pragma once

#include "runtime/functions/aggregate.h"

namespace rowflow {

enum class Choice : uint8_t { First, Last, Least, Greatest };

/// Keeps one of a group's cells; of equal ones the first.
Aggregator chooser(Choice choice, const ColumnType& argument, bool seesNulls);

/// What to say of a JSON column that has both of these.
std::string whyNotOrdered(std::string_view number, std::string_view other);

}
