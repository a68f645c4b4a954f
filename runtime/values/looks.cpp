#include "runtime/values/looks.h"

#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_pattern.h"
#include "runtime/values/time_reader.h"

#include <fmt/format.h>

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

/// A month or a quarter, as its first day.
std::optional<ParsedTime> parsePeriod(Text text) {
    const size_t gap = text.size() - 5;
    if (text.size() < 6 || text.size() > 14 || !std::ranges::all_of(text.substr(gap + 1), isDigit) ||
        isDigit(text[gap]))
        return std::nullopt;
    if (isDigit(text[0]))
        return text[gap] == '/' && (text[gap + 1] == '1' || text[gap + 1] == '2')
                   ? parseWithPattern(text, "MM/YYYY")
                   : std::nullopt;
    const std::string name = text[0] == 'Q' ? "\"Q\"Q" : gap == 3 ? "Mon" : "Month";
    return parseWithPattern(text, name + text[gap] + "YYYY");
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
    return isAmong(amount->unit,
                   {"k",  "m",  "bn",  "kb", "mb", "gb",  "tb", "kib", "mib",    "gib",  "mg", "g",
                    "kg", "lb", "lbs", "oz", "mm", "cm",  "km", "mi",  "ft",     "ml",   "ms", "s",
                    "h",  "°",  "°c",  "°f", "kw", "kwh", "cr", "dr",  "months", "years"});
}

bool resemblesDate(Text text) {
    const std::string shape = shapeOf(text);
    // Dates that start with the year have their right order as text.
    for (const Text start : {"2/2/4", "2.2.4", "2-2-4", "2 w 4", "2. w 4", "2 w. 4", "2. w. 4", "2-w-4",
                             "2 x w x 4", "w 2, 4"}) {
        if (shape.starts_with(start))
            return true;
    }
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
    if (Decimal number{}; parseDecimal(text, spelling, number) && !hasBareExponent(text))
        return {Look::Number, number};
    text = trimAscii(text);
    if (const auto time = parseTime(text, spelling))
        return {Look::Time, {time->micros, 0}};
    if (const auto period = parsePeriod(text))
        return {Look::Time, {period->micros, 0}};
    if (const auto duration = isPlainlyDuration(text) ? parseDuration(text, spelling) : std::nullopt)
        return {Look::Clock, {nominalMicros(*duration), 0}};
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
