#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>

namespace rowflow {

inline constexpr int64_t microsPerSecond = 1'000'000;
inline constexpr int64_t microsPerDay = 86'400 * microsPerSecond;

/// Days since 1970-01-01. Years run from 1 to 9999.
struct Date {
    int32_t days;
    auto operator<=>(const Date&) const = default;
};

/// Microseconds since 1970-01-01 00:00:00 on a clock with no zone.
struct Timestamp {
    int64_t micros;
    auto operator<=>(const Timestamp&) const = default;
};

/// Microseconds since 1970-01-01T00:00:00Z.
struct Instant {
    int64_t micros;
    auto operator<=>(const Instant&) const = default;
};

/// Microseconds since midnight, up to 24:00:00.
struct TimeOfDay {
    int64_t micros;
    auto operator<=>(const TimeOfDay&) const = default;
};

struct Interval {
    int32_t months;
    int32_t days;
    int64_t micros;
};

inline constexpr Date firstDate{-719162};
inline constexpr Date lastDate{2932896};

inline std::optional<Date> makeDate(int64_t year, int64_t month, int64_t day) {
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31)
        return std::nullopt;
    const auto civil =
        std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
    if (!civil.ok())
        return std::nullopt;
    return Date{static_cast<int32_t>(std::chrono::sys_days(civil).time_since_epoch().count())};
}

inline std::chrono::year_month_day civilDate(Date date) {
    return std::chrono::sys_days(std::chrono::days(date.days));
}

inline Instant currentInstant() {
    const auto sinceEpoch = std::chrono::system_clock::now().time_since_epoch();
    return {std::chrono::duration_cast<std::chrono::microseconds>(sinceEpoch).count()};
}

constexpr Date dateOf(int64_t micros) {
    return {static_cast<int32_t>(micros / microsPerDay - (micros % microsPerDay < 0 ? 1 : 0))};
}

constexpr int64_t midnightOf(Date date) {
    return date.days * microsPerDay;
}

constexpr bool isInCalendar(int64_t micros) {
    return micros >= midnightOf(firstDate) && micros < midnightOf(lastDate) + microsPerDay;
}

}
