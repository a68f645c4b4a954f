#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace rowflow {

/// The room that `writeValue` needs for any number or time.
inline constexpr size_t maxSpelledSize = 96;

enum class DateOrder : uint8_t { Unknown, DayFirst, MonthFirst };

/// How a file writes its numbers and dates. The default reads the standard spellings.
struct Spelling {
    /// '.' or ','; 0 where the file leaves it open, so that "1,234" has no value.
    char decimalMark = '.';
    /// Whether digits may be grouped in thousands.
    bool grouped = false;
    /// The order in dates such as 01/02/2026.
    DateOrder dateOrder = DateOrder::Unknown;
    /// A pattern such as "DD/MM/YY", tried before the usual spellings.
    std::string dateFormat;

    bool operator==(const Spelling&) const = default;
};

}
