#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace rowflow {

/// A sum of floats that is rounded only when it is read, so the order of adding does not matter.
/// It is kept as floats that do not overlap, by Shewchuk's method.
class ExactSum {
public:
    void add(double value);
    /// Absent if the sum left the range of a float.
    std::optional<double> value() const;

private:
    /// From the least to the greatest in magnitude.
    std::vector<double> parts_;
    /// The sum of the infinities and NaNs.
    double special_ = 0;
    bool overflowed_ = false;
};

}
