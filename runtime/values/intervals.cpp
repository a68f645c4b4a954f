#include "runtime/values/intervals.h"

#include "runtime/values/number_text.h"

#include <cmath>

namespace rowflow {
namespace {

constexpr Interval second{0, 0, microsPerSecond};
constexpr Interval minute{0, 0, 60 * microsPerSecond};
constexpr Interval hour{0, 0, 3600 * microsPerSecond};

struct Unit {
    std::string_view names;
    Interval length;
};

constexpr Unit units[] = {{" microsecond microseconds us usec usecs ", {0, 0, 1}},
                          {" millisecond milliseconds ms msec msecs ", {0, 0, 1000}},
                          {" second seconds s sec secs ", second},
                          {" minute minutes m min mins ", minute},
                          {" hour hours h hr hrs ", hour},
                          {" day days d ", {0, 1, 0}},
                          {" week weeks w ", {0, 7, 0}},
                          {" month months mon mons ", {1, 0, 0}},
                          {" quarter quarters ", {3, 0, 0}},
                          {" year years y yr yrs ", {12, 0, 0}},
                          {" decade decades ", {120, 0, 0}},
                          {" century centuries ", {1200, 0, 0}},
                          {" millennium millennia ", {12000, 0, 0}}};

class IntervalReader {
public:
    explicit IntervalReader(std::string_view text) : rest_(trimAscii(text)) {}

    std::optional<Interval> read() {
        const bool isIso = skip('P');
        bool inIsoTime = false;
        do {
            inIsoTime = inIsoTime || (isIso && skip('T'));
            if (!readPart(isIso && !inIsoTime))
                return std::nullopt;
            takeWhile([](char c) { return isAsciiSpace(c) || c == ','; });
            if (equalIgnoringAsciiCase(rest_, "ago"))
                return negated(total_);
        } while (!rest_.empty());
        return total_;
    }

private:
    bool skip(char c) {
        const bool found = rest_.starts_with(c);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    std::string_view takeWhile(bool (*belongs)(char)) {
        const std::string_view taken =
            rest_.substr(0, std::ranges::find_if_not(rest_, belongs) - rest_.begin());
        rest_.remove_prefix(taken.size());
        return taken;
    }

    bool readNumber(double& number) {
        return parseFloat(takeWhile([](char c) { return isDigit(c) || c == '.'; }), {}, number);
    }

    bool add(double count, const Interval& unit) {
        // A fraction of a year stops at whole months.
        const auto part = unit.months >= 12 ? scaleInterval({1, 0, 0}, std::rint(count * unit.months), 1)
                                            : scaleInterval(unit, count, 1);
        const auto sum = part ? addIntervals(total_, *part) : std::nullopt;
        total_ = sum.value_or(total_);
        return sum.has_value();
    }

    bool readPart(bool inIsoDate) {
        const double sign = skip('-') ? -1 : (skip('+'), 1);
        double count = 0;
        if (!readNumber(count))
            return false;
        if (skip(':')) {
            double minutes = 0;
            double seconds = 0;
            return readNumber(minutes) && (!skip(':') || readNumber(seconds)) && minutes < 60 &&
                   seconds < 60 && minutes == std::floor(minutes) && add(sign * count, hour) &&
                   add(sign * minutes, minute) && add(sign * seconds, second);
        }
        takeWhile(isAsciiSpace);
        const std::string name = lowerAscii(
            takeWhile(inIsoDate ? [](char c) { return isAsciiLetter(c) && c != 'T'; } : isAsciiLetter));
        if (name.empty())
            return rest_.empty() && add(sign * count, second);
        const std::string word = inIsoDate && name == "m" ? " mon " : ' ' + name + ' ';
        const auto* unit = std::ranges::find_if(
            units, [&](const Unit& known) { return known.names.find(word) != std::string_view::npos; });
        return unit != std::end(units) && add(sign * count, unit->length);
    }

    std::string_view rest_;
    Interval total_{};
};

}

/// The most negative values are left out, so that every interval can be negated.
std::optional<Interval> makeInterval(Int128 months, Int128 days, Int128 micros) {
    const auto within = [](Int128 value, int64_t limit) { return value >= -limit && value <= limit; };
    if (!within(months, INT32_MAX) || !within(days, INT32_MAX) || !within(micros, INT64_MAX))
        return std::nullopt;
    return Interval{static_cast<int32_t>(months), static_cast<int32_t>(days), static_cast<int64_t>(micros)};
}

Interval asHours(const Interval& interval) {
    return makeInterval(0, 0, nominalMicros(interval)).value_or(interval);
}

std::optional<Interval> parseInterval(std::string_view text) {
    return IntervalReader(text).read();
}

std::optional<Interval> addIntervals(const Interval& a, const Interval& b) {
    return makeInterval(Int128{a.months} + b.months, Int128{a.days} + b.days, Int128{a.micros} + b.micros);
}

std::optional<Interval> scaleInterval(const Interval& interval, double factor, double divisor) {
    const auto scaled = [&](int64_t count) { return static_cast<double>(count) * factor / divisor; };
    const auto toMillionths = [](double value) { return std::rint(value * 1e6) / 1e6; };
    const double months = scaled(interval.months);
    const double days = scaled(interval.days);
    const double spilledDays = toMillionths((months - std::trunc(months)) * 30);
    const double seconds =
        toMillionths((days - std::trunc(days) + spilledDays - std::trunc(spilledDays)) * 86400);
    const double carriedDays = std::trunc(seconds / 86400);
    const double micros = std::rint(scaled(interval.micros) + (seconds - carriedDays * 86400) * 1e6);
    if (!(std::abs(months) < 1e10 && std::abs(days) < 1e10 && std::abs(micros) < 9e18))
        return std::nullopt;
    return makeInterval(static_cast<int64_t>(months),
                        static_cast<int64_t>(std::trunc(days) + std::trunc(spilledDays) + carriedDays),
                        static_cast<int64_t>(micros));
}

std::optional<int64_t> addToTime(int64_t micros, const Interval& interval) {
    if (interval.months != 0) {
        const Date date = dateOf(micros);
        const auto civil = civilDate(date);
        const int64_t months = int64_t{static_cast<int>(civil.year())} * 12 +
                               static_cast<unsigned>(civil.month()) - 1 + interval.months;
        std::optional<Date> moved;
        for (unsigned day = static_cast<unsigned>(civil.day()); !moved; --day) {
            moved = makeDate(months / 12, months % 12 + 1, day);
            if (!moved && day <= 28)
                return std::nullopt;
        }
        micros += midnightOf(*moved) - midnightOf(date);
    }
    const Int128 sum = Int128{interval.days} * microsPerDay + interval.micros + micros;
    const auto narrow = static_cast<int64_t>(sum);
    return narrow == sum && isInCalendar(narrow) ? std::optional(narrow) : std::nullopt;
}

Interval timeBetween(int64_t later, int64_t earlier) {
    const int64_t micros = later - earlier;
    return {0, static_cast<int32_t>(micros / microsPerDay), micros % microsPerDay};
}

}
