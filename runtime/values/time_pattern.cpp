#include "runtime/values/time_pattern.h"

#include "runtime/text/ascii.h"
#include "runtime/values/time_fields.h"
#include "runtime/values/time_reader.h"

#include <fmt/format.h>

#include <charconv>
#include <memory>

namespace rowflow {
namespace {

// clang-format off
enum class Field : uint8_t {
    Year, IsoYear, Century, Quarter, Month, Day, DayOfYear, DayOfIsoYear, Weekday, IsoWeekday, WeekOfMonth,
    WeekOfYear, IsoWeek, JulianDay, Hour12, Hour, Minute, Second, SecondOfDay, Fraction,
    // Those above are numbers.
    MonthName, RomanMonth, DayName, Meridiem, Era, ZoneName, Offset, OffsetHours, OffsetMinutes, Literal
};
// clang-format on

struct Keyword {
    std::string_view name;
    Field field;
    /// Digits of a number; letters of a name.
    int width = 0;
};

/// A keyword comes before any that it starts with.
constexpr Keyword keywords[] = {
    {"YYYY", Field::Year, 4},        {"YYY", Field::Year, 3},        {"YY", Field::Year, 2},
    {"Y", Field::Year, 1},           {"IYYY", Field::IsoYear, 4},    {"IYY", Field::IsoYear, 3},
    {"IY", Field::IsoYear, 2},       {"IW", Field::IsoWeek, 2},      {"IDDD", Field::DayOfIsoYear, 3},
    {"ID", Field::IsoWeekday, 1},    {"I", Field::IsoYear, 1},       {"CC", Field::Century, 2},
    {"Q", Field::Quarter, 1},        {"MONTH", Field::MonthName, 9}, {"MON", Field::MonthName, 3},
    {"MM", Field::Month, 2},         {"RM", Field::RomanMonth, 4},   {"DAY", Field::DayName, 9},
    {"DY", Field::DayName, 3},       {"DDD", Field::DayOfYear, 3},   {"DD", Field::Day, 2},
    {"D", Field::Weekday, 1},        {"WW", Field::WeekOfYear, 2},   {"W", Field::WeekOfMonth, 1},
    {"J", Field::JulianDay, 7},      {"HH24", Field::Hour, 2},       {"HH12", Field::Hour12, 2},
    {"HH", Field::Hour12, 2},        {"MI", Field::Minute, 2},       {"SSSSS", Field::SecondOfDay, 5},
    {"SSSS", Field::SecondOfDay, 5}, {"SS", Field::Second, 2},       {"MS", Field::Fraction, 3},
    {"US", Field::Fraction, 6},      {"FF1", Field::Fraction, 1},    {"FF2", Field::Fraction, 2},
    {"FF3", Field::Fraction, 3},     {"FF4", Field::Fraction, 4},    {"FF5", Field::Fraction, 5},
    {"FF6", Field::Fraction, 6},     {"AM", Field::Meridiem, 2},     {"PM", Field::Meridiem, 2},
    {"A.M.", Field::Meridiem, 4},    {"P.M.", Field::Meridiem, 4},   {"AD", Field::Era, 2},
    {"BC", Field::Era, 2},           {"TZH", Field::OffsetHours},    {"TZM", Field::OffsetMinutes},
    {"TZ", Field::ZoneName},         {"OF", Field::Offset}};

constexpr std::array<std::string_view, 12> romanMonths = {"I",   "II",   "III", "IV", "V",  "VI",
                                                          "VII", "VIII", "IX",  "X",  "XI", "XII"};
constexpr std::array<std::string_view, 4> meridiems = {"AM", "PM", "A.M.", "P.M."};
constexpr std::array<int, 7> powers = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000};

enum class Letters : uint8_t { Capital, Small, AsNamed };

constexpr bool isNumeric(Field field) {
    return field <= Field::Fraction;
}

bool isSeparator(char c) {
    return c > 0 && !isAsciiLetter(c) && !isDigit(c);
}

/// Removes `word`, in capitals or in small letters, from the start of `pattern`.
std::optional<Letters> takeWord(std::string_view& pattern, std::string_view word, bool isName = false) {
    const std::string_view start = pattern.substr(0, word.size());
    if (!equalIgnoringAsciiCase(start, word))
        return std::nullopt;
    const std::string small = lowerAscii(word);
    if (start != word && start != small && !(isName && start.substr(1) == small.substr(1)))
        return std::nullopt;
    pattern.remove_prefix(word.size());
    return start == word ? Letters::Capital : start == small ? Letters::Small : Letters::AsNamed;
}

}

