#include "expressions/aggregates/sums.h"

#include "expressions/aggregates/decimal_sum.h"
#include "expressions/aggregates/exact_sum.h"
#include "runtime/values/intervals.h"

namespace rowflow {
namespace {

std::string giveNull(Column& column, size_t row) {
    column.setNull(row);
    return {};
}

struct DecimalSumRule {
    using State = DecimalSum;

    bool averages;

    static size_t add(State& sum, const AggregateRow& row) { return sum.add(row.value<Decimal>()); }
    static size_t merge(State& sum, const State& other) { return sum.merge(other); }
    static void save(const State& sum, std::string& bytes) { sum.save(bytes); }
    static size_t load(State& sum, std::string_view bytes) { return sum.load(bytes); }

    std::string result(const State& state, Column& column, size_t row) const {
        if (state.count() == 0)
            return giveNull(column, row);
        const std::optional<Decimal> sum = state.value();
        Decimal& value = column.values<Decimal>()[row] = sum.value_or(Decimal{});
        if (!sum || (averages && !decimals::divide(*sum, {state.count(), 0}, value)))
            return "the sum needs more than 38 digits. Round the values first, or cast them to float.";
        return {};
    }
};

struct FloatSumRule {
    struct State {
        ExactSum sum;
        int64_t count = 0;
    };
    static constexpr size_t usualParts = 48;

    bool averages;

    static size_t add(State& state, const AggregateRow& row) {
        state.sum.add(row.value<double>());
        return state.count++ == 0 ? usualParts : 0;
    }

    static size_t merge(State& state, const State& other) {
        state.sum.merge(other.sum.terms());
        state.count += other.count;
        return state.count == other.count ? usualParts : 0;
    }

    static void save(const State& state, std::string& bytes) {
        appendBytes(bytes, state.count);
        for (const double term : state.sum.terms())
            appendBytes(bytes, term);
    }

    static size_t load(State& state, std::string_view bytes) {
        state.count = takeBytes<int64_t>(bytes);
        std::vector<double> terms;
        while (!bytes.empty())
            terms.push_back(takeBytes<double>(bytes));
        state.sum.merge(terms);
        return usualParts;
    }

    std::string result(const State& state, Column& column, size_t row) const {
        if (state.count == 0)
            return giveNull(column, row);
        const std::optional<double> sum = state.sum.value();
        column.values<double>()[row] = sum.value_or(0) / (averages ? static_cast<double>(state.count) : 1);
        return sum ? "" : "the sum is too large for a float. Scale the values down first.";
    }
};

struct DurationSumRule {
    struct State {
        Int128 micros;
        int64_t months;
        int64_t days;
        int64_t count;
    };

    bool averages;

    static size_t add(State& state, const AggregateRow& row) {
        const auto& duration = row.value<Interval>();
        return merge(state, {duration.micros, duration.months, duration.days, 1});
    }

    static size_t merge(State& state, const State& other) {
        state = {state.micros + other.micros, state.months + other.months, state.days + other.days,
                 state.count + other.count};
        return 0;
    }

    std::string result(const State& state, Column& column, size_t row) const {
        if (state.count == 0)
            return giveNull(column, row);
        std::optional<Interval> value = makeInterval(state.months, state.days, state.micros);
        if (value && averages)
            value = scaleInterval(*value, 1, static_cast<double>(state.count));
        column.values<Interval>()[row] = value.value_or(Interval{});
        return value ? "" : "the sum is too long for a duration. Add up EXTRACT(EPOCH FROM …) instead.";
    }
};

}

Aggregator adder(const ColumnType& argument, bool averages) {
    if (isClock(argument.type))
        return aggregatorOf(DurationSumRule{averages}, {Type::Interval}, {Type::Interval});
    return argument.type == Type::Float
               ? aggregatorOf(FloatSumRule{averages}, {Type::Float}, {Type::Float})
               : aggregatorOf(DecimalSumRule{averages}, {Type::Decimal}, {Type::Decimal});
}

}
