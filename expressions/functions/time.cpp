#include "expressions/functions/families.h"
#include "expressions/functions/number_pattern.h"
#include "expressions/functions/spelled.h"
#include "expressions/functions/time_units.h"
#include "expressions/functions/time_zone.h"
#include "expressions/functions/written_times.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"
#include "runtime/values/time_fields.h"
#include "runtime/values/time_pattern.h"

#include <cmath>

namespace rowflow {
namespace {

using Family = FunctionRegistry::Family;

/// A pattern that reads a `Time`. Which of the two it suits settles the type of TO_TIMESTAMP.
template <class Time>
struct PatternFor : TimePattern {
    explicit PatternFor(Text pattern) : TimePattern(pattern) {
        if (hasZone() != std::is_same_v<Time, Instant>)
            throw Error("The pattern {} has a time zone, so it must be a constant.", inQuotes(pattern));
    }
};

template <class Time>
Time inCalendar(Call& call, std::optional<int64_t> micros, int64_t source) {
    if (!micros || !isInCalendar(*micros))
        return call.fail("The result for {} is outside the years 1 to 9999.", spelled(Timestamp{source}));
    return {*micros};
}

Timestamp clockIn(Call& call, Instant time, const TimeZone& zone) {
    return inCalendar<Timestamp>(call, zone.clockAt(time).micros, time.micros);
}

int64_t parseBy(Call& call, Text text, const TimePattern& pattern, bool applyZone) {
    if (const auto time = pattern.parse(text, TimePattern::Fit::Loose, applyZone))
        return time->micros;
    return call.fail("{} is not a real date or time by the pattern {}. Correct one of them, or use TRY.",
                     inQuotes(text), inQuotes(pattern.text()));
}

template <class Time>
Overload toTimestamp() {
    return rowBody([](Call& call, Text text, const PatternFor<Time>& pattern) {
        return Time{parseBy(call, text, pattern, true)};
    });
}

Timestamp truncated(Call& call, const TruncationUnit& unit, int64_t micros) {
    return inCalendar<Timestamp>(call, unit.truncate(micros), micros);
}

Text formatted(Call& call, int64_t micros, const TimePattern& pattern, Text zone = {},
               int offsetMinutes = 0) {
    return call.finishText(pattern.write(call.startText(pattern.room()), micros, zone, offsetMinutes));
}

Decimal fieldOf(const TimeUnit& unit, WrittenTime time) {
    return unit.extract(unit.kind() == TimeUnit::Epoch ? time.micros - time.offsetMicros() : time.micros);
}

Decimal fieldOf(Call& call, const TimeUnit& unit, const Interval& interval) {
    if (const auto field = unit.extract(interval))
        return *field;
    return call.fail("The duration {} has no such field. Ask for its DAY or EPOCH.", spelled(interval));
}

Date dateFrom(Call& call, int64_t year, int64_t month, int64_t day) {
    if (const auto date = makeDate(year, month, day))
        return *date;
    return call.fail("There is no day {} in month {} of the year {}.", day, month, year);
}

/// In years, months, days and time, borrowing the days of the earlier time's month.
Interval age(int64_t later, int64_t earlier) {
    if (later < earlier)
        return negated(age(earlier, later));
    const TimeFields to(later);
    const TimeFields from(earlier);
    Interval gap{(to.year - from.year) * 12 + to.month - from.month, to.day - from.day,
                 to.sinceMidnight - from.sinceMidnight};
    if (gap.micros < 0) {
        gap.micros += microsPerDay;
        --gap.days;
    }
    if (gap.days < 0) {
        const auto monthEnd = std::chrono::year(from.year) / from.month / std::chrono::last;
        gap.days += static_cast<int32_t>(static_cast<unsigned>(monthEnd.day()));
        --gap.months;
    }
    return gap;
}

int64_t wholeUnits(const TruncationUnit& unit, int64_t from, int64_t to) {
    return (unit.kind() < TimeUnit::Month ? to - from : age(to, from).months) / unit.length();
}

template <int TimeFields::*Field>
void addDateField(const Family& family, const FunctionDescription& description) {
    family.add(description,
               {rowBody([](WrittenTime time) -> int64_t { return TimeFields(time.micros).*Field; }),
                rowBody([](Date date) -> int64_t { return TimeFields(midnightOf(date)).*Field; })});
}

void addFields(const Family& family) {
    addDateField<&TimeFields::year>(family, {"YEAR(date)", "The year of a date, timestamp or instant.",
                                             "YEAR(DATE '2026-08-19')", "2026"});
    addDateField<&TimeFields::month>(
        family, {"MONTH(date)", "The month, from 1 to 12.", "MONTH(DATE '2026-08-19')", "8"});
    addDateField<&TimeFields::day>(family,
                                   {"DAY(date)", "The day of the month.", "DAY(DATE '2026-08-19')", "19"});
    family.add({"EXTRACT(field FROM time)",
                "A field of a time or duration: MILLENNIUM to MICROSECOND, QUARTER, WEEK, ISOYEAR, DOW, "
                "ISODOW, DOY or EPOCH.",
                "EXTRACT(QUARTER FROM DATE '2026-08-01')", "3"},
               {rowBody([](const TimeUnit& unit, WrittenTime time) { return fieldOf(unit, time); }),
                rowBody([](const TimeUnit& unit, Date date) {
                    return withoutTrailingZeros(unit.extract(midnightOf(date)));
                }),
                rowBody([](Call& call, const TimeUnit& unit, Interval interval) {
                    return fieldOf(call, unit, interval);
                })});
    family.add(
        {"DATE_PART('field', time)", "As EXTRACT, but gives a float.",
         "DATE_PART('second', TIMESTAMP '2026-08-01 10:20:30.5')", "30.5"},
        {rowBody([](const TimeUnit& unit, WrittenTime time) { return nearestFloat(fieldOf(unit, time)); }),
         rowBody([](Call& call, const TimeUnit& unit, Interval interval) {
             return nearestFloat(fieldOf(call, unit, interval));
         })});
    family.add(
        {"DATE_TRUNC('unit', time [, zone])",
         "The start of the year, quarter, month, week, day, hour or other unit. An instant is cut in the "
         "zone, or else by the clock that is written in its cell.",
         "DATE_TRUNC('month', DATE '2026-08-19')", "2026-08-01 00:00:00"},
        {rowBody([](Call& call, const TruncationUnit& unit, Timestamp time) {
             return truncated(call, unit, time.micros);
         }),
         rowBody([](Call& call, const TruncationUnit& unit, WrittenTime time) {
             return Instant{truncated(call, unit, time.micros).micros -
                            (unit.kind() < TimeUnit::Day ? time.offsetMicros() : 0)};
         }),
         rowBody([](Call& call, const TruncationUnit& unit, Instant time, const TimeZone& zone) -> Instant {
             const Timestamp clock = clockIn(call, time, zone);
             const auto start = truncated(call, unit, clock.micros);
             // Within a day the offset is kept, which tells the two sides of a repeated hour apart.
             const int64_t micros = unit.kind() < TimeUnit::Day ? time.micros - (clock.micros - start.micros)
                                                                : zone.instantAt(start).micros;
             return inCalendar<Instant>(call, micros, time.micros);
         })});
    family.add({"AGE(later, earlier)", "The time between the two in years, months and days.",
                "AGE(DATE '2026-03-14', DATE '1990-01-10')", "36 years 2 mons 4 days"},
               {rowBody([](Timestamp later, Timestamp earlier) { return age(later.micros, earlier.micros); }),
                rowBody([](Instant later, Instant earlier) { return age(later.micros, earlier.micros); })});
    family.add({"DATE_DIFF('unit', from, to)",
                "How many whole years, quarters, months, weeks, days, hours or other units pass between two "
                "times; negative if the second is earlier.",
                "DATE_DIFF('year', DATE '1990-08-20', DATE '2026-08-19')", "35"},
               {rowBody([](const TruncationUnit& unit, Timestamp from, Timestamp to) {
                    return wholeUnits(unit, from.micros, to.micros);
                }),
                // Both are seen on the clock of the first.
                rowBody([](const TruncationUnit& unit, WrittenTime from, WrittenTime to) {
                    return wholeUnits(unit, from.micros, to.micros - to.offsetMicros() + from.offsetMicros());
                }),
                rowBody([](const TruncationUnit& unit, TimeOfDay from, TimeOfDay to) {
                    return wholeUnits(unit, from.micros, to.micros);
                })});
}

void addMaking(const Family& family) {
    family.add({"MAKE_DATE(year, month, day)", "The date with these fields.", "MAKE_DATE(2026, 12, 24)",
                "2026-12-24"},
               {rowBody([](Call& call, int64_t year, int64_t month, int64_t day) {
                   return dateFrom(call, year, month, day);
               })});
    family.add({"MAKE_TIMESTAMP(year, month, day, hour, minute, seconds)", "The timestamp with these fields.",
                "MAKE_TIMESTAMP(2026, 12, 24, 18, 0, 1.5)", "2026-12-24 18:00:01.5"},
               {rowBody([](Call& call, int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute,
                           double seconds) -> Timestamp {
                   const int64_t midnight = midnightOf(dateFrom(call, year, month, day));
                   if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds <= 60))
                       return call.fail("{}:{}:{} is not a time of day.", hour, minute, spelled(seconds));
                   return inCalendar<Timestamp>(call,
                                                midnight + (hour * 60 + minute) * 60 * microsPerSecond +
                                                    std::llrint(seconds * 1e6),
                                                midnight);
               })});
    family.add({"TO_DATE(text, pattern)", "The date that the text spells by a pattern.",
                "TO_DATE('24 Dec 26', 'DD Mon YY')", "2026-12-24"},
               {rowBody([](Call& call, Text text, const TimePattern& pattern) {
                   return dateOf(parseBy(call, text, pattern, false));
               })});
    family.add({"TO_TIMESTAMP(text, pattern)",
                "The timestamp that the text spells, or the instant if the pattern has a zone. "
                "TO_TIMESTAMP(seconds) is the instant that long after 1970 began.",
                "TO_TIMESTAMP('24.12.2026 6:05 pm', 'DD.MM.YYYY HH:MI am')", "2026-12-24 18:05:00"},
               {toTimestamp<Timestamp>(), toTimestamp<Instant>(),
                rowBody([](Call& call, Decimal seconds) -> Instant {
                    Decimal micros{};
                    if (!decimals::round(seconds, 6, decimals::Rounding::HalfAwayFromZero, micros) ||
                        !decimals::isNarrow(micros) || !isInCalendar(static_cast<int64_t>(micros.units)))
                        return call.fail("{} seconds from 1970 is outside the years 1 to 9999. If these are "
                                         "milliseconds, divide by 1000.",
                                         spelled(seconds));
                    return {static_cast<int64_t>(micros.units)};
                })});
    family.add({"TO_CHAR(value, pattern)", "A time or a number as text, by a pattern.",
                "TO_CHAR(DATE '2026-12-24', 'Dy, FMMonth DDth')", "Thu, December 24th"},
               {rowBody([](Call& call, WrittenTime time, const TimePattern& pattern) {
                    return formatted(call, time.micros, pattern, "UTC", time.offsetMinutes);
                }),
                rowBody([](Call& call, Timestamp time, const TimePattern& pattern) {
                    return formatted(call, time.micros, pattern);
                }),
                rowBody([](Call& call, TimeOfDay time, const TimePattern& pattern) {
                    return formatted(call, time.micros, pattern);
                }),
                rowBody([](Call& call, Decimal number, const NumberPattern& pattern) {
                    std::string& text = call.scratch();
                    pattern.write(text, number);
                    return call.keepText(text);
                })});
}

