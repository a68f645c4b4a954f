#pragma once

#include "runtime/values/calendar.h"
#include "runtime/values/spelling.h"

#include <array>
#include <string_view>

namespace rowflow {

inline constexpr std::array<std::string_view, 12> monthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

/// Each writes the standard spelling, in at most `maxSpelledSize` bytes, and returns its end.
char* writeValue(char* out, Date value);
char* writeValue(char* out, Timestamp value);
char* writeValue(char* out, Instant value);
char* writeValue(char* out, TimeOfDay value);
char* writeValue(char* out, const Interval& value);

struct ParsedTime {
    /// In UTC where the text names a zone.
    int64_t micros = 0;
    bool hasTime = false;
    bool hasZone = false;
    /// East of Greenwich.
    int16_t offsetMinutes = 0;

    /// What the text's own clock shows.
    int64_t asWritten() const { return micros + int64_t{offsetMinutes} * 60 * microsPerSecond; }
};

/// Reads a date, with or without a time and an offset: 2026-03-14, 2026/03/14, 14.03.2026, 14 Mar 2026,
/// March 14, 2026, the dates of mail and logs, and 14/03/2026 where the spelling or the numbers themselves
/// settle the order.
std::optional<ParsedTime> parseTime(std::string_view text, const Spelling& spelling);

/// Whether the text would be a date if only its order or its century were known.
bool isAmbiguousDate(std::string_view text);

/// The abbreviation, such as IST, that alone keeps the text from being a time; else empty.
std::string_view unknownZoneIn(std::string_view text, const Spelling& spelling);

/// Reads 9:57, 09:57:00.5 and 9:57 PM, or by the spelling's format if that has no date.
std::optional<TimeOfDay> parseTimeOfDay(std::string_view text, const Spelling& spelling);

/// Reads a time of day, 120:00:00, -0:30, 1:23.45 as minutes and seconds, and all that `parseInterval` does.
std::optional<Interval> parseDuration(std::string_view text, const Spelling& spelling);

/// The last year that two digits may stand for: ten years from now.
int lastShortYear();

}
