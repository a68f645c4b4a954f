#include "expressions/aggregates/percentiles.h"

#include "expressions/aggregates/number_bag.h"
#include "expressions/aggregates/sliding.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"

#include <bit>
#include <cmath>
#include <set>

namespace rowflow {
namespace {

/// The items of a moving frame, split where one is asked for, so that the next answer costs only the change.
template <class Item, class Less = std::less<>>
class SplitSet {
public:
    void add(Item item) {
        (lower_.empty() || Less()(*lower_.rbegin(), item) ? upper_ : lower_).insert(std::move(item));
    }

    void remove(const Item& item) {
        if (const auto found = lower_.find(item); found != lower_.end())
            lower_.erase(found);
        else
            upper_.erase(upper_.find(item));
    }

    size_t size() const { return lower_.size() + upper_.size(); }

    /// As in NumberBag.
    std::pair<const Item&, const Item&> neighboursAt(size_t index) {
        while (lower_.size() > index + 1)
            upper_.insert(upper_.begin(), lower_.extract(std::prev(lower_.end())));
        while (lower_.size() < index + 1)
            lower_.insert(lower_.end(), upper_.extract(upper_.begin()));
        return {*lower_.rbegin(), upper_.empty() ? *lower_.rbegin() : *upper_.begin()};
    }

private:
    std::multiset<Item, Less> lower_;
    std::multiset<Item, Less> upper_;
};

/// The whole part and the rest of `fraction * count`.
std::pair<uint64_t, Decimal> placeAt(const Decimal& fraction, uint64_t count) {
    const Int128 product = fraction.units * count;
    return {static_cast<uint64_t>(product / powersOfTen[fraction.scale]),
            {product % powersOfTen[fraction.scale], fraction.scale}};
}

/// Flips a float's bits to an integer that has its order, and back.
int64_t orderedBits(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

/// Floats and durations are kept as whole numbers that have their order.
struct Interpolation {
    Type type;
    Decimal fraction;

    Decimal numberOf(const AggregateRow& row) const {
        if (type == Type::Decimal)
            return row.value<Decimal>();
        if (type == Type::Interval)
            return {nominalMicros(row.value<Interval>()), 0};
        const double number = row.value<double>();
        return {std::isnan(number) ? INT64_MAX : orderedBits(std::bit_cast<int64_t>(number + 0.0)), 0};
    }

    template <class Neighbours>
    std::string result(uint64_t count, Neighbours neighboursAt, Column& column, size_t row) const {
        if (count == 0) {
            column.setNull(row);
            return {};
        }
        const auto [index, share] = placeAt(fraction, count - 1);
        const auto [low, high] = neighboursAt(index);
        if (type == Type::Float) {
            const auto floatOf = [](const Decimal& number) {
                return std::bit_cast<double>(orderedBits(static_cast<int64_t>(number.units)));
            };
            column.values<double>()[row] =
                share.units == 0 || low.units == high.units
                    ? floatOf(low)
                    : floatOf(low) + nearestFloat(share) * (floatOf(high) - floatOf(low));
            return {};
        }
        Decimal value = withoutTrailingZeros(low);
        if (Decimal step{};
            share.units != 0 &&
            !(decimals::add(withoutTrailingZeros(high), decimals::negate(value), step) &&
              decimals::multiply(step, share, step) && decimals::add(Decimal(value), step, value)))
            return "the result needs more than 38 digits. Round the values first, or cast them to float.";
        if (type == Type::Decimal) {
            column.values<Decimal>()[row] = withoutTrailingZeros(value);
            return {};
        }
        decimals::round(Decimal(value), 0, decimals::Rounding::HalfAwayFromZero, value);
        const std::optional<Interval> duration = makeInterval(0, 0, value.units);
        column.values<Interval>()[row] = duration.value_or(Interval{});
        return duration ? "" : "the result is too long for a duration. Use EXTRACT(EPOCH FROM …) instead.";
    }
};

struct ContinuousRule : SpillsBags<ContinuousRule> {
    using State = NumberBag;

    Interpolation interpolation;

    size_t add(State& bag, const AggregateRow& row) const {
        return bag.add(interpolation.numberOf(row), *file);
    }
    size_t merge(State& bag, const State& other) const { return bag.merge(other, *file); }
    static void save(const State& bag, std::string& bytes) { bag.save(bytes); }
    static size_t load(State& bag, std::string_view bytes) { return bag.load(bytes); }

    std::string result(State& bag, Column& column, size_t row) const {
        return interpolation.result(
            bag.size(), [&](uint64_t index) { return bag.neighboursAt(index, *file); }, column, row);
    }
};

struct SlidingContinuousRule {
    struct Less {
        bool operator()(const Decimal& a, const Decimal& b) const { return decimals::compare(a, b) < 0; }
    };
    using State = SplitSet<Decimal, Less>;

    Interpolation interpolation;

    void add(State& set, const AggregateRow& row) const { set.add(interpolation.numberOf(row)); }
    void remove(State& set, const AggregateRow& row) const { set.remove(interpolation.numberOf(row)); }

    std::string result(State& set, Column& column, size_t row) const {
        return interpolation.result(
            set.size(), [&](uint64_t index) { return set.neighboursAt(index); }, column, row);
    }
};

/// Of the first value with at least this fraction of them up to it.
uint64_t discreteIndex(const Decimal& fraction, uint64_t count) {
    const auto [whole, rest] = placeAt(fraction, count);
    return whole - (rest.units == 0 && whole > 0 ? 1 : 0);
}

struct DiscreteRule : RecordBagRule<DiscreteRule> {
    Decimal fraction;

    std::string result(const State& bag, Column& column, size_t row) const {
        if (bag.size() == 0)
            column.setNull(row);
        else
            setPackedCell(column, row, bag.cellsAt(discreteIndex(fraction, bag.size()), *file));
        return {};
    }
};

struct SlidingDiscreteRule {
    /// The rank, the position and the cell.
    using Item = std::tuple<std::string, uint64_t, std::string>;
    using State = SplitSet<Item>;

    Decimal fraction;

    static Item itemOf(const AggregateRow& row) {
        return {std::string(row.value<std::string_view>()), row.position(),
                std::string(row.value<std::string_view>(1))};
    }
    static void add(State& set, const AggregateRow& row) { set.add(itemOf(row)); }
    static void remove(State& set, const AggregateRow& row) { set.remove(itemOf(row)); }

    std::string result(State& set, Column& column, size_t row) const {
        if (set.size() == 0)
            column.setNull(row);
        else
            setPackedCell(column, row,
                          std::get<2>(set.neighboursAt(discreteIndex(fraction, set.size())).first));
        return {};
    }
};

}

Aggregator continuousPercentile(const ColumnType& value, const Decimal& fraction, bool descending) {
    const Type type = isClock(value.type)         ? Type::Interval
                      : value.type == Type::Float ? Type::Float
                                                  : Type::Decimal;
    const Interpolation interpolation{
        type, descending ? Decimal{powersOfTen[fraction.scale] - fraction.units, fraction.scale} : fraction};
    Aggregator aggregator = aggregatorOf(ContinuousRule{{}, interpolation}, {type}, {type});
    aggregator.sliding = slidingOf(SlidingContinuousRule{interpolation});
    return aggregator;
}

Aggregator discretePercentile(const ColumnType& value, const Decimal& fraction) {
    Aggregator aggregator = aggregatorOf(DiscreteRule{{}, fraction}, {std::nullopt}, value);
    aggregator.takesRecords = true;
    aggregator.sliding = slidingOf(SlidingDiscreteRule{fraction});
    return aggregator;
}

}
