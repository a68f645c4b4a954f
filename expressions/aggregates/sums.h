#pragma once

#include "runtime/functions/aggregate.h"

namespace rowflow {

/// SUM or AVG.
Aggregator adder(const ColumnType& argument, bool averages);

}