struct TimePattern::Part {
    Field field = Field::Literal;
    int width = 0;
    /// One byte of a Literal.
    char literal = 0;
    Letters letters = Letters::AsNamed;
    /// FM: without leading zeros or trailing spaces.
    bool unpadded = false;
    /// TH: with "st", "nd" and so on, in these letters.
    std::optional<Letters> ordinal;
};

namespace {

using Part = TimePattern::Part;

std::optional<Part> takeField(std::string_view& pattern, bool unpadded) {
    for (const Keyword& keyword : keywords) {
        const bool isName = keyword.field == Field::MonthName || keyword.field == Field::DayName;
        if (const auto letters = takeWord(pattern, keyword.name, isName))
            return Part{keyword.field, keyword.width, 0, *letters, unpadded, takeWord(pattern, "TH")};
    }
    return std::nullopt;
}

int numberFor(const Part& part, const TimeFields& time) {
    const auto seconds = static_cast<int>(time.sinceMidnight / microsPerSecond);
    switch (part.field) {
        // clang-format off
    case Field::Year: return part.width == 4 ? time.year : time.year % powers[part.width];
    case Field::IsoYear: return time.isoYear() % powers[part.width];
    case Field::Century: return time.century();
    case Field::Quarter: return time.quarter();
    case Field::Month: return time.month;
    case Field::Day: return time.day;
    case Field::DayOfYear: return time.dayOfYear();
    case Field::DayOfIsoYear: return time.dayOfIsoYear();
    case Field::Weekday: return isoWeekday(time.date) % 7 + 1;
    case Field::IsoWeekday: return isoWeekday(time.date);
    case Field::WeekOfMonth: return (time.day + 6) / 7;
    case Field::WeekOfYear: return (time.dayOfYear() + 6) / 7;
    case Field::IsoWeek: return time.isoWeek();
    case Field::JulianDay: return time.date.days + julianDayOfEpoch;
    case Field::Hour12: return (seconds / 3600 + 11) % 12 + 1;
    case Field::Hour: return seconds / 3600;
    case Field::Minute: return seconds / 60 % 60;
    case Field::Second: return seconds % 60;
    case Field::SecondOfDay: return seconds;
    default: return static_cast<int>(time.sinceMidnight % microsPerSecond) / powers[6 - part.width];
        // clang-format on
    }
}

std::string_view wordFor(const Part& part, const TimeFields& time, std::string_view zone) {
    switch (part.field) {
        // clang-format off
    case Field::MonthName: return monthNames[time.month - 1].substr(0, part.width);
    case Field::RomanMonth: return romanMonths[time.month - 1];
    case Field::DayName: return dayNames[isoWeekday(time.date) - 1].substr(0, part.width);
    case Field::Meridiem: return meridiems[part.width - 2 + (time.sinceMidnight >= microsPerDay / 2 ? 1 : 0)];
    case Field::Era: return "AD";
    default: return zone;
        // clang-format on
    }
}

char* writeOffset(char* out, const Part& part, int minutes) {
    const int size = std::abs(minutes);
    if (part.field == Field::OffsetMinutes)
        return fmt::format_to(out, "{:02}", size % 60);
    const int digits = part.unpadded && part.field == Field::Offset ? 1 : 2;
    out = fmt::format_to(out, "{}{:0{}}", minutes < 0 ? '-' : '+', size / 60, digits);
    return part.field == Field::OffsetHours || size % 60 == 0 ? out
                                                              : fmt::format_to(out, ":{:02}", size % 60);
}

char* writeWord(char* out, std::string_view word, Letters letters) {
    for (const char c : word) {
        const bool raises = letters == Letters::Capital && isAsciiLetter(c);
        *out++ = raises ? static_cast<char>(c & ~32) : letters == Letters::Small ? lowerAscii(c) : c;
    }
    return out;
}

char* writeNumber(char* out, const Part& part, int number) {
    const bool padded = part.field == Field::Fraction || (!part.unpadded && part.field != Field::SecondOfDay);
    for (int digits = part.width - 1; padded && digits > 0 && number < powers[digits]; --digits)
        *out++ = '0';
    out = std::to_chars(out, out + 8, number).ptr;
    if (!part.ordinal)
        return out;
    constexpr std::string_view endings[] = {"th", "st", "nd", "rd"};
    return writeWord(out, endings[number % 10 > 3 || number / 10 % 10 == 1 ? 0 : number % 10], *part.ordinal);
}

class PatternReader {
public:
    PatternReader(std::string_view text, bool strict) : rest_(text), strict_(strict) { values_.fill(unset); }

