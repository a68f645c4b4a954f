#pragma once

#include <optional>
#include <vector>

namespace rowflow {

/// A sum of floats that is rounded only when it is read, so the order of adding does not matter.
/// It is kept as floats that do not overlap, by Shewchuk's method.
class ExactSum {
public:
    void add(double value);
    void addProduct(double a, double b);
    /// `sign` is 1 or -1.
    void addProduct(const ExactSum& a, const ExactSum& b, double sign);
    /// Takes the `terms` of another sum.
    void merge(const std::vector<double>& terms);
    /// All its state.
    std::vector<double> terms() const;

    /// Absent if the sum is outside the range of a float.
    std::optional<double> value() const;
    /// Whether all that was added is.
    bool isFinite() const { return special_ == 0; }

private:
    /// From the least to the greatest in magnitude.
    std::vector<double> parts_;
    /// The same for the values that could overflow on the way, scaled down.
    std::vector<double> hugeParts_;
    /// The sum of the infinities and NaNs.
    double special_ = 0;
};

}
