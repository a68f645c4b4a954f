#pragma once

#include <cstdint>

namespace rowflow {

/// The functions that go by a row's place among others. Any aggregate can be used over a window too.
enum class WindowFunction : uint8_t {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    Lag,
    Lead,
    FirstValue,
    LastValue,
    NthValue,
    FillDown,
};

}
