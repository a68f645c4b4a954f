#pragma once

#include "runtime/values/calendar.h"

namespace rowflow {

/// 1 for Monday to 7 for Sunday.
constexpr int isoWeekday(Date date) {
    return ((date.days + 3) % 7 + 7) % 7 + 1;
}

/// The Monday that starts week 1 of an ISO year, which is the week of 4 January.
inline Date startOfIsoYear(int year) {
    const Date fourth{static_cast<int32_t>(
        std::chrono::sys_days(std::chrono::year(year) / 1 / 4).time_since_epoch().count())};
    return {fourth.days - isoWeekday(fourth) + 1};
}

/// The Julian day number of 1970-01-01.
inline constexpr int32_t julianDayOfEpoch = 2'440'588;

/// A time taken apart, for patterns and EXTRACT.
struct TimeFields {
    explicit TimeFields(int64_t micros) : date(dateOf(micros)), sinceMidnight(micros - midnightOf(date)) {
        const auto civil = civilDate(date);
        year = static_cast<int>(civil.year());
        month = static_cast<int>(static_cast<unsigned>(civil.month()));
        day = static_cast<int>(static_cast<unsigned>(civil.day()));
    }

    int century() const { return (year + 99) / 100; }
    int quarter() const { return (month + 2) / 3; }
    int dayOfYear() const { return date.days - makeDate(year, 1, 1).value_or(date).days + 1; }
    /// The year of this week's Thursday.
    int isoYear() const { return static_cast<int>(civilDate({date.days - isoWeekday(date) + 4}).year()); }
    int dayOfIsoYear() const { return date.days - startOfIsoYear(isoYear()).days + 1; }
    int isoWeek() const { return (dayOfIsoYear() + 6) / 7; }

    Date date;
    int64_t sinceMidnight;
    int year;
    int month;
    int day;
};

}