int64_t shifted(Call& call, int64_t micros, const Interval& offset) {
    return inCalendar<Timestamp>(call, addToTime(micros, offset), micros).micros;
}

void addZones(FunctionRegistry& functions) {
    functions.addOperator(
        "AT TIME ZONE",
        {rowBody([](Call& call, Instant time, const TimeZone& zone) { return clockIn(call, time, zone); }),
         rowBody([](Call& call, Timestamp time, const TimeZone& zone) {
             return inCalendar<Instant>(call, zone.instantAt(time).micros, time.micros);
         }),
         rowBody([](Call& call, Instant time, Interval offset) {
             return Timestamp{shifted(call, time.micros, offset)};
         }),
         rowBody([](Call& call, Timestamp time, Interval offset) {
             return Instant{shifted(call, time.micros, negated(offset))};
         }),
         rowBody([](Call& call, Text text, const TimeZone& zone) -> Timestamp {
             const auto time = parseTime(text, {});
             if (!time || !time->hasZone)
                 return call.fail("{} is not a time with an offset. For a local time, write CAST(… AS "
                                  "timestamp) AT TIME ZONE.",
                                  inQuotes(text));
             return clockIn(call, {time->micros}, zone);
         })});
}

}

void addTimeFunctions(FunctionRegistry& functions) {
    const Family family = functions.family("Time");
    family.add({"NOW()", "The instant at which the run started or, on a stream, took the row.",
                "NOW() > TIMESTAMP '2020-01-01'", "true"},
               {});
    family.add({"CURRENT_TIMESTAMP", "The same as NOW().", "CURRENT_TIMESTAMP = NOW()", "true"}, {});
    family.add({"CURRENT_DATE", "The date of NOW(), in UTC.", "CURRENT_DATE = CAST(NOW() AS date)", "true"},
               {});
    addFields(family);
    addMaking(family);
    addZones(functions);
}

}
