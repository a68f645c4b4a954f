#include "expressions/aggregates/exact_sum.h"

#include <cmath>

namespace rowflow {
namespace {

/// What rounding took from `sum`, which is `a + b`.
double roundedOff(double a, double b, double sum) {
    const double fromB = sum - a;
    return (a - (sum - fromB)) + (b - fromB);
}

}

void ExactSum::add(double value) {
    if (!std::isfinite(value) || overflowed_) [[unlikely]] {
        special_ += std::isfinite(value) ? 0 : value;
        return;
    }
    size_t kept = 0;
    for (const double part : parts_) {
        const double sum = value + part;
        if (const double rest = roundedOff(value, part, sum); rest != 0)
            parts_[kept++] = rest;
        value = sum;
    }
    parts_.resize(kept + 1);
    parts_.back() = value;
    overflowed_ = !std::isfinite(value);
}

std::optional<double> ExactSum::value() const {
    if (special_ != 0)
        return special_;
    if (overflowed_)
        return std::nullopt;
    double sum = 0;
    for (size_t index = parts_.size(); index-- > 0;) {
        const double before = sum;
        sum += parts_[index];
        const double rest = roundedOff(before, parts_[index], sum);
        if (rest == 0)
            continue;
        // A tie went to the even side, but the smaller parts may tip it the other way.
        const double other = sum + 2 * rest;
        const bool tips = index > 0 && std::signbit(rest) == std::signbit(parts_[index - 1]);
        return tips && other - sum == 2 * rest ? other : sum;
    }
    return sum;
}

}
