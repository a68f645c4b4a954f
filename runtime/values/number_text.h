#pragma once

#include "runtime/text/ascii.h"
#include "runtime/values/decimal.h"
#include "runtime/values/spelling.h"

#include <string_view>

namespace rowflow {

/// Each writes the standard spelling, in at most `maxSpelledSize` bytes, and returns its end.
char* writeValue(char* out, bool value);
char* writeValue(char* out, int64_t value);
char* writeValue(char* out, const Decimal& value);
char* writeValue(char* out, double value);

/// Reads a sign, digits, a fraction and an exponent, with space around them, and an amount as far as the
/// spelling allows. Never rounds.
bool parseAnyDecimal(std::string_view text, const Spelling& spelling, Decimal& value);

/// As `parseAnyDecimal`, with a short cut for the plain numbers that nearly all cells hold.
inline bool parseDecimal(std::string_view text, const Spelling& spelling, Decimal& value) {
    if (text.empty() || text.size() > 18)
        return parseAnyDecimal(text, spelling, value);
    const size_t first = text[0] == '-' ? 1 : 0;
    int64_t units = 0;
    size_t mark = 0;
    for (size_t i = first; i < text.size(); ++i) {
        if (isDigit(text[i]))
            units = units * 10 + (text[i] - '0');
        else if (text[i] == spelling.decimalMark && text[i] != 0 && mark == 0 && i > first)
            mark = i;
        else
            return parseAnyDecimal(text, spelling, value);
    }
    value.units = first == 1 ? -units : units;
    value.scale = mark == 0 ? 0 : static_cast<int32_t>(text.size() - mark - 1);
    return text.size() > first;
}

/// With the decimal mark open: has a value only where the text has a single reading.
bool parseWithEitherMark(std::string_view text, Spelling spelling, Decimal& value);

/// Also reads NaN, Infinity and numbers beyond a decimal's range.
bool parseFloat(std::string_view text, const Spelling& spelling, double& value);

/// true, t, yes, y, on, 1 and their opposites, in any letter case.
bool parseBool(std::string_view text, bool& value);

/// Whether the text is "true" or "false", in any letter case.
inline bool isBoolWord(std::string_view text) {
    return equalIgnoringAsciiCase(text, "true") || equalIgnoringAsciiCase(text, "false");
}

/// Whether the text starts like a code and not like a number: 007, +4930.
inline bool isDigitCode(std::string_view text) {
    while (text.starts_with(' '))
        text.remove_prefix(1);
    return text.size() > 1 && isDigit(text[1]) &&
           (text[0] == '0' || (text[0] == '+' && text.find_first_of(".,") == std::string_view::npos));
}

/// Whether a cell of a column with this spelling is a code that only looks like a number.
bool isCode(std::string_view text, const Spelling& spelling);

/// Like 12E3, which no program writes for a number.
bool hasBareExponent(std::string_view text);

/// NA, N/A, #N/A, null or -, in any letter case, or \N: NULL in a column of numbers or dates.
bool isUsualNullWord(std::string_view cell);

/// Whether the text is a number by JSON's grammar.
bool isJsonNumber(std::string_view text);

}
