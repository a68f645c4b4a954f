#include "connections/formats/excel/module/number_format.h"

#include "runtime/values/amount_text.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace rowflow {
namespace {

constexpr int digitsShown = 15;
constexpr size_t mostDecimals = 30;

/// The part of a format code that is for positive numbers.
struct CodeParts {
    /// In lower case, without the text in quotes or brackets.
    std::string symbols;
    /// With that text, and without its quotes.
    std::string shown;
    /// From brackets such as [$€-407].
    std::string currency;
    bool countsOn = false;
};

CodeParts partsOf(std::string_view code) {
    CodeParts parts;
    for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
        const char c = code[at];
        if (c == '"' || c == '[') {
            const std::string_view inside =
                code.substr(at + 1, code.find(c == '"' ? '"' : ']', at + 1) - at - 1);
            at += inside.size() + 1;
            if (c == '"')
                parts.shown += inside;
            else if (inside.starts_with('$'))
                parts.currency += inside.substr(1, inside.find('-') - 1);
            else if (!inside.empty() && inside.find_first_not_of("hHmMsS") == std::string_view::npos)
                parts.countsOn = true;
        } else if (c == '\\') {
            parts.shown += code.substr(++at, 1);
        } else if (c == '_' || c == '*') {
            ++at;
        } else if (equalIgnoringAsciiCase(code.substr(at, 7), "General")) {
            at += 6;
        } else {
            parts.symbols += lowerAscii(c);
            parts.shown += c;
        }
    }
    return parts;
}

std::string unitOf(const CodeParts& parts) {
    if (!parts.currency.empty())
        return parts.currency;
    std::string text = parts.shown;
    std::erase_if(text,
                  [](char c) { return std::string_view("0#?.,()+-% ").find(c) != std::string_view::npos; });
    const std::string example = "1 " + text;
    const std::optional<Amount> amount = splitAmount(example);
    if (amount && hasAmountUnit(*amount))
        return text;
    // With a comma after its digits, #,##0,"K" only shows the same numbers in thousands.
    const size_t lastDigit = parts.symbols.find_last_of("0#?");
    if (parts.symbols.find_first_of("%e/@") != std::string::npos ||
        std::ranges::none_of(text, isAsciiLetter) ||
        (lastDigit != std::string::npos && parts.symbols[lastDigit + 1] == ','))
        return {};
    const bool isPlural = text.size() > 2 && text.ends_with('s');
    return lowerAscii(text.substr(0, text.size() - (isPlural ? 1 : 0)));
}

bool readDouble(std::string_view text, double& value) {
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    return problem == std::errc() && end == text.data() + text.size() && std::isfinite(value);
}

/// Whether a number needs no respelling. A whole one keeps all its digits, since it may be an id.
bool isAsShown(std::string_view number) {
    const std::string_view digits = number.substr(number.starts_with('-') ? 1 : 0);
    size_t points = 0;
    for (const char c : digits) {
        if (!isDigit(c) && (c != '.' || points++ > 0))
            return false;
    }
    if (digits.empty() || digits[0] == '.' || isDigitCode(digits) || number == "-0")
        return false;
    return points == 0 || (digits.size() <= digitsShown + 1 && digits.back() > '0');
}

char* spellAsShown(std::string_view number, char* out) {
    if (isAsShown(number))
        return std::ranges::copy(number, out).out;
    double value = 0;
    if (!readDouble(number, value))
        return nullptr;
    char* end = std::to_chars(out, out + maxSpelledSize, value == 0 ? 0 : value, std::chars_format::general,
                              digitsShown)
                    .ptr;
    Decimal exact{};
    const bool isModest = std::abs(value) > 1e-20 && std::abs(value) < 1e30;
    return std::find(out, end, 'e') != end && isModest && parseDecimal({out, end}, {}, exact)
               ? writeValue(out, exact)
               : end;
}

}

NumberFormat::NumberFormat(std::string_view code) : code_(code) {
    const CodeParts parts = partsOf(code);
    unit_ = unitOf(parts);
    const std::string& symbols = parts.symbols;
    const auto has = [&](const char* letters) { return symbols.find_first_of(letters) != std::string::npos; };
    const bool hasClock = has("hs");
    // In 0.0 m, which some programs write without quotes, the letter is a unit.
    const bool isForNumbers = symbols.find_first_of("0#?") < symbols.find_first_of("ydmhs");
    if (parts.countsOn) {
        kind_ = Kind::Duration;
    } else if (!isForNumbers &&
               (has("yd") || symbols.find("mmm") != std::string::npos || (has("m") && !hasClock))) {
        kind_ = !hasClock ? Kind::Date : parts.shown.ends_with('Z') ? Kind::Instant : Kind::DateAndTime;
    } else if (!isForNumbers && hasClock) {
        kind_ = Kind::TimeOfDay;
    } else if (const size_t point = symbols.find('.'); point != std::string::npos && !has("%e")) {
        const size_t end = std::min(symbols.find_first_not_of('0', point + 1), symbols.size());
        // A comma after the digits shows the number in thousands.
        decimals_ = symbols[end] == ',' ? 0 : std::min(end - point - 1, mostDecimals);
    }
}