    bool read(const std::vector<Part>& parts) {
        for (size_t i = 0; i < parts.size(); ++i) {
            const Part& part = parts[i];
            if (part.field != Field::Literal || i == 0)
                skipSpaces();
            if (rest_.empty())
                return !strict_;
            const bool digitsFollow = i + 1 < parts.size() && !part.ordinal &&
                                      (isNumeric(parts[i + 1].field) || isDigit(parts[i + 1].literal));
            if (!(part.field == Field::Literal ? readLiteral(part.literal) : readField(part, digitsFollow)))
                return false;
        }
        return !strict_ || rest_.empty();
    }

    std::optional<ParsedTime> time(bool applyZone) const {
        const std::optional<Date> day = date();
        const int hour12 = get(Field::Hour12, get(Field::Hour, 12));
        const bool hasClock12 = has(Field::Hour12) || has(Field::Meridiem);
        const int hour = hasClock12 ? hour12 % 12 + get(Field::Meridiem, 0) % 2 * 12 : get(Field::Hour, 0);
        const int seconds =
            get(Field::SecondOfDay, hour * 3600 + get(Field::Minute, 0) * 60 + get(Field::Second, 0));
        const int offset = get(Field::OffsetHours, 0) * 60 + get(Field::OffsetMinutes, 0);
        if (!day || (hasClock12 && (hour12 < 1 || hour12 > 12)) || get(Field::Minute, 0) > 59 ||
            get(Field::Second, 0) > 59 || seconds >= 86'400 || offset >= 16 * 60 ||
            get(Field::OffsetMinutes, 0) > 59)
            return std::nullopt;
        ParsedTime time{midnightOf(*day) + seconds * microsPerSecond + get(Field::Fraction, 0)};
        time.hasTime = hasClock12 || has(Field::Hour) || has(Field::Minute) || has(Field::SecondOfDay);
        time.hasZone = applyZone && has(Field::OffsetHours);
        time.offsetMinutes = static_cast<int16_t>(!time.hasZone ? 0 : isWest_ ? -offset : offset);
        time.micros -= int64_t{time.offsetMinutes} * 60 * microsPerSecond;
        return isInCalendar(time.micros) ? std::optional(time) : std::nullopt;
    }

private:
    static constexpr int unset = -1;

    bool has(Field field) const { return values_[static_cast<size_t>(field)] != unset; }
    int get(Field field, int otherwise) const {
        return has(field) ? values_[static_cast<size_t>(field)] : otherwise;
    }

    /// A field that comes twice must say the same both times.
    bool set(Field field, int value) {
        const bool agrees = value != unset && get(field, value) == value;
        values_[static_cast<size_t>(field)] = value;
        return agrees;
    }

    void skipSpaces() {
        while (!rest_.empty() && isAsciiSpace(rest_[0]))
            rest_.remove_prefix(1);
    }

