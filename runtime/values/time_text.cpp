#include "runtime/values/time_text.h"

#include "runtime/text/ascii.h"
#include "runtime/values/time_pattern.h"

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

class TimeReader {
public:
    explicit TimeReader(std::string_view text) : rest_(trimAscii(text)) {}

    /// With `anyCentury`, a year of two digits passes in an all-number date.
    std::optional<ParsedTime> read(DateOrder order, bool anyCentury) {
        const std::optional<Date> date = readDate(order, anyCentury);
        if (!date)
            return std::nullopt;
        ParsedTime time{midnightOf(*date)};
        if (rest_.empty())
            return time;
        time.hasTime = true;
        if (!(skip("T") || skipAny(", ")) || !readClock(time) || !readZone(time) || !rest_.empty())
            return std::nullopt;
        return isInCalendar(time.micros) ? std::optional(time) : std::nullopt;
    }

private:
    struct Number {
        int value = 0;
        int digits = 0;
        bool isSmall() const { return digits == 1 || digits == 2; }
    };

    Number number(int mostDigits = 4) {
        Number read;
        for (; read.digits < mostDigits && !rest_.empty() && isDigit(rest_[0]); rest_.remove_prefix(1)) {
            read.value = read.value * 10 + (rest_[0] - '0');
            ++read.digits;
        }
        return read;
    }

    bool skip(std::string_view word) {
        const bool found = equalIgnoringAsciiCase(rest_.substr(0, word.size()), word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }

    bool skipAny(std::string_view characters) {
        const size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
        rest_.remove_prefix(count);
        return count > 0;
    }

    int monthByName() {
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

    std::optional<Date> readDate(DateOrder order, bool anyCentury) {
        if (const int month = monthByName(); month > 0) {
            skipAny(" .-/");
            const Number day = number(2);
            return skipAny(", -/") ? withYear(month, day.value, anyCentury) : std::nullopt;
        }
        const Number first = number();
        if (rest_.empty() || first.digits == 0)
            return std::nullopt;
        const std::string_view mark = rest_.substr(0, 1);
        if (mark != "-" && mark != "/" && mark != "." && mark != " ")
            return std::nullopt;
        rest_.remove_prefix(rest_.starts_with(". ") ? 2 : 1);
        if (const int month = monthByName(); month > 0) {
            if (!skipAny(",. -/"))
                return std::nullopt;
            return first.digits == 4 ? makeDate(first.value, month, number(2).value)
                                     : withYear(month, first.value, anyCentury);
        }
        const Number second = number(2);
        if (mark == " " || !second.isSmall() || !skip(mark))
            return std::nullopt;
        if (first.digits == 4)
            return makeDate(first.value, second.value, number(2).value);
        if (order == DateOrder::Unknown) {
            if (mark == "." || first.value > 12 || first.value == second.value)
                order = DateOrder::DayFirst;
            else if (second.value > 12)
                order = DateOrder::MonthFirst;
            else
                return std::nullopt;
        }
        // 1.2.10 is a version.
        if (!first.isSmall() || (anyCentury && mark == "." && first.digits + second.digits < 4))
            return std::nullopt;
        return order == DateOrder::DayFirst ? withYear(second.value, first.value, anyCentury)
                                            : withYear(first.value, second.value, anyCentury);
    }

    std::optional<Date> withYear(int month, int day, bool anyCentury) {
        const Number year = number();
        if (year.digits == 2 && anyCentury)
            return makeDate(2000 + year.value, month, day);
        return year.digits == 4 ? makeDate(year.value, month, day) : std::nullopt;
    }

    bool readClock(ParsedTime& time) {
        Number hour = number(2);
        if (hour.digits == 0 || !skip(":"))
            return false;
        const Number minute = number(2);
        const Number second = skip(":") ? number(2) : Number{0, 2};
        if (skip(".") || skip(",")) {
            Number fraction = number(6);
            if (fraction.digits == 0)
                return false;
            for (; fraction.digits < 6; ++fraction.digits)
                fraction.value *= 10;
            time.micros += fraction.value;
            skipAny("0");
        }
        if (!rest_.empty()) {
            skipAny(" ");
            skip("\u202F");
            if (const bool afternoon = skip("pm"); afternoon || skip("am")) {
                if (hour.value < 1 || hour.value > 12)
                    return false;
                hour.value = hour.value % 12 + (afternoon ? 12 : 0);
            }
        }
        time.micros += (hour.value * 3600 + minute.value * 60 + second.value) * microsPerSecond;
        return hour.value < 24 && minute.digits == 2 && minute.value < 60 && second.digits == 2 &&
               second.value < 60;
    }

    bool readZone(ParsedTime& time) {
        skipAny(" ");
        if (rest_.empty())
            return true;
        time.hasZone = true;
        if (skip("Z") || skip("UTC") || skip("GMT"))
            return true;
        const int sign = skip("+") ? 1 : skip("-") ? -1 : 0;
        const Number hours = number(2);
        skip(":");
        const Number minutes = number(2);
        time.micros -= sign * (hours.value * 3600 + minutes.value * 60) * microsPerSecond;
        return sign != 0 && hours.digits > 0 && hours.value <= 18 && minutes.digits != 1 &&
               minutes.value < 60;
    }

    std::string_view rest_;
};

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
        time = parseWithPattern(trimAscii(text), spelling.dateFormat);
    if (!time && !parseIsoTime(text, time.emplace()))
        time = TimeReader(text).read(spelling.dateOrder, false);
    return time;
}

bool isAmbiguousDate(std::string_view text) {
    return !parseTime(text, {}) && (TimeReader(text).read(DateOrder::DayFirst, true) ||
                                    TimeReader(text).read(DateOrder::MonthFirst, true));
}

}
