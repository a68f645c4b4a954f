#include "connections/formats/inference/time_evidence.h"

#include "runtime/text/ascii.h"
#include "runtime/values/date_format.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/looks.h"
#include "runtime/values/time_reader.h"
#include "runtime/values/zone_abbreviations.h"

#include <bit>
#include <charconv>

namespace rowflow {
namespace {

/// The last two digits of this year.
int thisShortYear() {
    constexpr int yearsAhead = 10;
    return lastShortYear() - yearsAhead - 2000;
}

/// The least and the greatest of the numbers that have a bit.
int leastOf(uint64_t numbers) {
    return std::countr_zero(numbers);
}

int mostOf(uint64_t numbers) {
    return 63 - std::countl_zero(numbers);
}

/// How unlikely these are as the years of a column: they lie far apart, end long ago, or end in the future.
int oddnessAsYears(uint64_t numbers) {
    const int ahead = mostOf(numbers) - thisShortYear();
    return 2 * (mostOf(numbers) - leastOf(numbers)) + std::max({0, 2 * ahead, -ahead - 1});
}

}

bool TimeEvidence::addByFormat(std::string_view cell, const Spelling& given) {
    if (const auto time = parseByFormat(cell, given)) {
        ++counts_[Dates];
        tally(WithClock, time->hasTime);
        tally(WithZone, time->hasZone);
        tally(WithOffset, time->offsetMinutes != 0);
    } else if (parseClockByFormat(cell, given.dateFormat)) {
        ++counts_[Clocks];
        tally(Durations, given.dateFormat.starts_with("MI"));
    } else if (given.dateFormat == "HH24:MI" && std::ranges::count(cell, ':') == 1 && addClock(cell)) {
        // More hours than a day has, which a pattern does not read.
    } else {
        return false;
    }
    ++counts_[FitFormat];
    return true;
}

bool TimeEvidence::add(std::string_view cell) {
    // Most cells that come here are plain text, on which the attempts are slow.
    const auto partsDate = [](char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; };
    // 14MAR2026 and 2026年3月4日 have none of those.
    const bool mayBeJoined =
        cell.size() >= 7 && isDigit(cell[0]) && (isAsciiLetter(cell[2]) || (cell[4] & 0x80) != 0);
    return ((mayBeJoined || std::ranges::any_of(cell, partsDate)) && addDate(cell)) || addClock(cell);
}

bool TimeEvidence::addDate(std::string_view cell) {
    using Years = TimeReader::ShortYears;
    const bool startsWithYear = cell.size() > 4 && std::ranges::all_of(cell.substr(0, 4), isDigit);
    TimeReader reader(cell, true);
    const auto dayFirst = reader.read(DateOrder::DayFirst, Years::All);
    TimeReader other(cell, true);
    const bool hasOneOrder =
        startsWithYear || (!dayFirst && !isDigit(cell[0]) && cell.find(' ') == std::string_view::npos);
    const auto monthFirst = hasOneOrder ? dayFirst : other.read(DateOrder::MonthFirst, Years::All);
    const auto time = dayFirst ? dayFirst : monthFirst;
    if (!time)
        return false;
    ++counts_[Dates];
    tally(OnlyDayFirst, !monthFirst);
    tally(OnlyMonthFirst, !dayFirst);
    tally(WithClock, time->hasTime);
    tally(WithZone, time->hasZone);
    tally(WithOffset, time->offsetMinutes != 0);
    tally(AmericanZones, time->hasZone && isAmericanZone((dayFirst ? reader : other).zone()));
    if (!startsWithYear &&
        !TimeReader(cell, true).read(dayFirst ? DateOrder::DayFirst : DateOrder::MonthFirst, Years::None))
        addShortYear(cell);
    return true;
}

void TimeEvidence::addShortYear(std::string_view cell) {
    ++counts_[ShortYears];
    std::array<int, 3> numbers{};
    for (int& number : numbers) {
        const size_t digits = std::ranges::find_if_not(cell, isDigit) - cell.begin();
        // A year has two digits.
        if (digits == 0 || (digits == 1 && &number == numbers.data()))
            return;
        std::from_chars(cell.data(), cell.data() + digits, number);
        cell = trimAscii(cell.substr(std::min(digits + 1, cell.size())));
    }
    const auto [first, month, last] = numbers;
    if (first > thisShortYear() + 1 || !makeDate(2000 + first, month, last))
        return;
    ++counts_[MayBeYearFirst];
    firstNumbers_ |= uint64_t{1} << first;
    lastNumbers_ |= uint64_t{1} << last;
}

bool TimeEvidence::addClock(std::string_view cell) {
    if (!isPlainlyDuration(cell))
        return false;
    ++counts_[Clocks];
    const auto clock = TimeReader(cell).readClockAlone();
    tally(Durations, !clock || clock->hasFractionOfMinutes || clock->micros() > microsPerDay);
    if (!clock || clock->hasFractionOfMinutes)
        return true;
    tally(WithMeridiem, !isDigit(cell.back()));
    (clock->hasSeconds ? longClocks_ : shortClocks_) |= uint64_t{1} << std::min<int64_t>(clock->hours, 63);
    return true;
}

TimeEvidence& TimeEvidence::operator+=(const TimeEvidence& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
    firstNumbers_ |= other.firstNumbers_;
    lastNumbers_ |= other.lastNumbers_;
    shortClocks_ |= other.shortClocks_;
    longClocks_ |= other.longClocks_;
    return *this;
}

Type TimeEvidence::dateType() const {
    if (size_t{counts_[WithZone]} * 2 > dates())
        return Type::Instant;
    return counts_[WithClock] > counts_[WithZone] ? Type::Timestamp : Type::Date;
}

DateOrder TimeEvidence::provenOrder() const {
    if ((counts_[OnlyDayFirst] > 0) == (counts_[OnlyMonthFirst] > 0))
        return DateOrder::Unknown;
    return counts_[OnlyDayFirst] > 0 ? DateOrder::DayFirst : DateOrder::MonthFirst;
}

/// 26-03-14, 26-03-15 and 26-03-16 are more likely three days in a row than one day of three years. Where
/// both readings fit every cell, the year is last only if that is clearly the better one.
bool TimeEvidence::seemsYearFirst() const {
    if (counts_[MayBeYearFirst] != counts_[ShortYears])
        return false;
    const bool lastAreClose = mostOf(lastNumbers_) - leastOf(lastNumbers_) <= 2;
    return oddnessAsYears(lastNumbers_) * (lastAreClose ? 1 : 2) > oddnessAsYears(firstNumbers_);
}

/// A stopwatch shows 59:30 and then 1:02:10, so its long readings start low. Times of day reach the morning.
bool TimeEvidence::leavesClocksOpen() const {
    constexpr int fewHours = 5;
    if (shortClocks_ == 0 || longClocks_ == 0 || mostOf(shortClocks_) >= 60 ||
        counts_[WithMeridiem] + fittingFormat() > 0)
        return false;
    if (counts_[Durations] == 0)
        return mostOf(longClocks_) <= fewHours;
    return leastOf(longClocks_) <= fewHours || (mostOf(shortClocks_) > 24 && mostOf(longClocks_) < 24);
}

Spelling TimeEvidence::spelling(const Spelling& given) const {
    Spelling spelling{.dateOrder = provenOrder(),
                      .dateFormat = given.dateFormat,
                      .shortYears = counts_[ShortYears] > 0 && !seemsYearFirst(),
                      .hasOffsets = counts_[WithOffset] > 0,
                      .americanZones = counts_[AmericanZones] > 0};
    // Beside cells that fit the format, one in the opposite order is a fault and no second spelling.
    if (const DateOrder order = dateOrderOf(given.dateFormat);
        fittingFormat() > 0 && order != DateOrder::Unknown)
        spelling.dateOrder = order;
    if (clocks() > dates() && leavesClocksOpen() && !given.dateFormat.starts_with("MI"))
        spelling.dateFormat = openClockFormat;
    return spelling;
}

}
