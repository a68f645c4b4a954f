#pragma once

#include "runtime/values/decimal.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace rowflow::test {

using Choices = std::vector<std::string>;

/// The same choices on every run.
class Dice {
public:
    size_t below(size_t count) { return random_() % count; }
    std::string oneOf(const Choices& choices) { return choices[below(choices.size())]; }

    std::string textOf(const Choices& pieces, size_t mostPieces) {
        std::string text;
        for (size_t count = below(mostPieces + 1); count > 0; --count)
            text += oneOf(pieces);
        return text;
    }

    Choices cellsOf(const Choices& choices, size_t count) {
        Choices cells(count);
        std::ranges::generate(cells, [&] { return oneOf(choices); });
        return cells;
    }

    Decimal narrowDecimal() {
        const int64_t units = below(8) == 0 ? INT64_MIN : static_cast<int64_t>(random_()) >> below(64);
        return {units, static_cast<int32_t>(below(19))};
    }

private:
    std::mt19937_64 random_{20260314};
};

}
