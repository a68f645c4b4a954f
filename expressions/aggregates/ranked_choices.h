#pragma once

#include "runtime/functions/aggregate.h"

// Aggregates that take records, and so serve values of any type.

namespace rowflow {

enum class RankedChoice : uint8_t { FirstOfLeast, FirstOfGreatest, LastOfGreatest };

/// Chooses the cell of one row by its rank.
std::shared_ptr<const Accumulator> rankedChooser(RankedChoice choice, const ColumnType& value);

/// The commonest value; of several, that which ranks first.
Aggregator modeFinder(const ColumnType& value);

/// Gives the rows to `inner` in the order of their ranks. The records have its arguments, of these types.
std::shared_ptr<const Accumulator> inRankOrder(const Aggregator& inner, std::vector<ColumnType> arguments);

}
