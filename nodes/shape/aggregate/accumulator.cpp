#include "nodes/shape/aggregate/accumulator.h"

#include "algorithms/matching/orderable.h"
#include "expressions/aggregates/exact_sum.h"
#include "expressions/functions/json_scan.h"
#include "expressions/functions/text_limit.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/float_order.h"
#include "runtime/values/intervals.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowflow {
namespace {

/// The loops of an accumulator around a `Rule`, which has a `State` for each group and says:
///
/// - `add(state, columns, row)`, for each row whose first argument is not NULL. It gives the bytes that the
///   state has taken from the heap by that.
/// - `result(state, column, row)`, which gives a problem or null.
template <class Rule>
class RuleAccumulator final : public Accumulator {
public:
    RuleAccumulator(Rule rule, ColumnType result, bool seesNulls)
        : rule_(std::move(rule)), result_(std::move(result)), seesNulls_(seesNulls) {}

    void grow(size_t groups) override { states_.resize(groups); }

    void add(std::span<const uint32_t> groups, std::span<const ColumnPtr> arguments) override {
        const bool* nulls = arguments.empty() || seesNulls_ ? nullptr : arguments.front()->nulls();
        typename Rule::State* states = states_.data();
        size_t taken = 0;
        constexpr size_t ahead = 16;
        for (size_t row = 0; row < groups.size(); ++row) {
            if (row + ahead < groups.size() && groups[row + ahead] != noRow)
                __builtin_prefetch(states + groups[row + ahead], 1);
            if (groups[row] != noRow && !(nulls && nulls[row]))
                taken += rule_.add(states[groups[row]], arguments.data(), row);
        }
        heapBytes_ += taken;
    }

    ColumnPtr results(size_t first, size_t count, RowErrors& errors) const override {
        auto column = makeColumn(result_, count);
        for (size_t row = 0; row < count; ++row) {
            if (const char* problem = rule_.result(states_[first + row], *column, row)) {
                column->setNull(row);
                errors.add(row, problem);
            }
        }
        return column;
    }

    size_t bytes() const override { return states_.capacity() * sizeof(typename Rule::State) + heapBytes_; }

private:
    Rule rule_;
    ColumnType result_;
    bool seesNulls_;
    std::vector<typename Rule::State> states_;
    size_t heapBytes_ = 0;
};

template <class Rule>
Aggregator aggregatorOf(const Rule& rule, std::vector<std::optional<Type>> arguments,
                        const ColumnType& result, bool seesNulls = false) {
    return {std::move(arguments), result,
            [=] { return std::make_unique<RuleAccumulator<Rule>>(rule, result, seesNulls); }, seesNulls};
}

const char* giveNull(Column& column, size_t row) {
    column.setNull(row);
    return nullptr;
}

struct CountRule {
    using State = int64_t;

    static size_t add(State& count, const ColumnPtr*, size_t) {
        ++count;
        return 0;
    }
    static const char* result(State count, Column& column, size_t row) {
        column.values<int64_t>()[row] = count;
        return nullptr;
    }
};

struct DecimalSumRule {
    struct State {
        Int128 units;
        int32_t scale;
        bool overflowed;
        int64_t count;
    };
    bool averages;

    static size_t add(State& state, const ColumnPtr* columns, size_t row) {
        Decimal sum{};
        state.overflowed |=
            !decimals::add({state.units, state.scale}, columns[0]->values<Decimal>()[row], sum);
        state.units = state.overflowed ? 0 : sum.units;
        state.scale = state.overflowed ? 0 : sum.scale;
        ++state.count;
        return 0;
    }
    const char* result(const State& state, Column& column, size_t row) const {
        if (state.count == 0)
            return giveNull(column, row);
        const Decimal sum{state.units, state.scale};
        Decimal& value = column.values<Decimal>()[row] = sum;
        return state.overflowed || (averages && !decimals::divide(sum, {state.count, 0}, value))
                   ? "the sum needs more than 38 digits. Round the values first, or cast them to float."
                   : nullptr;
    }
};

struct FloatSumRule {
    struct State {
        ExactSum sum;
        int64_t count = 0;
    };
    bool averages;

