#pragma once

#include "runtime/functions/aggregate.h"

namespace rowflow {

/// PERCENTILE_CONT, which interpolates.
Aggregator continuousPercentile(const ColumnType& value, const Decimal& fraction, bool descending);
/// PERCENTILE_DISC, which picks a cell.
Aggregator discretePercentile(const ColumnType& value, const Decimal& fraction);

}
