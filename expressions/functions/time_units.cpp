#include "expressions/functions/time_units.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/time_fields.h"

namespace rowflow {
namespace {

constexpr std::string_view unitNames[] = {
    "microsecond", "millisecond", "second",  "minute",     "hour",  "day", "week",   "month", "quarter",
    "year",        "decade",      "century", "millennium", "epoch", "dow", "isodow", "doy",   "isoyear"};

constexpr int64_t microsPerMinute = 60 * microsPerSecond;
constexpr int64_t microsPerHour = 60 * microsPerMinute;

TimeUnit::Kind kindNamed(std::string_view name, TimeUnit::Kind last) {
    const std::string small = lowerAscii(name);
    const std::string_view singular =
        std::string_view(small).substr(0, small.size() - (small.ends_with('s') ? 1 : 0));
    const std::vector<std::string> known(unitNames, unitNames + last + 1);
    const auto found = std::ranges::find(known, singular);
    if (found == known.end())
        throw Error("{} is not a unit that can be used here. {}", inQuotes(name), suggestName(name, known));
    return static_cast<TimeUnit::Kind>(found - known.begin());
}

/// For the units up to Hour.
Decimal clockField(TimeUnit::Kind kind, int64_t micros) {
    if (kind <= TimeUnit::Second)
        return {micros % microsPerMinute, 3 * kind};
    return {kind == TimeUnit::Minute ? micros / microsPerMinute % 60 : micros / microsPerHour, 0};
}

int calendarField(TimeUnit::Kind kind, const TimeFields& time) {
    switch (kind) {
        // clang-format off
    case TimeUnit::Day: return time.day;
    case TimeUnit::Week: return time.isoWeek();
    case TimeUnit::Month: return time.month;
    case TimeUnit::Quarter: return time.quarter();
    case TimeUnit::Decade: return time.year / 10;
    case TimeUnit::Century: return time.century();
    case TimeUnit::Millennium: return (time.year + 999) / 1000;
    case TimeUnit::DayOfWeek: return isoWeekday(time.date) % 7;
    case TimeUnit::IsoDayOfWeek: return isoWeekday(time.date);
    case TimeUnit::DayOfYear: return time.dayOfYear();
    case TimeUnit::IsoYear: return time.isoYear();
    default: return time.year;
        // clang-format on
    }
}

std::optional<Date> firstDayOf(TimeUnit::Kind kind, const TimeFields& time) {
    switch (kind) {
        // clang-format off
    case TimeUnit::Week: return Date{time.date.days - isoWeekday(time.date) + 1};
    case TimeUnit::Month: return Date{time.date.days - time.day + 1};
    case TimeUnit::Quarter: return makeDate(time.year, time.quarter() * 3 - 2, 1);
    case TimeUnit::Year: return makeDate(time.year, 1, 1);
    case TimeUnit::Decade: return makeDate(time.year - time.year % 10, 1, 1);
    case TimeUnit::Century: return makeDate(time.year - (time.year - 1) % 100, 1, 1);
    default: return makeDate(time.year - (time.year - 1) % 1000, 1, 1);
        // clang-format on
    }
}

}

TimeUnit::TimeUnit(std::string_view name, Kind last) : kind_(kindNamed(name, last)) {}

Decimal TimeUnit::extract(int64_t micros) const {
    if (kind_ == Epoch)
        return {micros, 6};
    if (kind_ <= Hour)
        return clockField(kind_, micros - midnightOf(dateOf(micros)));
    return {calendarField(kind_, TimeFields(micros)), 0};
}

std::optional<Decimal> TimeUnit::extract(const Interval& interval) const {
    const int years = interval.months / 12;
    const int months = interval.months % 12;
    if (kind_ <= Hour)
        return clockField(kind_, interval.micros);
    if (kind_ == Epoch) {
        // A year counts as 365.25 days, and a month as 30.
        const Int128 quarterDays = Int128{years} * 1461 + (Int128{months} * 30 + interval.days) * 4;
        return Decimal{quarterDays * (microsPerDay / 4) + interval.micros, 6};
    }
    if (kind_ == Week || kind_ > Epoch)
        return std::nullopt;
    const int fromDayOn[] = {interval.days, 0,          months,      months / 3 + 1,
                             years,         years / 10, years / 100, years / 1000};
    return Decimal{fromDayOn[kind_ - Day], 0};
}

int64_t TruncationUnit::length() const {
    static constexpr int64_t lengths[] = {
        1,   1000, microsPerSecond, microsPerMinute, microsPerHour, microsPerDay, 7 * microsPerDay, 1, 3, 12,
        120, 1200, 12'000};
    return lengths[kind()];
}

std::optional<int64_t> TruncationUnit::truncate(int64_t micros) const {
    if (kind() <= Day)
        return micros - (micros - midnightOf(firstDate)) % length();
    const std::optional<Date> start = firstDayOf(kind(), TimeFields(micros));
    return start ? std::optional(midnightOf(*start)) : std::nullopt;
}

}
