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
char* writeValue(char* out, const Interval& value);

struct ParsedTime {
    /// In UTC where the text names a zone.
    int64_t micros = 0;
    bool hasTime = false;
    bool hasZone = false;
};

/// Reads a date, with or without a time and an offset: 2026-03-14, 2026/03/14, 14.03.2026, 14 Mar 2026,
/// March 14, 2026, and 14/03/2026 where the spelling or the numbers themselves settle the order.
std::optional<ParsedTime> parseTime(std::string_view text, const Spelling& spelling);

/// Whether the text would be a date if only its order or its century were known.
bool isAmbiguousDate(std::string_view text);

}
