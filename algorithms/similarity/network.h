#pragma once

#include "algorithms/similarity/evidence.h"

namespace rowflow {

/// Weighted sums of the clues. The first counts as it is. Each of the others levels off, so that it stands
/// for a few clues coming together, and is then weighted itself.
struct Network {
    static constexpr size_t sums = 10;
    using Row = std::array<float, sums>;

    std::array<Row, Evidence::size> ofClues;
    Row biases;
    Row ofSums;
};

}
