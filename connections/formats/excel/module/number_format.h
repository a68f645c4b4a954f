#pragma once

#include "connections/formats/excel/module/code_format.h"
#include "runtime/values/calendar.h"

#include <string>
#include <string_view>

namespace rowflow {

/// The day from which a workbook counts, for dates from March 1900 on; and that of old Macintosh ones.
inline constexpr Date epochOf1900{-25569};
inline constexpr Date epochOf1904{-24107};

/// A serial number with this many decimals did not come from a double, and is exact to the microsecond.
inline constexpr size_t exactSerialDecimals = 14;

/// What a cell's number format says about the meaning of its number.
class NumberFormat {
public:
    enum class Kind : uint8_t { Number, Date, DateAndTime, Instant, TimeOfDay, Duration };

    /// General.
    NumberFormat() = default;
    /// From a code such as `dd/mm/yyyy` or `#,##0.00`.
    explicit NumberFormat(std::string_view code);
    /// One that has a number and no code in the workbook.
    static NumberFormat builtIn(int id);

    struct Spelled {
        /// Null if the cell holds no number.
        char* end;
        /// False for a date, a time or a code.
        bool isNumber;
    };

    /// The room that `spell` needs, besides the size of the number.
    static constexpr size_t room = 160;

    /// Writes the value of a cell that stores `number`, in the standard spelling.
    Spelled spell(std::string_view number, Date epoch, char* out) const;

    Kind kind() const { return kind_; }
    /// Whether whole numbers are read as the codes that it shows.
    bool showsCodes() const { return !code_.empty(); }
    /// The currency, or the unit such as kg or Cr, that it shows beside a number, or empty.
    const std::string& unit() const { return unit_; }

private:
    char* spellTime(std::string_view number, Date epoch, char* out) const;

    Kind kind_ = Kind::Number;
    /// How many it always shows.
    size_t decimals_ = 0;
    CodeFormat code_;
    std::string unit_;
};

}