NumberFormat NumberFormat::builtIn(int id) {
    const auto within = [id](int first, int last) { return id >= first && id <= last; };
    // A workbook that means another currency by these numbers gives their codes.
    if (within(5, 6) || id == 42)
        return NumberFormat("$0");
    if (within(7, 8) || id == 44)
        return NumberFormat("$0.00");
    if (id == 2 || id == 4 || within(39, 40) || id == 43)
        return NumberFormat("0.00");
    if (id == 22 || id == 77)
        return NumberFormat("d h");
    if (id == 46 || id == 79)
        return NumberFormat("[h]");
    if (within(18, 21) || within(32, 33) || within(45, 47) || within(75, 76) || within(78, 80))
        return NumberFormat("h");
    return within(14, 17) || within(27, 36) || within(50, 58) || within(71, 81) ? NumberFormat("d")
                                                                                : NumberFormat();
}

NumberFormat::Spelled NumberFormat::spell(std::string_view number, Date epoch, char* out) const {
    if (char* end = kind_ >= Kind::Date ? spellTime(number, epoch, out) : nullptr)
        return {end, false};
    char* end = spellAsShown(number, out);
    if (char* code = end && !code_.empty() ? code_.spell(std::string(out, end), out) : nullptr)
        return {code, false};
    if (end && decimals_ > 0 && std::find(out, end, 'e') == end) {
        char* point = std::find(out, end, '.');
        if (point == end)
            *end++ = '.';
        while (static_cast<size_t>(end - point) <= decimals_)
            *end++ = '0';
    }
    return {end, true};
}

/// Null where the number is outside the calendar.
char* NumberFormat::spellTime(std::string_view number, Date epoch, char* out) const {
    double serial = 0;
    if (!readDouble(number, serial) || std::abs(serial) > 3e6 || (serial < 0 && kind_ == Kind::TimeOfDay))
        return nullptr;
    // Excel itself keeps milliseconds; what is finer in a double is noise.
    int64_t micros = std::llround(serial * (microsPerDay / 1e3)) * 1000;
    if (const size_t point = number.find('.'); serial >= 1000 && point < number.size() &&
                                               number.size() == point + 1 + exactSerialDecimals &&
                                               number.find_first_of("eE") == std::string_view::npos) {
        double fraction = 0;
        readDouble(number.substr(point), fraction);
        micros = std::llround(serial - fraction) * microsPerDay + std::llround(fraction * microsPerDay);
    }
    // Under h:mm, more than a day is a sum of hours, and a real date is far more.
    constexpr int64_t mostDays = 1000;
    if (kind_ == Kind::Duration || (kind_ == Kind::TimeOfDay && micros < mostDays * microsPerDay)) {
        constexpr int64_t microsPerHour = 3600 * microsPerSecond;
        char clock[maxSpelledSize];
        const char* end = writeValue(clock, Timestamp{std::abs(micros) % microsPerHour});
        return fmt::format_to(out, "{}{:02}{}", micros < 0 ? "-" : "", std::abs(micros) / microsPerHour,
                              std::string_view(clock + std::string_view("1970-01-01 00").size(), end));
    }
    if (const int64_t day = dateOf(micros).days; epoch == epochOf1900 && day >= 0 && day <= 60) {
        // Excel takes 1900 for a leap year, and has a day 0. Other programs also count back from before it.
        if (day == 0 || day == 60)
            return day == 0 && micros > 0
                       ? NumberFormat("h").spellTime(number, epoch, out)
                       : std::ranges::copy(std::string_view(day == 0 ? "1900-01-00" : "1900-02-29"), out).out;
        micros += microsPerDay;
    }
    micros += midnightOf(epoch);
    if (!isInCalendar(micros))
        return nullptr;
    if (kind_ == Kind::Instant)
        return writeValue(out, Instant{micros});
    return kind_ == Kind::Date && micros % microsPerDay == 0 ? writeValue(out, dateOf(micros))
                                                             : writeValue(out, Timestamp{micros});
}

}
