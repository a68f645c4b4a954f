#pragma once

#include <string_view>

/// What `Spelling::dateFormat` holds where a column's own cells set it.
namespace rowflow {

/// The column is of months, so 11.2025 is no number.
inline constexpr std::string_view dottedMonthFormat = "MM.YYYY";

/// The column is of versions or sections, so 3.10 comes after 3.9. As a pattern, this fits no time.
inline constexpr std::string_view versionFormat = "\"major.minor\"";

/// 3:45 may be hours or minutes in this column, so it has no value. As a pattern, this fits no time.
inline constexpr std::string_view openClockFormat = "\"h:mm or m:ss\"";

}
