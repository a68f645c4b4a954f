#pragma once

#include "runtime/values/decimal_math.h"

#include <optional>
#include <string>

namespace rowflow {

/// An exact sum and its count. Only the total must fit a decimal, so the order of adding does not matter.
/// Where a size is returned, it is what the sum has taken from the heap.
class DecimalSum {
public:
    DecimalSum() = default;
    DecimalSum(const DecimalSum&) = delete;
    DecimalSum& operator=(const DecimalSum&) = delete;
    ~DecimalSum();

    size_t add(const Decimal& value) {
        tally_ = (tally_ == 0 ? value.scale : tally_) + oneValue;
        if (scale() != value.scale || !decimals::isNarrow(value)) [[unlikely]]
            return addUnits(value);
        units_ += value.units;
        return 0;
    }

    size_t addSquare(const Decimal& value) {
        Decimal square{};
        return decimals::multiply(value, value, square) ? add(square) : addWideSquare(value);
    }

    size_t merge(const DecimalSum& other);

    int64_t count() const { return static_cast<int64_t>(tally_ / oneValue); }
    /// Absent if it needs more than 38 digits.
    std::optional<Decimal> value() const;
    /// The count times the sum of the values' `squares`, less the square of this sum, cut to 38 digits.
    /// Absent if its whole part has more.
    std::optional<Decimal> spread(const DecimalSum& squares) const;

    void save(std::string& bytes) const;
    size_t load(std::string_view bytes);

private:
    struct Wide;
    using Units [[gnu::aligned(8)]] = Int128;

    static constexpr uint64_t oneValue = 256;
    static constexpr int32_t wideScale = 255;

    int32_t scale() const { return static_cast<uint8_t>(tally_); }
    void setScale(int32_t scale) { tally_ = tally_ / oneValue * oneValue + scale; }
    size_t addUnits(const Decimal& value);
    size_t addWideSquare(const Decimal& value);
    size_t widen();
    Wide asWide() const;

    /// `wide_` where the scale is `wideScale`.
    union {
        Units units_ = 0;
        Wide* wide_;
    };
    /// The count above the scale, so that a group's sum takes 24 bytes.
    uint64_t tally_ = 0;
};

}
