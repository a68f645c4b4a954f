#pragma once

#include "runtime/values/time_text.h"

/// The setting `dateFormat` of readers.
namespace rowflow {

/// The format as a `TimePattern`. It may be one already, or be spelled as in Excel: m/d/yy h:mm AM/PM.
std::string asTimePattern(std::string_view format);

/// Whether a pattern has the day or the month first. Unknown if the year comes before both.
DateOrder dateOrderOf(std::string_view pattern);

/// Reads a cell by the spelling's format. After a format without a time of day, the cell may have one.
std::optional<ParsedTime> parseByFormat(std::string_view text, const Spelling& spelling);

/// The microseconds since midnight, if the pattern has only a time of day and the cell fits it.
std::optional<int64_t> parseClockByFormat(std::string_view text, std::string_view pattern);

}
