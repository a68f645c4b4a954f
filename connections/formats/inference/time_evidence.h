#pragma once

#include "runtime/columns/column_type.h"

#include <array>

namespace rowflow {

/// What the cells of a column's sample that are dates, times of day or durations show about their spelling.
class TimeEvidence {
public:
    /// Takes the cell if it fits the given format.
    bool addByFormat(std::string_view cell, const Spelling& given);
    /// False if the cell is none of these.
    bool add(std::string_view cell);
    TimeEvidence& operator+=(const TimeEvidence& other);

    size_t dates() const { return counts_[Dates]; }
    size_t clocks() const { return counts_[Clocks]; }
    size_t fittingFormat() const { return counts_[FitFormat]; }
    Type dateType() const;
    Type clockType() const { return counts_[Durations] > 0 ? Type::Interval : Type::Time; }
    DateOrder provenOrder() const;
    bool mixesZones() const { return counts_[WithZone] > 0 && counts_[WithZone] < dates(); }

    /// Whether 3:45 could be minutes and seconds beside the likes of 1:02:10.
    bool leavesClocksOpen() const;

    Spelling spelling(const Spelling& given) const;

private:
    enum Count : uint8_t {
        Dates,
        FitFormat,
        WithClock,
        WithZone,
        WithOffset,
        AmericanZones,
        OnlyDayFirst,
        OnlyMonthFirst,
        ShortYears,
        /// Those short years that could as well be the first number, as in 26-03-14.
        MayBeYearFirst,
        Clocks,
        /// Those clocks that are no time of day.
        Durations,
        WithMeridiem,
        Counts
    };

    void tally(Count what, bool holds) { counts_[what] += holds ? 1 : 0; }
    bool addDate(std::string_view cell);
    void addShortYear(std::string_view cell);
    bool addClock(std::string_view cell);
    bool seemsYearFirst() const;

    std::array<uint32_t, Counts> counts_{};
    /// A bit for each first and each last number of the dates that may have the year first.
    uint64_t firstNumbers_ = 0;
    uint64_t lastNumbers_ = 0;
    /// A bit for each first number, up to 63, of the clocks without seconds and of those with them.
    uint64_t shortClocks_ = 0;
    uint64_t longClocks_ = 0;
};

}
