#pragma once

#include "runtime/values/calendar.h"
#include "runtime/values/decimal.h"

#include <string_view>

/// Arithmetic on intervals. Each function gives nothing where the result is out of range.
namespace rowflow {

/// Reads "1 year 2 months", "1.5 hours ago", "3 days 04:05:06" and "P1DT2H".
std::optional<Interval> parseInterval(std::string_view text);

/// The length with 30 days to a month, by which intervals are compared.
constexpr Int128 nominalMicros(const Interval& interval) {
    return (Int128{interval.months} * 30 + interval.days) * microsPerDay + interval.micros;
}

constexpr Interval negated(const Interval& interval) {
    return {-interval.months, -interval.days, -interval.micros};
}

std::optional<Interval> makeInterval(Int128 months, Int128 days, Int128 micros);

/// The same nominal length with no months or days, unless that is out of range.
Interval asHours(const Interval& interval);

std::optional<Interval> addIntervals(const Interval& a, const Interval& b);

/// Times `factor`, over `divisor`. Fractions of months and days move down to the smaller units.
std::optional<Interval> scaleInterval(const Interval& interval, double factor, double divisor);

/// Adds months, keeping the day within its month; then days; then the time.
std::optional<int64_t> addToTime(int64_t micros, const Interval& interval);

/// In days and a time.
Interval timeBetween(int64_t later, int64_t earlier);

}
