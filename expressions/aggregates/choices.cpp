#include "expressions/aggregates/choices.h"

#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/float_order.h"
#include "runtime/values/intervals.h"
#include "runtime/values/json_scan.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"

#include <fmt/format.h>

namespace rowflow {
namespace {

constexpr uint64_t noPosition = UINT64_MAX;

template <class T>
struct ChoiceRule {
    static constexpr bool isText = std::is_same_v<T, std::string_view>;
    struct State {
        std::conditional_t<isText, std::string, T> value{};
        uint64_t position = noPosition;
        bool isNull = true;
    };

    Choice choice;
    /// For text that is ordered by its looks.
    std::optional<Spelling> looks;
    bool isJson = false;

    bool precedes(const T& a, const T& b) const {
        if constexpr (std::is_same_v<T, Decimal>)
            return decimals::compare(a, b) < 0;
        else if constexpr (std::is_same_v<T, double>)
            return compareFloats(a, b) < 0;
        else if constexpr (std::is_same_v<T, Interval>)
            return nominalMicros(a) < nominalMicros(b);
        else if constexpr (isText)
            return looks ? compareByLooks(a, b, *looks) < 0 : isJson ? compareJson(a, b) < 0 : a < b;
        else
            return a < b;
    }

    bool beats(const T& value, uint64_t position, const State& state) const {
        if (state.position == noPosition)
            return true;
        if (choice == Choice::First || choice == Choice::Last)
            return (position < state.position) == (choice == Choice::First);
        const auto isBetter = [this](const T& a, const T& b) {
            return choice == Choice::Least ? precedes(a, b) : precedes(b, a);
        };
        return position < state.position ? !isBetter(state.value, value) : isBetter(value, state.value);
    }

    size_t offer(State& state, const T& value, uint64_t position, bool isNull) const {
        if (position == noPosition || !beats(value, position, state))
            return 0;
        state.position = position;
        state.isNull = isNull;
        if constexpr (isText) {
            const size_t before = state.value.capacity();
            return state.value.assign(value).capacity() - before;
        } else {
            state.value = value;
            return 0;
        }
    }

    size_t add(State& state, const AggregateRow& row) const {
        return offer(state, row.value<T>(), row.position(), row.isNull());
    }
    size_t merge(State& state, const State& other) const {
        return offer(state, other.value, other.position, other.isNull);
    }

    static std::string result(const State& state, Column& column, size_t row) {
        if (state.isNull)
            column.setNull(row);
        else if constexpr (isText)
            column.setText(row, state.value);
        else
            column.values<T>()[row] = state.value;
        return {};
    }

    static void save(const State& state, std::string& bytes) {
        appendBytes(bytes, state.position);
        appendBytes(bytes, state.isNull);
        bytes += state.value;
    }

    size_t load(State& state, std::string_view bytes) const {
        const auto position = takeBytes<uint64_t>(bytes);
        const auto isNull = takeBytes<bool>(bytes);
        return offer(state, bytes, position, isNull);
    }
};

/// Chooses among the numbers and among the other values, since a group that has both has no order.
struct JsonChoiceRule {
    using Each = ChoiceRule<std::string_view>;
    struct State {
        Each::State number;
        Each::State other;
    };

    Each each;

    size_t add(State& state, const AggregateRow& row) const {
        return each.add(isJsonNumber(row.value<std::string_view>()) ? state.number : state.other, row);
    }

    size_t merge(State& state, const State& more) const {
        return each.merge(state.number, more.number) + each.merge(state.other, more.other);
    }

    static std::string result(const State& state, Column& column, size_t row) {
        if (!state.number.isNull && !state.other.isNull)
            return whyNotOrdered(state.number.value, state.other.value);
        return Each::result(state.number.isNull ? state.other : state.number, column, row);
    }

    static void save(const State& state, std::string& bytes) {
        std::string number;
        Each::save(state.number, number);
        appendBytes(bytes, number.size());
        Each::save(state.other, bytes += number);
    }

    size_t load(State& state, std::string_view bytes) const {
        const auto size = takeBytes<size_t>(bytes);
        return each.load(state.number, bytes.substr(0, size)) + each.load(state.other, bytes.substr(size));
    }
};

}

Aggregator chooser(Choice choice, const ColumnType& argument, bool seesNulls) {
    // To be compared, cells must be values; to be passed on, they keep their spelling.
    const bool compares = choice == Choice::Least || choice == Choice::Greatest;
    const ColumnType type = compares && !argument.sample.looksOrdered ? ColumnType{argument.type} : argument;
    const auto looks = type.sample.looksOrdered ? std::optional(type.spelling) : std::nullopt;
    Aggregator aggregator = visitStorage(type.storage(), [&]<class T>(std::type_identity<T>) {
        return compares && type.type == Type::Json
                   ? aggregatorOf(JsonChoiceRule{{choice, std::nullopt, true}}, {std::nullopt}, type)
                   : aggregatorOf(ChoiceRule<T>{choice, looks}, {std::nullopt}, type, seesNulls);
    });
    aggregator.compares = compares;
    return aggregator;
}

std::string whyNotOrdered(std::string_view number, std::string_view other) {
    constexpr size_t mostShown = 60;
    return fmt::format("it has both numbers, such as {}, and other values, such as {}. Say how to order "
                       "them, with CAST(… AS decimal) or CAST(… AS text).",
                       number, other.size() > mostShown ? inQuotes(other) : std::string(other));
}

}
