#pragma once

#include "runtime/columns/column.h"

#include <string>

namespace rowflow {

/// Where each cell lies on a line: its number, or its day since 1970. NaN for a NULL or a cell without a
/// value.
std::vector<double> placesOnAxis(const ColumnPtr& cells);

struct BinEdge {
    double place;
    /// For a person, and as an expression spells it.
    std::string label;
    std::string literal;
};

/// Round numbers, or the starts of days, months or years, from at most `least` to above `greatest`. None
/// where there are no such.
std::vector<BinEdge> binEdges(Type type, double least, double greatest);

}