    static size_t add(State& state, const ColumnPtr* columns, size_t row) {
        constexpr size_t usualParts = 48;
        state.sum.add(columns[0]->values<double>()[row]);
        return state.count++ == 0 ? usualParts : 0;
    }
    const char* result(const State& state, Column& column, size_t row) const {
        if (state.count == 0)
            return giveNull(column, row);
        const std::optional<double> sum = state.sum.value();
        column.values<double>()[row] = sum.value_or(0) / (averages ? static_cast<double>(state.count) : 1);
        return sum ? nullptr : "the sum is too large for a float. Scale the values down first.";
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

    static size_t add(State& state, const ColumnPtr* columns, size_t row) {
        const Interval& duration = columns[0]->values<Interval>()[row];
        state = {state.micros + duration.micros, state.months + duration.months, state.days + duration.days,
                 state.count + 1};
        return 0;
    }
    const char* result(const State& state, Column& column, size_t row) const {
        if (state.count == 0)
            return giveNull(column, row);
        std::optional<Interval> value = makeInterval(state.months, state.days, state.micros);
        if (value && averages)
            value = scaleInterval(*value, 1, static_cast<double>(state.count));
        column.values<Interval>()[row] = value.value_or(Interval{});
        return value ? nullptr : "the sum is too long for a duration. Add up EXTRACT(EPOCH FROM …) instead.";
    }
};

struct JoinedTextRule {
    struct State {
        std::string text;
        bool hasAny = false;
        bool tooLong = false;
    };

    static size_t add(State& state, const ColumnPtr* columns, size_t row) {
        const size_t before = state.text.capacity();
        const std::string_view separator =
            state.hasAny && !columns[1]->isNull(row) ? columns[1]->texts()[row] : std::string_view();
        const std::string_view text = columns[0]->texts()[row];
        state.tooLong |=
            state.hasAny && state.text.size() + separator.size() + text.size() > maxGrownTextSize;
        state.hasAny = true;
        if (!state.tooLong)
            state.text.append(separator).append(text);
        return state.text.capacity() - before;
    }
    static const char* result(const State& state, Column& column, size_t row) {
        static const std::string tooLong = fmt::format(
            "the joined text would be longer than {} MB. Make the groups smaller.", maxGrownTextSize >> 20);
        if (state.tooLong || !state.hasAny)
            return state.tooLong ? tooLong.c_str() : giveNull(column, row);
        column.setText(row, state.text);
        return nullptr;
    }
};

enum class Choice : uint8_t { First, Last, Least, Greatest };

/// Keeps one of a group's cells.
template <class T>
struct ChoiceRule {
    static constexpr bool isText = std::is_same_v<T, std::string_view>;
    struct State {
        std::conditional_t<isText, std::string, T> value{};
        bool hasAny = false;
        bool isNull = true;
    };
    Choice choice;
    /// For text that is ordered by its looks.
    std::optional<Spelling> looks;

    bool precedes(const T& a, const T& b) const {
        if constexpr (std::is_same_v<T, Decimal>)
            return decimals::compare(a, b) < 0;
        else if constexpr (std::is_same_v<T, double>)
            return compareFloats(a, b) < 0;
        else if constexpr (std::is_same_v<T, Interval>)
            return nominalMicros(a) < nominalMicros(b);
        else if constexpr (isText)
            return looks ? compareByLooks(a, b, *looks) < 0 : a < b;
        else
            return a < b;
    }
    size_t add(State& state, const ColumnPtr* columns, size_t row) const {
        const T& value = columns[0]->values<T>()[row];
        if (state.hasAny && choice != Choice::Last &&
            (choice == Choice::First ||
             !(choice == Choice::Least ? precedes(value, state.value) : precedes(state.value, value))))
            return 0;
        state.hasAny = true;
        state.isNull = columns[0]->isNull(row);
        if constexpr (isText) {
            const size_t before = state.value.capacity();
            return state.value.assign(value).capacity() - before;
        } else {
            state.value = value;
            return 0;
        }
    }
    static const char* result(const State& state, Column& column, size_t row) {
        if (state.isNull)
            return giveNull(column, row);
        if constexpr (isText)
            column.setText(row, state.value);
        else
            column.values<T>()[row] = state.value;
        return nullptr;
    }
};

struct JsonExtremeRule {
    struct State {
        std::string json;
        /// Set once the group has both numbers and other values.
        std::string problem;
    };
    bool least;

