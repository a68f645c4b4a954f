#pragma once

#include "runtime/functions/aggregate.h"

// From exact sums, so that the order of the rows cannot change a digit.

namespace rowflow {

/// With `takesRoot`, the standard deviation.
Aggregator varianceFinder(const ColumnType& argument, bool ofSample, bool takesRoot);
Aggregator correlationFinder();

}