    bool skip(std::string_view word) {
        const bool found = equalIgnoringAsciiCase(rest_.substr(0, word.size()), word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }

    bool readLiteral(char literal) {
        if (!strict_ && isSeparator(literal) && !isAsciiSpace(literal))
            skipSpaces();
        if (rest_.empty() || (strict_ && lowerAscii(rest_[0]) != lowerAscii(literal)))
            return !strict_;
        if (!isSeparator(literal) || isSeparator(rest_[0])) {
            skippedMinus_ = rest_[0] == '-';
            rest_.remove_prefix(1);
        }
        return true;
    }

    /// Sets `digits_` too.
    int readDigits(int most) {
        int value = 0;
        for (digits_ = 0; digits_ < most && !rest_.empty() && isDigit(rest_[0]);
             ++digits_, rest_.remove_prefix(1))
            value = value * 10 + (rest_[0] - '0');
        return digits_ > 0 ? value : unset;
    }

    /// The position of the longest of `names`, cut to `width`, that comes next; counting from `first`.
    template <size_t Count>
    int readName(const std::array<std::string_view, Count>& names, size_t width, int first) {
        int found = unset;
        size_t longest = 0;
        for (size_t i = 0; i < Count; ++i) {
            const std::string_view name = names[i].substr(0, width);
            if (name.size() > longest && equalIgnoringAsciiCase(rest_.substr(0, name.size()), name)) {
                found = first + static_cast<int>(i);
                longest = name.size();
            }
        }
        rest_.remove_prefix(longest);
        return found;
    }

    bool readNumber(const Part& part, bool digitsFollow) {
        const bool fixedWidth = digitsFollow && !part.unpadded;
        int value = readDigits(fixedWidth ? part.width : 8);
        if (value == unset || (fixedWidth && digits_ < part.width) || value > 9'999'999)
            return false;
        if (part.field == Field::Fraction) {
            if (digits_ > (strict_ ? 6 : part.width == 3 ? 3 : 6))
                return false;
            value *= powers[6 - digits_];
        } else if (part.field == Field::Year || part.field == Field::IsoYear) {
            if (strict_ && digits_ != part.width)
                return false;
            // A short year is the one nearest to 2020.
            if (part.width < 4 && digits_ < 4)
                value += value < 70 ? 2000 : value < 100 ? 1900 : value < 520 ? 2000 : 1000;
        } else if (value > 99'999 && part.field != Field::JulianDay) {
            return false;
        }
        const bool endsWell = !part.ordinal || skip("st") || skip("nd") || skip("rd") || skip("th");
        return endsWell && set(part.field, value);
    }

    bool readOffset(bool withMinutes) {
        if (skip("Z") || skip("UTC") || skip("GMT"))
            return set(Field::OffsetHours, 0);
        // A separator in the pattern may have passed over the sign.
        isWest_ = skip("-") || (!skip("+") && skippedMinus_);
        if (!set(Field::OffsetHours, readDigits(2)))
            return false;
        const bool hasMinutes = withMinutes && (skip(":") || (!rest_.empty() && isDigit(rest_[0])));
        return !hasMinutes || set(Field::OffsetMinutes, readDigits(2));
    }

    bool readField(const Part& part, bool digitsFollow) {
        const bool isOffset = part.field >= Field::ZoneName && part.field <= Field::OffsetHours;
        if (isOffset)
            return readOffset(part.field != Field::OffsetHours);
        skippedMinus_ = false;
        switch (part.field) {
            // clang-format off
        case Field::MonthName: return set(Field::Month, readName(monthNames, part.width, 1));
        case Field::RomanMonth: return set(Field::Month, readName(romanMonths, part.width, 1));
        case Field::DayName: return set(Field::IsoWeekday, readName(dayNames, part.width, 1));
        case Field::Meridiem: return set(Field::Meridiem, readName(meridiems, 4, 0));
        case Field::Era: return skip("AD");
        case Field::OffsetMinutes: return set(Field::OffsetMinutes, readDigits(2));
        default: return readNumber(part, digitsFollow);
            // clang-format on
        }
    }

    std::optional<Date> isoDate() const {
        const int year = get(Field::IsoYear, 0);
        const int weekday = get(Field::IsoWeekday, 1);
        const int day = get(Field::DayOfIsoYear, (get(Field::IsoWeek, 1) - 1) * 7 + weekday);
        if (year < 1 || year > 9999 || day < 1 || weekday < 1 || weekday > 7 || has(Field::Month) ||
            has(Field::Day))
            return std::nullopt;
        const Date date{startOfIsoYear(year).days + day - 1};
        return date < startOfIsoYear(year + 1) ? std::optional(date) : std::nullopt;
    }

    std::optional<Date> date() const {
        if (has(Field::JulianDay))
            return Date{get(Field::JulianDay, 0) - julianDayOfEpoch};
        if (has(Field::IsoYear) || has(Field::IsoWeek) || has(Field::DayOfIsoYear))
            return isoDate();
        int year = get(Field::Year, 0);
        if (has(Field::Century))
            year = (get(Field::Century, 0) - 1) * 100 + (has(Field::Year) ? (year + 99) % 100 + 1 : 1);
        if (has(Field::Month) || has(Field::Day) || !(has(Field::DayOfYear) || has(Field::WeekOfYear))) {
            const int firstMonth = strict_ ? get(Field::Quarter, 1) * 3 - 2 : 1;
            return makeDate(year, get(Field::Month, firstMonth),
                            get(Field::Day, get(Field::WeekOfMonth, 1) * 7 - 6));
        }
        const std::optional<Date> start = makeDate(year, 1, 1);
        const int day = get(Field::DayOfYear, get(Field::WeekOfYear, 1) * 7 - 6);
        if (!start || day < 1 || Date{start->days + day - 1} > makeDate(year, 12, 31))
            return std::nullopt;
        return Date{start->days + day - 1};
    }

    std::string_view rest_;
    bool strict_;
    std::array<int, static_cast<size_t>(Field::Literal)> values_;
    int digits_ = 0;
    bool skippedMinus_ = false;
    bool isWest_ = false;
};

}

TimePattern::TimePattern(std::string_view pattern) : text_(pattern) {
    bool quoted = false;
    while (!pattern.empty()) {
        if (!quoted) {
            const bool unpadded = takeWord(pattern, "FM") || takeWord(pattern, "TM");
            if (const auto field = takeField(pattern, unpadded)) {
                parts_.push_back(*field);
                continue;
            }
            if (pattern.empty() || takeWord(pattern, "FX"))
                continue;
        }
        const bool escapes = pattern[0] == '\\' && pattern.size() > 1 && (quoted || pattern[1] == '"');
        if (pattern[0] == '"')
            quoted = !quoted;
        else
            parts_.push_back({Field::Literal, 0, pattern[escapes ? 1 : 0]});
        pattern.remove_prefix(escapes ? 2 : 1);
    }
}

TimePattern::~TimePattern() = default;

bool TimePattern::hasZone() const {
    return std::ranges::any_of(parts_, [](const Part& part) {
        return part.field >= Field::ZoneName && part.field <= Field::OffsetHours;
    });
}

std::optional<ParsedTime> TimePattern::parse(std::string_view text, Fit fit, bool applyZone) const {
    PatternReader reader(text, fit == Fit::Strict);
    return reader.read(parts_) ? reader.time(applyZone) : std::nullopt;
}

size_t TimePattern::room() const {
    constexpr size_t longestPart = 16;
    return parts_.size() * longestPart;
}

char* TimePattern::write(char* out, int64_t micros, std::string_view zone, int offsetMinutes) const {
    const TimeFields time(micros);
    for (const Part& part : parts_) {
        if (part.field == Field::Literal) {
            *out++ = part.literal;
        } else if (isNumeric(part.field)) {
            out = writeNumber(out, part, numberFor(part, time));
        } else if (part.field > Field::ZoneName || (part.field == Field::ZoneName && offsetMinutes != 0)) {
            out = writeOffset(out, part, offsetMinutes);
        } else {
            const std::string_view word = wordFor(part, time, zone);
            out = std::fill_n(writeWord(out, word, part.letters),
                              part.unpadded ? 0 : part.width - std::ssize(word), ' ');
        }
    }
    return out;
}

std::optional<ParsedTime> parseWithPattern(std::string_view text, std::string_view pattern) {
    // Cells come a column at a time, so the last pattern is nearly always the next.
    thread_local std::unique_ptr<TimePattern> latest;
    if (!latest || latest->text() != pattern)
        latest = std::make_unique<TimePattern>(pattern);
    return latest->parse(text, TimePattern::Fit::Strict);
}

}
