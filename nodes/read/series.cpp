#include "nodes/read/series.h"

#include "runtime/columns/convert.h"
#include "runtime/flow/settings.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"

#include <boost/range/irange.hpp>

#include <algorithm>

namespace rowflow {
namespace {

/// The distance between two Int128 may not fit one.
using Distance = unsigned __int128;

template <class T>
T valueAs(const ColumnPtr& cell, Type type, const char* setting) {
    RowErrors errors;
    const ColumnPtr value = convert(cell, type, errors);
    if (!errors.empty())
        throw SettingError(setting, errors.inRowOrder().front().message);
    return value->values<T>()[0];
}

[[noreturn]] void refuseZeroStep() {
    throw SettingError("step", "it is zero, so the rows would never end. Give a step above or below zero.");
}

uint64_t countSteps(Int128 first, Int128 last, Int128 step) {
    if (step == 0)
        refuseZeroStep();
    if (step > 0 ? last < first : last > first)
        return 0;
    const Distance span =
        static_cast<Distance>(std::max(first, last)) - static_cast<Distance>(std::min(first, last));
    const Distance steps = span / static_cast<Distance>(step > 0 ? step : -step);
    return static_cast<uint64_t>(std::min<Distance>(steps, INT64_MAX - 1)) + 1;
}

/// Of whole units, from which `make` gives a cell's value.
template <class Make>
Series evenSeries(Type type, Int128 first, Int128 last, Int128 step, Make make) {
    return {type, countSteps(first, last, step), [first, step, make](Column& column, uint64_t n) {
                Distance units = static_cast<Distance>(first) + static_cast<Distance>(step) * n;
                for (auto& cell : std::span(column.values<decltype(make(first))>(), column.size())) {
                    cell = make(static_cast<Int128>(units));
                    units += static_cast<Distance>(step);
                }
            }};
}

Series numberSeries(const Decimal& first, const Decimal& last, const Decimal& step) {
    const int32_t scale = std::max(first.scale, step.scale);
    const auto unitsOf = [&](const Decimal& number, const char* setting) {
        using decimals::Rounding;
        Decimal scaled{};
        if (!decimals::round(number, scale, step.units > 0 ? Rounding::Down : Rounding::Up, scaled))
            throw SettingError(setting, fmt::format("with {} decimals it has more than {} digits. Use fewer.",
                                                    scale, Decimal::maxDigits));
        return scaled.units;
    };
    const Int128 from = unitsOf(first, "first");
    const Int128 to = unitsOf(last, "last");
    const Int128 by = unitsOf(step, "step");
    if (scale == 0 && std::min(from, to) >= INT64_MIN && std::max(from, to) <= INT64_MAX)
        return evenSeries(Type::Int, from, to, by, [](Int128 units) { return static_cast<int64_t>(units); });
    return evenSeries(Type::Decimal, from, to, by, [scale](Int128 units) { return Decimal{units, scale}; });
}

/// Months count from `first` each time, so that 31 January leads to 28 February and then to 31 March.
template <class Make>
Series monthSeries(Type type, int64_t first, int64_t last, const Interval& step, Make make) {
    const auto nth = [first, step](Int128 n) {
        const std::optional<Interval> distance =
            makeInterval(n * step.months, n * step.days, n * step.micros);
        return distance ? addToTime(first, *distance) : std::nullopt;
    };
    const auto isWithin = [&](uint32_t n) {
        const std::optional<int64_t> time = nth(n);
        return time && (step.months > 0 ? *time <= last : *time >= last);
    };
    constexpr uint32_t monthsInCalendar = 12 * 10'000;
    const auto candidates = boost::irange(monthsInCalendar);
    return {type, *std::partition_point(candidates.begin(), candidates.end(), isWithin),
            [nth, make](Column& column, uint64_t n) {
                for (auto& cell : std::span(column.values<decltype(make(0))>(), column.size()))
                    cell = make(nth(n++).value_or(0));
            }};
}

template <class T>
Series timeSeries(Type type, int64_t first, int64_t last, const Interval& step) {
    const auto make = [](Int128 micros) {
        if constexpr (std::is_same_v<T, Date>)
            return dateOf(static_cast<int64_t>(micros));
        else
            return T{static_cast<int64_t>(micros)};
    };
    return step.months == 0 ? evenSeries(type, first, last, nominalMicros(step), make)
                            : monthSeries(type, first, last, step, make);
}

/// Beside a date, a number counts days, as it does in `date + 7`.
Interval stepInTime(const ColumnPtr& step, Type type) {
    if (type == Type::Date && (!step || isNumber(step->type().type))) {
        if (const auto days = makeInterval(0, step ? valueAs<int64_t>(step, Type::Int, "step") : 1, 0))
            return *days;
    }
    if (!step || !isClock(step->type().type))
        throw SettingError("step", fmt::format("the type {} needs a length of time as its step, such as "
                                               "INTERVAL '1 hour'.",
                                               typeName(type)));
    const auto length = valueAs<Interval>(step, Type::Interval, "step");
    const auto [least, most] = std::minmax<int64_t>({length.months, length.days, length.micros});
    if (length.months != 0 && least < 0 && most > 0)
        throw SettingError("step",
                           "its parts go in both directions. Step by months, and add the rest in a Compute.");
    if (type == Type::Time && length.months != 0)
        throw SettingError("step", "a time of day has no months. Give a step such as INTERVAL '1 hour'.");
    return length;
}

bool isLocalTime(Type type) {
    return type == Type::Date || type == Type::Timestamp;
}

}

Series makeSeries(const ColumnPtr& first, const ColumnPtr& last, const ColumnPtr& step) {
    const Type type = first->type().type;
    if (!isNumber(type) && !isTime(type) && type != Type::Time)
        throw SettingError(
            "first", fmt::format("it has the type {}. Give a number, a date or a time.", typeName(type)));
    if (const Type other = last->type().type;
        other != type && !(isNumber(type) && isNumber(other)) && !(isLocalTime(type) && isLocalTime(other)))
        throw SettingError("last", Message::of("it has the type {}, and {} has {}. Give both the same.",
                                               typeName(other), SettingKey{"first"}, typeName(type)));
    if (isNumber(type)) {
        if (step && !isNumber(step->type().type))
            throw SettingError("step",
                               "numbers need a number as their step. Write a date as DATE '2026-01-31'.");
        const auto from = valueAs<Decimal>(first, Type::Decimal, "first");
        const auto to = valueAs<Decimal>(last, Type::Decimal, "last");
        return numberSeries(from, to, step ? valueAs<Decimal>(step, Type::Decimal, "step") : Decimal{1, 0});
    }
    const Interval length = stepInTime(step, type);
    if (type == Type::Time)
        return timeSeries<TimeOfDay>(type, valueAs<TimeOfDay>(first, type, "first").micros,
                                     valueAs<TimeOfDay>(last, type, "last").micros, length);
    if (type == Type::Instant)
        return timeSeries<Instant>(type, valueAs<Instant>(first, type, "first").micros,
                                   valueAs<Instant>(last, type, "last").micros, length);
    const int64_t from = valueAs<Timestamp>(first, Type::Timestamp, "first").micros;
    const int64_t to = valueAs<Timestamp>(last, Type::Timestamp, "last").micros;
    return type == Type::Date && length.micros == 0
               ? timeSeries<Date>(type, from, to, length)
               : timeSeries<Timestamp>(Type::Timestamp, from, to, length);
}

}
