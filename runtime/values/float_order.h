#pragma once

#include <cmath>

namespace rowflow {

/// -1, 0 or 1. NaN equals itself and is greater than every number, as in PostgreSQL.
inline int compareFloats(double a, double b) {
    return std::isunordered(a, b) ? std::isnan(a) - std::isnan(b) : (b < a) - (a < b);
}

}
