#include "expressions/functions/casts.h"

#include "expressions/functions/characters.h"
#include "expressions/functions/spelled.h"
#include "expressions/functions/written_times.h"
#include "runtime/columns/convert.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/time_pattern.h"

#include <charconv>
#include <cmath>

namespace rowflow {
namespace {

template <class T>
Call::NoValue beyondInt(Call& call, const T& value) {
    return call.fail("{} does not fit the 64 bits of an int.", spelled(value));
}

/// The float's first fifteen digits, unless the machine's long floats leave the last in doubt.
std::optional<Decimal> quickDigitsOf(double value) {
    const double size = std::abs(value);
    if (!(size >= 1e-4 && size < 1e14) || std::numeric_limits<long double>::digits < 64)
        return std::nullopt;
    // 1233 / 4096 is just under log10(2), so this is the place of the first digit or the one below it.
    int scale = 14 - (std::ilogb(size) * 1233 >> 12);
    const auto scaled = [&] {
        return size * static_cast<long double>(static_cast<uint64_t>(powersOfTen[scale]));
    };
    scale -= scaled() >= 1e15L ? 1 : 0;
    const int64_t units = std::llrint(scaled());
    if (std::abs(scaled() - static_cast<long double>(units)) > 0.499L || scaled() < 1e14L)
        return std::nullopt;
    return withoutTrailingZeros({value < 0 ? -units : units, scale});
}

std::vector<Overload> makeCasts() {
    return {
        rowBody([](Call& call, Decimal value) -> int64_t {
            Decimal whole{};
            if (!decimals::round(value, 0, decimals::Rounding::HalfAwayFromZero, whole) ||
                !decimals::isNarrow(whole))
                return beyondInt(call, value);
            return static_cast<int64_t>(whole.units);
        }),
        rowBody([](Call& call, double value) -> int64_t {
            const double whole = std::rint(value);
            if (!(whole >= -0x1p63 && whole < 0x1p63))
                return beyondInt(call, value);
            return static_cast<int64_t>(whole);
        }),
        rowBody([](Call& call, double value) -> Decimal {
            // Fifteen digits are what a float is sure of.
            if (const std::optional<Decimal> quick = quickDigitsOf(value))
                return *quick;
            char text[maxSpelledSize];
            const char* end = std::to_chars(text, std::end(text), value, std::chars_format::general, 15).ptr;
            Decimal exact{};
            if (!parseDecimal(Text(text, end), {}, exact))
                return call.fail("{} does not fit a decimal. Keep it as a float.", spelled(value));
            return exact;
        }),
        rowBody([](bool truth) -> int64_t { return truth ? 1 : 0; }),
        rowBody([](int64_t value) { return value != 0; }),
        rowBody([](Timestamp time) { return dateOf(time.micros); }),
        rowBody([](Timestamp time) { return TimeOfDay{time.micros - midnightOf(dateOf(time.micros))}; }),
    };
}

/// Spellings that only CAST reads: 20260314, and a fraction finer than microseconds, which it rounds.
std::optional<ParsedTime> parseRareTime(Text text, const Spelling& spelling) {
    const size_t point = text.find('.', text.find(':'));
    if (point == Text::npos)
        return text.size() == 8 ? parseWithPattern(text, "YYYYMMDD") : std::nullopt;
    const size_t excess = point + 7;
    const size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
    if (end <= excess)
        return std::nullopt;
    auto time = parseTime(std::string(text).erase(excess, end - excess), spelling);
    if (time && text[excess] >= '5' && isInCalendar(time->micros + 1))
        ++time->micros;
    return time;
}

/// Reads each cell, and leaves it to `convert` to explain the ones that are no time at all.
/// `make` gives a cell of `type` for a time.
template <class Make>
ColumnPtr parseTimes(const ColumnPtr& column, Type type, Make make, Type target, RowErrors& errors,
                     std::string_view columnName) {
    using Cell = decltype(make(ParsedTime()));
    const ColumnPtr text = column->type().storage() == Type::Text ? column : asText(column);
    auto result = makeColumn({type}, text->size());
    const Spelling& spelling = text->type().spelling;
    RowList failed;
    for (uint32_t row = 0; row < text->size(); ++row) {
        if (text->isNull(row)) {
            result->setNull(row);
        } else if (const auto time = parseTime(text->texts()[row], spelling)) {
            result->values<Cell>()[row] = make(*time);
        } else if (const auto rare = parseRareTime(text->texts()[row], spelling)) {
            result->values<Cell>()[row] = make(*rare);
        } else {
            result->setNull(row);
            failed.push_back(row);
        }
    }
    if (!failed.empty()) {
        RowErrors reasons = errors.alike();
        convert(take(*text, failed), target, reasons, columnName);
        errors.addFromTaken(reasons, failed);
    }
    return result;
}

}

const Overload* castOverload(Type from, Type to) {
    static const std::vector<Overload> casts = makeCasts();
    const auto found = std::ranges::find_if(casts, [&](const Overload& cast) {
        return cast.parameters.front().type == from && cast.result == to;
    });
    return found == casts.end() ? nullptr : &*found;
}

ColumnPtr instantsOf(const ColumnPtr& column, Type target, RowErrors& errors, std::string_view columnName) {
    const Type stored = column->type().storage();
    if (isStoredAsView(stored))
        return parseTimes(
            column, Type::Instant, [](const ParsedTime& time) { return Instant{time.micros}; }, target,
            errors, columnName);
    // A timestamp and an instant are stored alike.
    return relabel(*(stored == Type::Date ? convert(column, Type::Timestamp, errors) : column),
                   {Type::Instant});
}

ColumnPtr timestampsAsWritten(const ColumnPtr& column, Type target, RowErrors& errors,
                              std::string_view columnName) {
    if (!isStoredAsView(column->type().storage()))
        return relabel(*instantsOf(column, target, errors, columnName), {Type::Timestamp});
    return parseTimes(
        column, Type::Timestamp, [](const ParsedTime& time) { return Timestamp{time.asWritten()}; }, target,
        errors, columnName);
}

ColumnPtr clocksWithOffsets(const ColumnPtr& column, Type target, RowErrors& errors,
                            std::string_view columnName) {
    if (isStoredAsView(column->type().storage()))
        return parseTimes(
            column, Type::Interval,
            [](const ParsedTime& time) {
                return Interval{0, time.offsetMinutes, time.asWritten()};
            },
            target, errors, columnName);
    const ColumnPtr instants = instantsOf(column, target, errors, columnName);
    auto result = makeColumn({Type::Interval}, instants->size());
    std::copy_n(instants->nulls(), instants->size(), result->nulls());
    for (size_t row = 0; row < instants->size(); ++row)
        result->values<Interval>()[row] = {0, 0, instants->values<Instant>()[row].micros};
    return result;
}

Overload cutToLength(int64_t length) {
    return rowBody([length](Text text) { return firstCharacters(text, length); });
}

Overload roundToPrecision(int64_t precision, int64_t scale) {
    return rowBody([=](Call& call, Decimal value) -> Decimal {
        Decimal rounded{};
        if (!decimals::round(value, scale, decimals::Rounding::HalfAwayFromZero, rounded) ||
            decimals::digitCount(rounded) > precision - std::min<int64_t>(scale, 0))
            return call.fail("{} does not fit numeric({}, {}). Raise the precision.", spelled(value),
                             precision, scale);
        return rounded;
    });
}

}
