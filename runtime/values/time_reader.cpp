#include "runtime/values/time_reader.h"

#include "runtime/text/ascii.h"
#include "runtime/values/zone_abbreviations.h"

namespace rowflow {

TimeReader::TimeReader(std::string_view text, bool americanZones)
    : rest_(trimAscii(text)), americanZones_(americanZones) {}

std::optional<ParsedTime> TimeReader::read(DateOrder order, ShortYears shortYears) {
    shortYears_ = shortYears;
    skipWeekday();
    const std::optional<Date> date = readDate(order);
    if (!date)
        return std::nullopt;
    if (rest_.empty())
        return ParsedTime{midnightOf(*date)};
    // Web servers' logs have a colon there.
    if (!skip("T") && !skip(":") && !skip(" at ") && !skipAny(", "))
        return std::nullopt;
    return readAfter(*date);
}

std::optional<ParsedTime> TimeReader::readAfter(Date date) {
    const std::optional<Clock> clock = readClock(2);
    if (!clock || clock->hours > 23 || clock->hasFractionOfMinutes)
        return std::nullopt;
    ParsedTime time{midnightOf(date) + clock->micros(), true};
    if (!readZone(time) || !isInCalendar(time.micros))
        return std::nullopt;
    return time;
}

std::optional<TimeReader::Clock> TimeReader::readClockAlone() {
    const std::optional<Clock> clock = readClock(9);
    return rest_.empty() ? clock : std::nullopt;
}

TimeReader::Number TimeReader::number(int mostDigits) {
    Number read;
    for (; read.digits < mostDigits && !rest_.empty() && isDigit(rest_[0]); rest_.remove_prefix(1)) {
        read.value = read.value * 10 + (rest_[0] - '0');
        ++read.digits;
    }
    return read;
}

bool TimeReader::skip(std::string_view word) {
    const bool found = equalIgnoringAsciiCase(rest_.substr(0, word.size()), word);
    rest_.remove_prefix(found ? word.size() : 0);
    return found;
}

bool TimeReader::skipAny(std::string_view characters) {
    const size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
}

void TimeReader::skipSpaces() {
    while (skipAny(" ") || skip("\u202F") || skip("\u00A0")) {
    }
}

void TimeReader::skipWeekday() {
    if (rest_.empty() || !isAsciiLetter(rest_[0]))
        return;
    for (const std::string_view name : dayNames) {
        if (lowerAscii(rest_[0]) == lowerAscii(name[0]) &&
            (skip(name) || skip(name.substr(0, 5)) || skip(name.substr(0, 4)) || skip(name.substr(0, 3)))) {
            skipAny("., ");
            return;
        }
    }
}

void TimeReader::skipOrdinalEnding() {
    if (!rest_.empty() && isAsciiLetter(rest_[0]) && !skip("st") && !skip("nd") && !skip("rd"))
        skip("th");
}

int TimeReader::monthByName() {
    if (rest_.size() < 3 || !isAsciiLetter(rest_[0]))
        return 0;
    for (int month = 1; month <= 12; ++month) {
        const std::string_view name = monthNames[month - 1];
        // Guessing a column's type asks this of every word, and hardly any starts like a month.
        if (lowerAscii(rest_[0]) != lowerAscii(name[0]) || lowerAscii(rest_[1]) != name[1])
            continue;
        if (skip(name) || (month == 9 && skip("Sept")) || skip(name.substr(0, 3)))
            return month;
    }
    return 0;
}

std::optional<Date> TimeReader::readDate(DateOrder order) {
    if (const int month = monthByName(); month > 0)
        return readAfterMonth(month);
    const Number first = number();
    skipOrdinalEnding();
    if (rest_.empty() || first.digits == 0)
        return std::nullopt;
    if (first.digits == 4 && (skip("年") || skip("년"))) {
        const auto numberBefore = [this](std::string_view chinese, std::string_view korean) {
            skipAny(" ");
            const int value = number(2).value;
            return skip(chinese) || skip(korean) ? value : 0;
        };
        const int month = numberBefore("月", "월");
        return makeDate(first.value, month, numberBefore("日", "일"));
    }
    // SAS writes 14MAR2026.
    if (const int month = first.isSmall() ? monthByName() : 0; month > 0)
        return withYear(month, first.value);
    const std::string_view mark = rest_.substr(0, 1);
    if (mark != "-" && mark != "/" && mark != "." && mark != " ")
        return std::nullopt;
    rest_.remove_prefix(rest_.starts_with(". ") ? 2 : 1);
    if (const int month = monthByName(); month > 0) {
        if (!skipAny(",. -/"))
            return std::nullopt;
        return first.digits == 4 ? makeDate(first.value, month, number(2).value)
                                 : withYear(month, first.value);
    }
    const Number second = number(2);
    if (mark == " " || !second.isSmall() || !skip(mark))
        return std::nullopt;
    if (mark == ".")
        skip(" ");
    if (first.digits == 4) {
        const Number day = number(2);
        // Korean and Hungarian dates end in a point.
        if (mark == "." && (rest_ == "." || rest_.starts_with(". ")))
            skip(".");
        return makeDate(first.value, second.value, day.value);
    }
    if (order == DateOrder::Unknown) {
        if (mark == "." || first.value > 12 || first.value == second.value)
            order = DateOrder::DayFirst;
        else if (second.value > 12)
            order = DateOrder::MonthFirst;
        else
            return std::nullopt;
    }
    if (!first.isSmall())
        return std::nullopt;
    // 1.2.10 is a version.
    if (mark == "." && first.digits + second.digits < 4)
        shortYears_ = ShortYears::None;
    return order == DateOrder::DayFirst ? withYear(second.value, first.value)
                                        : withYear(first.value, second.value);
}

std::optional<Date> TimeReader::readAfterMonth(int month) {
    skipAny(" .-/");
    const Number day = number(2);
    skipOrdinalEnding();
    const std::string_view afterDay = rest_;
    if (!skipAny(", -/"))
        return std::nullopt;
    if (rest_.substr(0, 3).find(':') == std::string_view::npos)
        return withYear(month, day.value);
    // Unix puts the year last: Mar 14 09:30:00 UTC 2026.
    const size_t lastSpace = afterDay.rfind(' ');
    if (lastSpace == std::string_view::npos || afterDay.size() - lastSpace != 5 || lastSpace == 0)
        return std::nullopt;
    rest_ = afterDay.substr(lastSpace + 1);
    const Number year = number();
    rest_ = afterDay.substr(0, lastSpace);
    return year.digits == 4 ? makeDate(year.value, month, day.value) : std::nullopt;
}

std::optional<Date> TimeReader::withYear(int month, int day) {
    const Number year = number();
    if (year.digits == 4)
        return makeDate(year.value, month, day);
    const bool passes = shortYears_ == ShortYears::All || (shortYears_ == ShortYears::UpToTenYearsAhead &&
                                                           2000 + year.value <= lastShortYear());
    return year.digits == 2 && passes ? makeDate(2000 + year.value, month, day) : std::nullopt;
}

std::optional<TimeReader::Clock> TimeReader::readClock(int mostHourDigits) {
    const Number hour = number(mostHourDigits);
    // After a date, Oracle writes 09.30.00.
    const bool hasPoints = mostHourDigits == 2 && rest_.size() >= 6 && rest_[0] == '.' && rest_[3] == '.';
    const std::string_view mark = hasPoints ? "." : ":";
    const bool hasMinutes = skip(mark);
    const Number minute = hasMinutes ? number(2) : Number{0, 2};
    const bool hasSeconds = skip(mark);
    const Number second = hasSeconds ? number(2) : Number{0, 2};
    if (hour.digits == 0 || minute.digits != 2 || minute.value > 59 || second.digits != 2 ||
        second.value > 59)
        return std::nullopt;
    Clock clock{
        .hours = hour.value, .minutes = minute.value, .seconds = second.value, .hasSeconds = hasSeconds};
    if (hasMinutes && (skip(".") || skip(","))) {
        Number fraction = number(6);
        if (fraction.digits == 0)
            return std::nullopt;
        for (; fraction.digits < 6; ++fraction.digits)
            fraction.value *= 10;
        clock.fraction = fraction.value;
        clock.hasFractionOfMinutes = !hasSeconds;
        skipAny("0");
    }
    if (!rest_.empty()) {
        skipSpaces();
        if (const bool afternoon = skip("pm") || skip("p.m."); afternoon || skip("am") || skip("a.m.")) {
            clock.hours = hour.value % 12 + (afternoon ? 12 : 0);
            return hour.value >= 1 && hour.value <= 12 ? std::optional(clock) : std::nullopt;
        }
    }
    return hasMinutes ? std::optional(clock) : std::nullopt;
}

std::string_view TimeReader::letters() {
    const std::string_view word =
        rest_.substr(0, std::ranges::find_if_not(rest_, isAsciiLetter) - rest_.begin());
    rest_.remove_prefix(word.size());
    return word;
}

bool TimeReader::readZone(ParsedTime& time) {
    skipAny(" ");
    if (rest_.empty())
        return true;
    time.hasZone = true;
    zone_ = letters();
    const std::optional<int> named = zone_.empty() ? 0 : offsetOfZone(zone_, americanZones_);
    if (!named)
        return false;
    int offset = *named;
    skipAny(" ");
    if (const int sign = skip("+") ? 1 : skip("-") ? -1 : 0; sign != 0) {
        const Number hours = number(2);
        skip(":");
        const Number minutes = number(2);
        if (offset != 0 || hours.digits == 0 || hours.value > 18 || minutes.digits == 1 || minutes.value > 59)
            return false;
        offset = sign * (hours.value * 60 + minutes.value);
        // A name after the offset adds nothing: +0100 CET.
        if (skipAny(" ") && letters().size() > 5)
            return false;
    } else if (zone_.empty()) {
        return false;
    }
    time.offsetMinutes = static_cast<int16_t>(offset);
    time.micros -= int64_t{offset} * 60 * microsPerSecond;
    return rest_.empty() || (rest_.starts_with('(') && rest_.ends_with(')')) ||
           (rest_.starts_with('[') && rest_.ends_with(']'));
}

}
