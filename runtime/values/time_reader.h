#pragma once

#include "runtime/values/time_text.h"

namespace rowflow {

inline constexpr std::array<std::string_view, 7> dayNames = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                             "Friday", "Saturday", "Sunday"};

/// Reads one text in any of the usual spellings of dates and times, without a pattern.
class TimeReader {
public:
    /// Which years of two digits pass.
    enum class ShortYears : uint8_t { None, UpToTenYearsAhead, All };

    /// A clock's reading, whose hours may be many.
    struct Clock {
        int64_t hours = 0;
        int minutes = 0;
        int seconds = 0;
        int fraction = 0;
        /// Like 1:23.45.
        bool hasFractionOfMinutes = false;
        bool hasSeconds = false;

        int64_t micros() const {
            return ((hours * 60 + minutes) * 60 + seconds) * microsPerSecond + fraction;
        }
    };

    explicit TimeReader(std::string_view text, bool americanZones = false);

    // Each of these reads all of the text, once.
    std::optional<ParsedTime> read(DateOrder order, ShortYears shortYears);
    /// The text is what follows the date.
    std::optional<ParsedTime> readAfter(Date date);
    std::optional<Clock> readClockAlone();

    /// After `read`: the zone's abbreviation if there was one, known or not.
    std::string_view zone() const { return zone_; }

private:
    struct Number {
        int value = 0;
        int digits = 0;
        bool isSmall() const { return digits == 1 || digits == 2; }
    };

    Number number(int mostDigits = 4);
    bool skip(std::string_view word);
    bool skipAny(std::string_view characters);
    void skipSpaces();
    void skipWeekday();
    void skipOrdinalEnding();
    int monthByName();
    std::optional<Date> readDate(DateOrder order);
    std::optional<Date> readAfterMonth(int month);
    std::optional<Date> withYear(int month, int day);
    std::optional<Clock> readClock(int mostHourDigits);
    bool readZone(ParsedTime& time);
    std::string_view letters();

    std::string_view rest_;
    bool americanZones_;
    ShortYears shortYears_ = ShortYears::None;
    std::string_view zone_;
};

}