    size_t add(State& state, const ColumnPtr* columns, size_t row) const {
        const std::string_view json = columns[0]->texts()[row];
        const size_t before = state.json.capacity();
        if (!state.json.empty() && state.problem.empty() && isJsonNumber(json) != isJsonNumber(state.json))
            state.problem =
                isJsonNumber(json) ? whyNotOrdered(json, state.json) : whyNotOrdered(state.json, json);
        if (state.json.empty() || compareJson(json, state.json) == (least ? -1 : 1))
            state.json.assign(json);
        return state.json.capacity() - before;
    }
    static const char* result(const State& state, Column& column, size_t row) {
        if (state.json.empty())
            return giveNull(column, row);
        column.setText(row, state.json);
        return state.problem.empty() ? nullptr : state.problem.c_str();
    }
};

Aggregator chooser(Choice choice, const ColumnType& argument, bool seesNulls) {
    // To be compared, cells must be values; to be passed on, they keep their spelling.
    const bool compares = choice == Choice::Least || choice == Choice::Greatest;
    const ColumnType type = compares && !argument.sample.looksOrdered ? ColumnType{argument.type} : argument;
    const auto looks = type.sample.looksOrdered ? std::optional(type.spelling) : std::nullopt;
    Aggregator aggregator = visitStorage(type.storage(), [&]<class T>(std::type_identity<T>) {
        return compares && type.type == Type::Json
                   ? aggregatorOf(JsonExtremeRule{choice == Choice::Least}, {std::nullopt}, type)
                   : aggregatorOf(ChoiceRule<T>{choice, looks}, {std::nullopt}, type, seesNulls);
    });
    aggregator.compares = compares;
    return aggregator;
}

Aggregator adder(const ColumnType& argument, bool averages) {
    if (isClock(argument.type))
        return aggregatorOf(DurationSumRule{averages}, {Type::Interval}, {Type::Interval});
    return argument.type == Type::Float
               ? aggregatorOf(FloatSumRule{averages}, {Type::Float}, {Type::Float})
               : aggregatorOf(DecimalSumRule{averages}, {Type::Decimal}, {Type::Decimal});
}

struct AggregateFunction {
    /// Its example is over a column n that holds NULL, 1, 2 and 2.
    FunctionDescription help;
    Aggregator (*make)(const ColumnType& argument);

    std::string_view name() const { return help.signature.substr(0, help.signature.find('(')); }
};

constexpr AggregateFunction aggregates[] = {
    {{"COUNT(value)",
      "How many values are not NULL. COUNT(*) counts rows. The examples are over NULL, 1, 2 and 2.",
      "COUNT(DISTINCT n)", "2"},
     [](const ColumnType&) { return aggregatorOf(CountRule(), {std::nullopt}, {Type::Int}); }},
    {{"SUM(number)", "The sum of numbers or durations, or NULL if there is no value.", "SUM(n)", "5"},
     [](const ColumnType& type) { return adder(type, false); }},
    {{"AVG(number)", "The mean of the values that are not NULL.", "AVG(DISTINCT n)", "1.5"},
     [](const ColumnType& type) { return adder(type, true); }},
    {{"MIN(value)", "The least value.", "MIN(n)", "1"},
     [](const ColumnType& type) { return chooser(Choice::Least, type, false); }},
    {{"MAX(value)", "The greatest value.", "MAX(n)", "2"},
     [](const ColumnType& type) { return chooser(Choice::Greatest, type, false); }},
    {{"FIRST(value)", "The value in the first row, even a NULL.", "FIRST(n) IS NULL", "true"},
     [](const ColumnType& type) { return chooser(Choice::First, type, true); }},
    {{"LAST(value)", "The value in the last row, even a NULL.", "LAST(n)", "2"},
     [](const ColumnType& type) { return chooser(Choice::Last, type, true); }},
    {{"ANY_VALUE(value)", "The first value that is not NULL.", "ANY_VALUE(n)", "1"},
     [](const ColumnType& type) { return chooser(Choice::First, type, false); }},
    {{"STRING_AGG(text [, separator])", "The texts joined, by default with a comma and a space.",
      "STRING_AGG(n, '-')", "1-2-2"},
     [](const ColumnType&) {
         return aggregatorOf(JoinedTextRule(), {Type::Text, Type::Text}, {Type::Text});
     }}};

const AggregateFunction* findAggregate(std::string_view name) {
    return std::ranges::find(aggregates, name, &AggregateFunction::name);
}

}

void registerAggregates(FunctionRegistry& functions) {
    for (const AggregateFunction& function : aggregates)
        functions.family(aggregateFamily).add(function.help, {});
}

bool isAggregate(std::string_view name) {
    return findAggregate(name) != std::end(aggregates);
}

Aggregator aggregatorFor(std::string_view name, const ColumnType* argument) {
    return argument ? findAggregate(name)->make(*argument) : aggregatorOf(CountRule(), {}, {Type::Int});
}

}
