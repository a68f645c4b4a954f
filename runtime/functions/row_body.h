#pragma once

#include "runtime/functions/function.h"

#include <array>
#include <new>
#include <optional>

namespace rowflow {

using Text = std::string_view;

/// Compact JSON. A text argument is parsed.
struct JsonText {
    Text text;
};

/// Any value, encoded as JSON. A text argument becomes a JSON string.
struct AsJson {
    Text text;
};

struct Bytes {
    Text bytes;
};

/// What the clock shows for a date, a timestamp or, in UTC, an instant.
struct Clock {
    int64_t micros;
};

namespace detail {

template <class T, Type ValueType, class Cell = T, Conversion How = Conversion::Exact>
struct ValueBinding {
    static constexpr Parameter parameter{ValueType, How};
    static decltype(auto) read(const Argument& argument, size_t row) {
        const Cell& cell = static_cast<const Cell*>(argument.values)[row & argument.mask];
        if constexpr (std::is_same_v<T, Cell>)
            return cell;
        else
            return T{cell};
    }
};

/// Ties a C++ type to a parameter. Any type without a binding of its own is prepared from text.
template <class T>
struct Binding {
    static std::shared_ptr<const void> prepare(Text text) { return std::make_shared<T>(text); }
    static constexpr Parameter parameter{Type::Text, Conversion::Exact, false, prepare};
    static const T& read(const Argument& argument, size_t row) {
        return *static_cast<const T*>(static_cast<const void* const*>(argument.values)[row & argument.mask]);
    }
};

// clang-format off
template <> struct Binding<Text> : ValueBinding<Text, Type::Text> {};
template <> struct Binding<bool> : ValueBinding<bool, Type::Bool> {};
template <> struct Binding<int64_t> : ValueBinding<int64_t, Type::Int> {};
template <> struct Binding<Decimal> : ValueBinding<Decimal, Type::Decimal> {};
template <> struct Binding<double> : ValueBinding<double, Type::Float> {};
template <> struct Binding<Date> : ValueBinding<Date, Type::Date> {};
template <> struct Binding<Timestamp> : ValueBinding<Timestamp, Type::Timestamp> {};
template <> struct Binding<Instant> : ValueBinding<Instant, Type::Instant> {};
template <> struct Binding<TimeOfDay> : ValueBinding<TimeOfDay, Type::Time> {};
template <> struct Binding<Interval> : ValueBinding<Interval, Type::Interval> {};
template <> struct Binding<JsonText> : ValueBinding<JsonText, Type::Json, Text> {};
template <> struct Binding<AsJson> : ValueBinding<AsJson, Type::Json, Text, Conversion::Encode> {};
template <> struct Binding<Bytes> : ValueBinding<Bytes, Type::Bytes, Text> {};
template <> struct Binding<Clock> : ValueBinding<Clock, Type::Instant, int64_t, Conversion::AsUtc> {};
// clang-format on

template <class T>
struct Binding<std::optional<T>> {
    static constexpr Parameter parameter{Binding<T>::parameter.type, Binding<T>::parameter.conversion, true};
    static std::optional<T> read(const Argument& argument, size_t row) {
        return argument.nulls[row & argument.mask] ? std::nullopt
                                                   : std::optional(Binding<T>::read(argument, row));
    }
};

}

/// As a body's last parameter: all the remaining arguments, each of which may be NULL.
template <class T>
class Rest {
public:
    Rest(std::span<const Argument> arguments, size_t row) : arguments_(arguments), row_(row) {}

    size_t size() const { return arguments_.size(); }
    std::optional<T> operator[](size_t index) const {
        return detail::Binding<std::optional<T>>::read(arguments_[index], row_);
    }

private:
    std::span<const Argument> arguments_;
    size_t row_;
};

namespace detail {

template <class T>
struct Binding<Rest<T>> : Binding<std::optional<T>> {};

template <class T>
inline constexpr bool isRest = false;
template <class T>
inline constexpr bool isRest<Rest<T>> = true;

template <class Body, bool TakesCall, class Result, class... Values>
struct RowLoop {
    template <class T, size_t Index>
    static decltype(auto) read(const Argument* fixed, const Call& call, size_t row) {
        if constexpr (isRest<T>)
            return T(call.arguments.subspan(Index), row);
        else
            return Binding<T>::read(fixed[Index], row);
    }

    template <size_t... Index>
    static void loop(const Body& body, Call& call, std::index_sequence<Index...>) {
        // Local copies stay in registers, though the body writes through pointers.
        const std::array<Argument, sizeof...(Values)> fixed{
            (isRest<Values> ? Argument{} : call.arguments[Index])...};
        const bool* skipped = call.result.nulls();
        Result* results = call.result.values<Result>();
        // Each result is made in its cell: a copy of a struct just written field by field is slow.
        for (size_t row = 0, rows = call.result.size(); row < rows; ++row) {
            if (skipped[row]) {
                results[row] = Result{};
            } else if constexpr (TakesCall) {
                call.row = row;
                new (results + row) Result(body(call, read<Values, Index>(fixed.data(), call, row)...));
            } else {
                new (results + row) Result(body(read<Values, Index>(fixed.data(), call, row)...));
            }
        }
    }

    static void run(const void* body, Call& call) {
        if constexpr (std::is_empty_v<Body>)
            loop(Body(), call, std::index_sequence_for<Values...>());
        else
            loop(*static_cast<const Body*>(body), call, std::index_sequence_for<Values...>());
    }

    static Overload overload(const Body& body) {
        static constexpr std::array<Parameter, sizeof...(Values)> parameters{Binding<Values>::parameter...};
        std::shared_ptr<const void> state;
        if constexpr (!std::is_empty_v<Body>)
            state = std::make_shared<Body>(body);
        return {parameters, (isRest<Values> || ...), Binding<Result>::parameter.type, run, std::move(state)};
    }
};

template <class Body, class Result, class... Values>
RowLoop<Body, false, Result, std::decay_t<Values>...> loopFor(Result (Body::*)(Values...) const);
template <class Body, class Result, class... Values>
RowLoop<Body, true, Result, std::decay_t<Values>...> loopFor(Result (Body::*)(Call&, Values...) const);

}

/// An overload made from a lambda that computes one row. Any thread may call the lambda, and the same
/// arguments must give the same result. Its parameters are an optional `Call&`, and then any of:
///
/// - `Text`, `bool`, `int64_t`, `Decimal`, `double`, `Date`, `Timestamp`, `Instant`, `TimeOfDay`,
///   `Interval`, `JsonText` and `Bytes`, which are also the types of results; `AsJson` and `Clock`;
/// - `std::optional` of one of those, to see NULLs; or `Rest` of one, last;
/// - a class made from `Text`, such as a compiled pattern. It is made once for a constant, before the
///   run, and its constructor throws Error to refuse the text.
template <class Body>
Overload rowBody(const Body& body) {
    return decltype(detail::loopFor(&Body::operator()))::overload(body);
}

}
