#include "runtime/values/time_text.h"

#include "runtime/text/ascii.h"
#include "runtime/values/date_format.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/intervals.h"
#include "runtime/values/time_reader.h"
#include "runtime/values/zone_abbreviations.h"

#include <fmt/format.h>

namespace rowflow {
namespace {

char* writeDigits(char* out, int64_t value, int digits) {
    for (int i = digits - 1; i >= 0; --i, value /= 10)
        out[i] = static_cast<char>('0' + value % 10);
    return out + digits;
}

/// Writes what follows the hours: minutes, seconds and any fraction.
char* writeAfterHours(char* out, int64_t micros) {
    const int64_t seconds = micros / microsPerSecond;
    *out++ = ':';
    out = writeDigits(out, seconds / 60 % 60, 2);
    *out++ = ':';
    out = writeDigits(out, seconds % 60, 2);
    if (micros % microsPerSecond == 0)
        return out;
    *out++ = '.';
    out = writeDigits(out, micros % microsPerSecond, 6);
    while (out[-1] == '0')
        --out;
    return out;
}

char* writeDateAndTime(char* out, int64_t micros, char between) {
    const Date date = dateOf(micros);
    const int64_t sinceMidnight = micros - midnightOf(date);
    out = writeValue(out, date);
    *out++ = between;
    return writeAfterHours(writeDigits(out, sinceMidnight / (3600 * microsPerSecond), 2), sinceMidnight);
}

/// A short cut for 2026-03-14 and 2026-03-14 09:30:00, with or without T and Z.
bool parseIsoTime(std::string_view text, ParsedTime& time) {
    time.hasTime = text.size() != 10;
    time.hasZone = text.size() == 20 && text[19] == 'Z';
    if ((time.hasTime && !time.hasZone && text.size() != 19) || text[4] != '-' || text[7] != '-')
        return false;
    bool allDigits = true;
    const auto pairAt = [&](size_t at) {
        allDigits &= isDigit(text[at]) && isDigit(text[at + 1]);
        return (text[at] - '0') * 10 + (text[at + 1] - '0');
    };
    const std::optional<Date> date = makeDate(pairAt(0) * 100 + pairAt(2), pairAt(5), pairAt(8));
    if (!date)
        return false;
    time.micros = midnightOf(*date);
    if (!time.hasTime)
        return allDigits;
    const int hour = pairAt(11);
    const int minute = pairAt(14);
    const int second = pairAt(17);
    time.micros += (hour * 3600 + minute * 60 + second) * microsPerSecond;
    return allDigits && (text[10] == ' ' || text[10] == 'T') && text[13] == ':' && text[16] == ':' &&
           hour < 24 && minute < 60 && second < 60;
}

using ShortYears = TimeReader::ShortYears;

ShortYears shortYearsOf(const Spelling& spelling) {
    return spelling.shortYears ? ShortYears::UpToTenYearsAhead : ShortYears::None;
}

bool isOpenClock(std::string_view text, const Spelling& spelling) {
    if (spelling.dateFormat != openClockFormat)
        return false;
    const auto clock = TimeReader(text).readClockAlone();
    return clock && !clock->hasSeconds && !clock->hasFractionOfMinutes;
}

/// The length that a clock shows. Two numbers are hours and minutes, unless the format or a fraction says
/// that they are minutes and seconds.
std::optional<int64_t> parseClock(std::string_view text, const Spelling& spelling) {
    const std::string& format = spelling.dateFormat;
    if (const auto byFormat = format.empty() ? std::nullopt : parseClockByFormat(text, format))
        return byFormat;
    const auto clock = TimeReader(text).readClockAlone();
    if (!clock)
        return std::nullopt;
    if (clock->hasFractionOfMinutes || (!clock->hasSeconds && format.starts_with("MI")))
        return (clock->hours * 60 + clock->minutes) * microsPerSecond + clock->fraction;
    return clock->micros();
}

}

char* writeValue(char* out, Date value) {
    const auto civil = civilDate(value);
    out = writeDigits(out, static_cast<int>(civil.year()), 4);
    *out++ = '-';
    out = writeDigits(out, static_cast<unsigned>(civil.month()), 2);
    *out++ = '-';
    return writeDigits(out, static_cast<unsigned>(civil.day()), 2);
}

char* writeValue(char* out, Timestamp value) {
    return writeDateAndTime(out, value.micros, ' ');
}

char* writeValue(char* out, Instant value) {
    out = writeDateAndTime(out, value.micros, 'T');
    *out++ = 'Z';
    return out;
}

char* writeValue(char* out, TimeOfDay value) {
    return writeValue(out, Interval{0, 0, value.micros});
}

char* writeValue(char* out, const Interval& value) {
    char* const start = out;
    // After a negative part a positive one shows its sign, so that it is not read as negative too.
    const char* plus = "";
    for (const auto& [count, unit] :
         {std::pair{value.months / 12, "year"}, {value.months % 12, "mon"}, {value.days, "day"}}) {
        if (count == 0)
            continue;
        out = fmt::format_to(out, "{}{} {}{} ", count < 0 ? "" : plus, count, unit, count == 1 ? "" : "s");
        plus = count < 0 ? "+" : "";
    }
    if (value.micros == 0 && out != start)
        return out - 1;
    const int64_t size = std::abs(value.micros);
    out = fmt::format_to(out, "{}{:02}", value.micros < 0 ? "-" : plus, size / (3600 * microsPerSecond));
    return writeAfterHours(out, size);
}

std::optional<ParsedTime> parseTime(std::string_view text, const Spelling& spelling) {
    // One result, filled in place: copying a struct just written field by field stalls the processor.
    std::optional<ParsedTime> time;
    if (!spelling.dateFormat.empty())
        time = parseByFormat(text, spelling);
    if (!time && !parseIsoTime(text, time.emplace()))
        time = TimeReader(text, spelling.americanZones).read(spelling.dateOrder, shortYearsOf(spelling));
    return time;
}

bool isAmbiguousDate(std::string_view text) {
    return !parseTime(text, {}) && (TimeReader(text).read(DateOrder::DayFirst, ShortYears::All) ||
                                    TimeReader(text).read(DateOrder::MonthFirst, ShortYears::All));
}

std::string_view unknownZoneIn(std::string_view text, const Spelling& spelling) {
    for (const DateOrder order : {DateOrder::DayFirst, DateOrder::MonthFirst}) {
        TimeReader reader(text, spelling.americanZones);
        if (!reader.read(order, ShortYears::All) && !reader.zone().empty() &&
            !offsetOfZone(reader.zone(), spelling.americanZones))
            return reader.zone();
    }
    return {};
}

std::optional<TimeOfDay> parseTimeOfDay(std::string_view text, const Spelling& spelling) {
    const auto micros = isOpenClock(text, spelling) ? std::nullopt : parseClock(text, spelling);
    return micros && *micros <= microsPerDay ? std::optional(TimeOfDay{*micros}) : std::nullopt;
}

std::optional<Interval> parseDuration(std::string_view text, const Spelling& spelling) {
    text = trimAscii(text);
    const bool isNegative = text.starts_with('-');
    const std::string_view size = text.substr(isNegative ? 1 : 0);
    if (isOpenClock(size, spelling))
        return std::nullopt;
    if (const std::optional<int64_t> micros = parseClock(size, spelling))
        return Interval{0, 0, isNegative ? -*micros : *micros};
    return parseInterval(text);
}

int lastShortYear() {
    static const int year = static_cast<int>(civilDate(dateOf(currentInstant().micros)).year()) + 10;
    return year;
}

}
