#include "runtime/values/looks.h"

#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/intervals.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_fields.h"
#include "runtime/values/time_pattern.h"
#include "runtime/values/time_reader.h"

#include <fmt/format.h>

#include <charconv>

namespace rowflow {
namespace {

using Text = std::string_view;

/// No spelling of a value is longer.
constexpr size_t longestValue = 80;

bool isAmong(Text word, std::initializer_list<Text> words) {
    return std::ranges::any_of(words, [word](Text known) { return equalIgnoringAsciiCase(word, known); });
}

/// Each number as its count of digits and each word as w: 14. März 2026 becomes "2. w 4".
std::string shapeOf(Text text) {
    const auto isInWord = [](char c) { return isAsciiLetter(c) || (c & 0x80) != 0; };
    std::string shape;
    while (!text.empty()) {
        size_t size = std::ranges::find_if_not(text, isDigit) - text.begin();
        if (size > 0) {
            shape += size <= 2 ? '2' : size == 4 ? '4' : '9';
        } else if (size = std::ranges::find_if_not(text, isInWord) - text.begin(); size > 0) {
            shape += size >= 3 && size <= 10 ? 'w' : 'x';
        } else {
            shape += text[size++];
        }
        text.remove_prefix(size);
    }
    return shape;
}

bool hasMonthName(Text text) {
    const auto isMonth = [](Text word) {
        return std::ranges::any_of(monthNames, [word](Text name) {
            return isAmong(word, {name, name.substr(0, 3)});
        });
    };
    const Text rest = text.substr(std::ranges::find_if(text, isAsciiLetter) - text.begin());
    return isMonth(rest.substr(0, std::ranges::find_if_not(rest, isAsciiLetter) - rest.begin()));
}

bool startsWithYear(Text text) {
    return text.size() >= 4 && (text.starts_with("19") || text.starts_with("20")) && isDigit(text[2]) &&
           isDigit(text[3]);
}

/// The first day of 2026M2, 2026-W5 or 2026年2月.
std::optional<Date> parsePeriodAfterYear(Text text) {
    const size_t start = text.find_first_of("0123456789", 4);
    if (start == Text::npos)
        return std::nullopt;
    int year = 0;
    int count = 0;
    std::from_chars(text.data(), text.data() + 4, year);
    const Text after(std::from_chars(text.data() + start, text.data() + text.size(), count).ptr,
                     text.data() + text.size());
    const Text between = text.substr(4, start - 4);
    if (after.empty() && isAmong(between, {"W", "-W", " W"}) && count >= 1 && count <= 53)
        return Date{startOfIsoYear(year).days + (count - 1) * 7};
    const bool isMonth = after.empty()
                             ? isAmong(between, {"M", "-M", " M"})
                             : isAmong(between, {"年", "년", "년 "}) && isAmong(after, {"月", "월"});
    return isMonth && count <= 12 ? makeDate(year, count, 1) : std::nullopt;
}

/// A week, a month or a quarter, as its first day.
std::optional<ParsedTime> parsePeriod(Text text) {
    if (startsWithYear(text)) {
        const std::optional<Date> day = parsePeriodAfterYear(text);
        return day ? std::optional(ParsedTime{midnightOf(*day)}) : std::nullopt;
    }
    const size_t gap = text.size() - 5;
    if (text.size() < 6 || text.size() > 14 || !std::ranges::all_of(text.substr(gap + 1), isDigit) ||
        isDigit(text[gap]))
        return std::nullopt;
    if (gap == 2 && text[gap] == '-' && isDigit(text[0]) && startsWithYear(text.substr(gap + 1)))
        return parseWithPattern(text, "MM-YYYY");
    if (isDigit(text[0]))
        return text[gap] == '/' && (text[gap + 1] == '1' || text[gap + 1] == '2')
                   ? parseWithPattern(text, "MM/YYYY")
                   : std::nullopt;
    const std::string name = text[0] == 'Q' ? "\"Q\"Q" : gap == 3 ? "Mon" : "Month";
    return parseWithPattern(text, name + text[gap] + "YYYY");
}

/// Each part after the first takes four decimals, so that 3.9 is 3.0009.
std::optional<Decimal> placeOfVersion(Text text) {
    constexpr int32_t partDigits = 4;
    constexpr int32_t mostDecimals = 5 * partDigits;
    Decimal place{0, 0};
    for (const char* at = text.begin(); place.scale <= mostDecimals; ++at, place.scale += partDigits) {
        uint32_t part = 0;
        const auto [end, failure] = std::from_chars(at, text.end(), part);
        if (failure != std::errc() || (place.scale > 0 && part >= powersOfTen[partDigits]))
            break;
        place.units = place.units * powersOfTen[partDigits] + part;
        if (end == text.end())
            return place;
        if (*(at = end) != '.')
            break;
    }
    return std::nullopt;
}

/// Like 12.5 p or 12.5*, as statistics flag a provisional figure. 12 b is the number of a house.
bool isFlagged(const Amount& amount) {
    const Text flag = amount.unit;
    if (isAmong(flag, {"*", "**", "***", "†"}))
        return true;
    if (flag.size() > 3 || *(flag.data() - 1) != ' ' || flag.find_first_not_of("bcdefnprsuz") != Text::npos)
        return false;
    return amount.digits.find_first_of(".,") != Text::npos || amount.digits.size() > 3 ||
           isAmong(flag, {"e", "p", "u", "ep", "bp", "be"});
}

bool resemblesNumber(Text text) {
    const std::optional<Amount> amount = splitAmount(text);
    Decimal number{};
    if (!amount || (!parseDecimal(amount->digits, {'.', true}, number) &&
                    !parseDecimal(amount->digits, {',', true}, number)))
        return isListOfNumbers(text);
    if (amount->unit.empty() || hasAmountUnit(*amount))
        return true;
    if (amount->unitIsFirst)
        return isAmong(amount->unit, {"<", ">", "<=", ">=", "~"});
    return isFlagged(*amount) ||
           isAmong(amount->unit,
                   {"k",  "m",  "bn",  "kb", "mb", "gb",  "tb", "kib", "mib",    "gib",  "mg", "g",
                    "kg", "lb", "lbs", "oz", "mm", "cm",  "km", "mi",  "ft",     "ml",   "ms", "s",
                    "h",  "°",  "°c",  "°f", "kw", "kwh", "cr", "dr",  "months", "years"});
}

bool resemblesDate(Text text) {
    const std::string shape = shapeOf(text);
    // Dates that start with the year have their right order as text.
    for (const Text start : {"2/2/4", "2.2.4", "2-2-4", "2 w 4", "2. w 4", "2 w. 4", "2. w. 4", "2-w-4",
                             "2 x w x 4", "w 2, 4", "2. 2. 4", "4. 2. 2", "2-w-2 2"}) {
        if (shape.starts_with(start))
            return true;
    }
    if (startsWithYear(text) && (text.substr(4).starts_with("年") || text.substr(4).starts_with("년")))
        return text.find("月") < 12 || text.find("월") < 12;
    // Without their zeros in front, 3/14 and 2026-3 do not sort as text.
    if ((shape == "2/2" && text.size() < 5) || (shape == "4-2" && text.size() < 7))
        return true;
    // 14.3.26 may be a version, but few of those get so far.
    if (const auto date = shape == "2.2.2" ? parseWithPattern(text, "DD.MM.YY") : std::nullopt)
        return dateOf(date->micros) >= makeDate(2020, 1, 1);
    if (isAmong(shape, {"w-2", "w 2", "2 w", "2-w", "w 2 2:2:2"}))
        return hasMonthName(text);
    return isAmbiguousDate(text) || (shape.find(':') != Text::npos && !unknownZoneIn(text, {}).empty());
}

}

Look lookOf(Text text, const Spelling& spelling) {
    if (text.size() > longestValue || std::ranges::none_of(text, isDigit))
        return {};
    if (const auto month =
            spelling.dateFormat == dottedMonthFormat ? parseTime(text, spelling) : std::nullopt)
        return {Look::Time, {month->micros, 0}};
    if (const auto version = spelling.dateFormat == versionFormat ? placeOfVersion(text) : std::nullopt)
        return {Look::Number, *version};
    if (Decimal number{}; parseDecimal(text, spelling, number) && !hasBareExponent(text))
        return {Look::Number, number};
    text = trimAscii(text);
    if (const auto time = parseTime(text, spelling))
        return {Look::Time, {time->micros, 0}};
    if (const auto period = parsePeriod(text))
        return {Look::Time, {period->micros, 0}};
    if (isPlainlyDuration(text)) {
        const std::optional<Interval> duration = parseDuration(text, spelling);
        return duration ? Look{Look::Clock, {nominalMicros(*duration), 0}} : Look{Look::Doubtful};
    }
    return {resemblesValue(text) ? Look::Doubtful : Look::Text};
}

int compareByLooks(Text a, Text b, const Spelling& spelling) {
    const Look left = lookOf(a, spelling);
    const Look right = lookOf(b, spelling);
    if (left.kind != right.kind)
        return left.kind < right.kind ? -1 : 1;
    return left.kind < Look::Text ? decimals::compare(left.value, right.value) : (a > b) - (a < b);
}

bool resemblesValue(Text text) {
    return text.size() <= longestValue && !hasBareExponent(text) &&
           (resemblesNumber(text) || parsePeriod(text) || resemblesDate(text));
}

bool isPlainlyDuration(Text text) {
    if (text.size() < 3 || text.size() > longestValue ||
        !(isDigit(text[0]) || text[0] == '-' || text[0] == 'P'))
        return false;
    const std::optional<Interval> duration = parseDuration(text, {});
    // Months have no fixed length, and "1 month" must not become one group with "30 days".
    if (!duration || duration->months != 0)
        return false;
    const std::string shape = shapeOf(text);
    if (text[0] == 'P')
        return text.find('T') != Text::npos;
    if (shape.find(':') != Text::npos)
        return shape.find('w') != Text::npos ||
               TimeReader(text.substr(text[0] == '-' ? 1 : 0)).readClockAlone();
    return shape.find('w') != Text::npos || parseTimeOfDay(text, {}) ||
           (std::ranges::count(shape, 'x') > 1 && text.find_first_of("hms") != Text::npos);
}

bool isListOfNumbers(Text text) {
    Decimal number{};
    const auto isInList = [](char c) { return isDigit(c) || c == ',' || c == ' '; };
    return !text.empty() && isDigit(text.front()) && isDigit(text.back()) && text.find(',') != Text::npos &&
           std::ranges::all_of(text, isInList) && !parseDecimal(text, {'.', true}, number) &&
           !parseDecimal(text, {',', true}, number);
}

std::string whyDoubtful(Text text) {
    return fmt::format(
        "{} looks like a number or a time, but its value is not clear, so it has no order. Set "
        "\"decimalMark\" or \"dateFormat\" on the reader, or convert it with TO_NUMBER or TO_DATE. "
        "To order it as text, use CAST(… AS text), or \"types\" on the reader.",
        inQuotes(text));
}

}
