#pragma once

#include "runtime/functions/aggregate.h"

namespace rowflow {

/// STRING_AGG.
Aggregator textJoiner(const ColumnType& argument);
/// JSON_AGG.
Aggregator arrayMaker();

}
