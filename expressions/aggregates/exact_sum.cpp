#include "expressions/aggregates/exact_sum.h"

#include <cmath>

namespace rowflow {
namespace {

/// What rounding took from `sum`, which is `a + b`.
double roundedOff(double a, double b, double sum) {
    const double fromB = sum - a;
    return (a - (sum - fromB)) + (b - fromB);
}

constexpr double leastHuge = 0x1p900;
constexpr double hugeScale = 0x1p200;

void addTo(std::vector<double>& parts, double value) {
    size_t kept = 0;
    for (const double part : parts) {
        const double sum = value + part;
        if (const double rest = roundedOff(value, part, sum); rest != 0)
            parts[kept++] = rest;
        value = sum;
    }
    parts.resize(kept + 1);
    parts.back() = value;
}

double roundedSum(const std::vector<double>& parts) {
    double sum = 0;
    for (size_t index = parts.size(); index-- > 0;) {
        const double before = sum;
        sum += parts[index];
        const double rest = roundedOff(before, parts[index], sum);
        if (rest == 0)
            continue;
        // A tie went to the even side, but the smaller parts may tip it the other way.
        const double other = sum + 2 * rest;
        const bool tips = index > 0 && std::signbit(rest) == std::signbit(parts[index - 1]);
        return tips && other - sum == 2 * rest ? other : sum;
    }
    return sum;
}

}

void ExactSum::add(double value) {
    if (std::abs(value) < leastHuge) [[likely]]
        addTo(parts_, value);
    else if (std::isfinite(value))
        addTo(hugeParts_, value / hugeScale);
    else
        special_ += value;
}

void ExactSum::addProduct(double a, double b) {
    add(a * b);
    add(std::fma(a, b, -(a * b)));
}

void ExactSum::addProduct(const ExactSum& a, const ExactSum& b, double sign) {
    special_ += a.special_ + b.special_;
    const auto partsOf = [](const ExactSum& sum) {
        std::vector<double> parts = sum.parts_;
        for (const double part : sum.hugeParts_)
            parts.push_back(part * hugeScale);
        return parts;
    };
    const std::vector<double> others = partsOf(b);
    for (const double part : partsOf(a)) {
        for (const double other : others)
            addProduct(sign * part, other);
    }
}

std::vector<double> ExactSum::terms() const {
    std::vector<double> terms{special_, static_cast<double>(parts_.size())};
    terms.insert(terms.end(), parts_.begin(), parts_.end());
    terms.insert(terms.end(), hugeParts_.begin(), hugeParts_.end());
    return terms;
}

void ExactSum::merge(const std::vector<double>& terms) {
    special_ += terms[0];
    for (size_t index = 2; index < terms.size(); ++index)
        addTo(index - 2 < static_cast<size_t>(terms[1]) ? parts_ : hugeParts_, terms[index]);
}

std::optional<double> ExactSum::value() const {
    if (special_ != 0)
        return special_;
    if (hugeParts_.empty())
        return roundedSum(parts_);
    std::vector<double> all = parts_;
    for (const double part : hugeParts_)
        addTo(all, part * hugeScale);
    const double sum = roundedSum(all);
    return std::isfinite(sum) ? std::optional(sum) : std::nullopt;
}

}
