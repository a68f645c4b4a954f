#include "expressions/functions/families.h"
#include "expressions/functions/spelled.h"
#include "runtime/functions/row_body.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"

#include <cmath>

namespace rowflow {
namespace {

template <class A, class B>
[[gnu::cold, gnu::noinline]] Call::NoValue overflow(Call& call, A a, char symbol, B b) {
    Text problem = "is outside the years 1 to 9999";
    if constexpr (std::is_same_v<A, int64_t>)
        problem = "does not fit the 64 bits of an int. Cast one side to decimal";
    else if constexpr (std::is_same_v<A, Decimal>)
        problem = "needs more than a decimal's 38 digits. ROUND one side first, or cast it to float";
    else if constexpr (std::is_same_v<A, double>)
        problem = "is outside the range of a float";
    else if constexpr (std::is_same_v<A, Interval>)
        problem = "is outside the range of a duration";
    return call.fail("{} {} {} {}.", spelled(a), symbol, spelled(b), problem);
}

template <class T>
[[gnu::cold, gnu::noinline]] Call::NoValue divisionByZero(Call& call, T dividend) {
    return call.fail(
        "Division by zero: {} cannot be divided by 0. Write NULLIF(divisor, 0) to get NULL instead.",
        spelled(dividend));
}

double checkedFloat(Call& call, double a, char symbol, double b, double result) {
    const bool vanished = result == 0 && a != 0 && b != 0 && (symbol == '*' || symbol == '/');
    if ((std::isinf(result) || vanished) && std::isfinite(a) && std::isfinite(b))
        return overflow(call, a, symbol, b);
    return result;
}

template <char Symbol>
Overload onInts() {
    return rowBody([](Call& call, int64_t a, int64_t b) -> int64_t {
        int64_t result = 0;
        const bool overflows = Symbol == '+'   ? __builtin_add_overflow(a, b, &result)
                               : Symbol == '-' ? __builtin_sub_overflow(a, b, &result)
                                               : __builtin_mul_overflow(a, b, &result);
        if (overflows)
            return overflow(call, a, Symbol, b);
        return result;
    });
}

[[gnu::noinline]] Decimal onAnyDecimals(Call& call, const Decimal& a, char symbol, const Decimal& b) {
    if (symbol == '/' && b.units == 0)
        return divisionByZero(call, a);
    Decimal result{};
    const bool fits = symbol == '/'   ? decimals::divide(a, b, result)
                      : symbol == '*' ? decimals::multiplyWide(a, b, result)
                                      : decimals::addWide(a, symbol == '-' ? decimals::negate(b) : b, result);
    if (!fits)
        overflow(call, a, symbol, b);
    return {fits ? result.units : 0, fits ? result.scale : 0};
}

template <char Symbol>
Overload onDecimals() {
    return rowBody([](Call& call, const Decimal& a, const Decimal& b) {
        if (Symbol == '*' && decimals::multiplyNarrowly(a, b))
            return decimals::multiplyNarrow(a, b);
        if ((Symbol == '+' || Symbol == '-') && decimals::alignNarrowly(a, b))
            return decimals::addNarrow(a, b, Symbol == '-');
        return onAnyDecimals(call, a, Symbol, b);
    });
}

template <char Symbol>
Overload onFloats() {
    return rowBody([](Call& call, double a, double b) -> double {
        if (Symbol == '/' && b == 0 && !std::isnan(a))
            return divisionByZero(call, a);
        return checkedFloat(call, a, Symbol, b,
                            Symbol == '+'   ? a + b
                            : Symbol == '-' ? a - b
                            : Symbol == '*' ? a * b
                                            : a / b);
    });
}

Date moveDate(Call& call, Date date, char symbol, int64_t days) {
    const Int128 moved = Int128{date.days} + (symbol == '+' ? Int128{days} : -Int128{days});
    if (moved < firstDate.days || moved > lastDate.days)
        return overflow(call, date, symbol, days);
    return {static_cast<int32_t>(moved)};
}

template <class Time>
Time moveTime(Call& call, Time time, char symbol, const Interval& interval) {
    if (const auto moved = addToTime(time.micros, symbol == '+' ? interval : negated(interval)))
        return {*moved};
    return overflow(call, time, symbol, interval);
}

template <class Time>
Overload timeAndInterval(char symbol) {
    return rowBody([symbol](Call& call, Time time, Interval interval) {
        return moveTime(call, time, symbol, interval);
    });
}

template <class Time>
Overload intervalAndTime() {
    return rowBody(
        [](Call& call, Interval interval, Time time) { return moveTime(call, time, '+', interval); });
}

Overload dateAndDays(char symbol) {
    return rowBody(
        [symbol](Call& call, Date date, int64_t days) { return moveDate(call, date, symbol, days); });
}

Overload onIntervals(char symbol) {
    return rowBody([symbol](Call& call, Interval a, Interval b) -> Interval {
        if (const auto sum = addIntervals(a, symbol == '+' ? b : negated(b)))
            return *sum;
        return overflow(call, a, symbol, b);
    });
}

/// Round the clock: 23:00 and two hours is 01:00.
TimeOfDay moveClock(TimeOfDay time, int64_t micros) {
    return {(time.micros + micros % microsPerDay + microsPerDay) % microsPerDay};
}

Interval scale(Call& call, const Interval& interval, char symbol, double number) {
    if (symbol == '/' && number == 0)
        return divisionByZero(call, interval);
    if (const auto scaled =
            symbol == '*' ? scaleInterval(interval, number, 1) : scaleInterval(interval, 1, number))
        return *scaled;
    return overflow(call, interval, symbol, number);
}

Overload intervalAndNumber(char symbol) {
    return rowBody([symbol](Call& call, Interval interval, double number) {
        return scale(call, interval, symbol, number);
    });
}

void addSums(FunctionRegistry& functions) {
    functions.addOperator(
        "+", {onInts<'+'>(), onDecimals<'+'>(), onFloats<'+'>(), dateAndDays('+'),
              rowBody([](Call& call, int64_t days, Date date) { return moveDate(call, date, '+', days); }),
              timeAndInterval<Timestamp>('+'), timeAndInterval<Instant>('+'), intervalAndTime<Timestamp>(),
              intervalAndTime<Instant>(), onIntervals('+'),
              rowBody([](TimeOfDay time, Interval interval) { return moveClock(time, interval.micros); }),
              rowBody([](Interval interval, TimeOfDay time) { return moveClock(time, interval.micros); }),
              // Short durations are guessed to be times of day, and their sum may pass 24 hours.
              rowBody([](TimeOfDay a, TimeOfDay b) {
                  return Interval{0, 0, a.micros + b.micros};
              }),
              rowBody([](int64_t value) { return value; }), rowBody([](Decimal value) { return value; }),
              rowBody([](double value) { return value; })});
    functions.addOperator(
        "-", {onInts<'-'>(), onDecimals<'-'>(), onFloats<'-'>(),
              rowBody([](Date a, Date b) -> int64_t { return a.days - b.days; }), dateAndDays('-'),
              rowBody([](Timestamp a, Timestamp b) { return timeBetween(a.micros, b.micros); }),
              rowBody([](Instant a, Instant b) { return timeBetween(a.micros, b.micros); }),
              timeAndInterval<Timestamp>('-'), timeAndInterval<Instant>('-'), onIntervals('-'),
              rowBody([](TimeOfDay time, Interval interval) { return moveClock(time, -interval.micros); }),
              rowBody([](TimeOfDay a, TimeOfDay b) {
                  return Interval{0, 0, a.micros - b.micros};
              }),
              rowBody([](Call& call, int64_t value) -> int64_t {
                  if (value == INT64_MIN)
                      return overflow(call, int64_t{0}, '-', value);
                  return -value;
              }),
              rowBody([](Decimal value) { return decimals::negate(value); }),
              rowBody([](double value) { return -value; }),
              rowBody([](Interval interval) { return negated(interval); })});
}

void addProducts(FunctionRegistry& functions) {
    functions.addOperator("*", {onInts<'*'>(), onDecimals<'*'>(), onFloats<'*'>(), intervalAndNumber('*'),
                                rowBody([](Call& call, double number, Interval interval) {
                                    return scale(call, interval, '*', number);
                                })});
    functions.addOperator("/",
                          {onDecimals<'/'>(), onFloats<'/'>(), intervalAndNumber('/'),
                           rowBody([](Call& call, Interval a, Interval b) -> Decimal {
                               if (nominalMicros(b) == 0)
                                   return divisionByZero(call, a);
                               return onAnyDecimals(call, {nominalMicros(a), 0}, '/', {nominalMicros(b), 0});
                           })});

    const Overload intRemainder = rowBody([](Call& call, int64_t a, int64_t b) -> int64_t {
        if (b == 0)
            return divisionByZero(call, a);
        return b == -1 ? 0 : a % b;
    });
    const Overload decimalRemainder = rowBody([](Call& call, const Decimal& a, const Decimal& b) -> Decimal {
        if (b.units == 0)
            return divisionByZero(call, a);
        return decimals::remainder(a, b);
    });
    functions.addOperator("%", {intRemainder, decimalRemainder});
    functions.family("Numbers").add(
        {"MOD(a, b)", "The remainder of a divided by b, with the sign of a. Also a % b.", "MOD(17, 5)", "2"},
        {intRemainder, decimalRemainder});
}

}

void addArithmetic(FunctionRegistry& functions) {
    addSums(functions);
    addProducts(functions);
}

}
