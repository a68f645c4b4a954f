#include "connections/files/time_evidence.h"

#include "runtime/text/ascii.h"
#include "runtime/values/date_format.h"
#include "runtime/values/looks.h"
#include "runtime/values/time_reader.h"
#include "runtime/values/zone_abbreviations.h"

#include <bit>
#include <charconv>

namespace rowflow {

bool TimeEvidence::addByFormat(std::string_view cell, const Spelling& given) {
    if (const auto time = parseByFormat(cell, given)) {
        ++counts_[Dates];
        tally(WithClock, time->hasTime);
        tally(WithZone, time->hasZone);
        tally(WithOffset, time->offsetMinutes != 0);
    } else if (parseClockByFormat(cell, given.dateFormat)) {
        ++counts_[Clocks];
        tally(Durations, given.dateFormat.starts_with("MI"));
    } else {
        return false;
    }
    ++counts_[FitFormat];
    return true;
}

bool TimeEvidence::add(std::string_view cell) {
    // Most cells that come here are plain text, on which the attempts are slow.
    const auto partsDate = [](char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; };
    return (std::ranges::any_of(cell, partsDate) && addDate(cell)) || addClock(cell);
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
    const auto pairAt = [cell](size_t at) {
        int value = 0;
        const char* end = cell.data() + at + 2;
        return cell.size() >= at + 2 && std::from_chars(cell.data() + at, end, value).ptr == end ? value : 0;
    };
    const int first = pairAt(0);
    const int last = pairAt(6);
    constexpr int yearsToNextYear = 9;
    if (2000 + first > lastShortYear() - yearsToNextYear || first <= 0 ||
        !makeDate(2000 + first, pairAt(3), last))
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
    return true;
}

TimeEvidence& TimeEvidence::operator+=(const TimeEvidence& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
    firstNumbers_ |= other.firstNumbers_;
    lastNumbers_ |= other.lastNumbers_;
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

/// 26-03-14, 26-03-15 and 26-03-16 are more likely three days in a row than one day of three years.
bool TimeEvidence::seemsYearFirst() const {
    return counts_[MayBeYearFirst] == counts_[ShortYears] && std::popcount(firstNumbers_) <= 2 &&
           std::popcount(lastNumbers_) > std::popcount(firstNumbers_);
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
    return spelling;
}

}
