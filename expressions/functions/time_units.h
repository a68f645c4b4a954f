#pragma once

#include "runtime/values/calendar.h"
#include "runtime/values/decimal.h"

#include <string_view>

namespace rowflow {

/// What EXTRACT takes out of a time, or DATE_TRUNC cuts it to.
class TimeUnit {
public:
    // clang-format off
    enum Kind : uint8_t {
        Microsecond, Millisecond, Second, Minute, Hour, Day, Week, Month, Quarter, Year, Decade, Century,
        Millennium,
        // Those below have no start to cut to.
        Epoch, DayOfWeek, IsoDayOfWeek, DayOfYear, IsoYear
    };
    // clang-format on

    /// Throws Error for an unknown name, or one after `last`.
    explicit TimeUnit(std::string_view name, Kind last = IsoYear);

    Kind kind() const { return kind_; }

    Decimal extract(int64_t micros) const;
    /// Nothing for the units that only a date has.
    std::optional<Decimal> extract(const Interval& interval) const;

private:
    Kind kind_;
};

struct TruncationUnit : TimeUnit {
    explicit TruncationUnit(std::string_view name) : TimeUnit(name, Millennium) {}

    /// Nothing where the start would be before the year 1.
    std::optional<int64_t> truncate(int64_t micros) const;

    /// In microseconds up to Week, and in months from Month on.
    int64_t length() const;
};

}
