#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace rowflow {

/// The room that `writeValue` needs for any number or time.
inline constexpr size_t maxSpelledSize = 96;

enum class DateOrder : uint8_t { Unknown, DayFirst, MonthFirst };

/// Which of a column's cells their file declares as text, such as the strings of JSON or of a workbook.
enum class TextCells : uint8_t {
    None,
    /// Any that is not a number in the standard spelling.
    Some,
    All,
};

/// As `Spelling::units`: any currency, and the percent sign.
inline constexpr const char* anyUnit = "*";

/// How a file writes its numbers and dates. The default reads the standard spellings.
struct Spelling {
    /// '.' or ','; 0 where the file leaves it open, so that "1,234" has no value.
    char decimalMark = '.';
    /// Whether digits may be grouped in thousands, and a negative number be written as (5) or 5-.
    bool grouped = false;
    /// The order in dates such as 01/02/2026.
    DateOrder dateOrder = DateOrder::Unknown;
    /// A pattern such as "DD/MM/YY", tried before the usual spellings.
    std::string dateFormat;
    /// The currencies or percent sign that the numbers carry, with spaces between them. Where there are
    /// several, a number with one has no value.
    std::string units;
    /// +950 is a number, and not the start of a telephone number.
    bool plusIsSign = false;
    /// 3/13/26 is in 2026.
    bool shortYears = false;
    /// Some times have another offset than UTC's.
    bool hasOffsets = false;
    /// CST is Chicago's time and not China's.
    bool americanZones = false;
    TextCells textCells = TextCells::None;
    /// The user has said which words mean NULL, so none is a guess that a text column may undo.
    bool hasGivenNulls = false;

    bool operator==(const Spelling&) const = default;
};

}
