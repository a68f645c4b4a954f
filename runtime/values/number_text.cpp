#include "runtime/values/number_text.h"

#include "runtime/values/amount_text.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

namespace rowflow {
namespace {

char* writeText(char* out, std::string_view text) {
    return std::copy(text.begin(), text.end(), out);
}

constexpr uint64_t eightDigits = 100'000'000;

/// The eight digits of a number below 10^8, one in each byte, with the first in the lowest.
[[gnu::always_inline]] inline uint64_t digitsOf(uint64_t number) {
    const uint64_t fours = number / 10'000 | number % 10'000 << 32;
    const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
    const uint64_t twos = (fours - hundreds * 100) << 16 | hundreds;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return (twos - tens * 10) << 8 | tens;
}

/// For up to 16 digits and a scale below 16, with few branches on how many there are.
char* writeShort(char* out, uint64_t units, int32_t scale) {
    if (scale == 0 && units < 10'000)
        return std::to_chars(out, out + 4, units).ptr;
    const unsigned __int128 digits =
        units < eightDigits ? static_cast<unsigned __int128>(digitsOf(units)) << 64
                            : static_cast<unsigned __int128>(digitsOf(units % eightDigits)) << 64 |
                                  digitsOf(units / eightDigits);
    const auto high = static_cast<uint64_t>(digits);
    const int zeros =
        (high != 0 ? std::countr_zero(high) : 64 + std::countr_zero(static_cast<uint64_t>(digits >> 64))) / 8;
    const int skipped = std::min(zeros, 15 - scale);
    const unsigned __int128 text = digits | ~static_cast<unsigned __int128>(0) / 255 * '0';
    const unsigned __int128 whole = text >> 8 * skipped;
    std::memcpy(out, &whole, sizeof whole);
    out += 16 - scale - skipped;
    if (scale == 0)
        return out;
    const unsigned __int128 fraction = text >> 8 * (16 - scale);
    *out++ = '.';
    std::memcpy(out, &fraction, sizeof fraction);
    return out + scale;
}

/// The size of the thousands separator that starts `text`, or 0.
size_t groupMarkSize(std::string_view text, char decimalMark) {
    if ((text[0] == ',' || text[0] == '.') && text[0] != decimalMark)
        return 1;
    for (const std::string_view mark : {" ", "'", "\u00A0", "\u202F", "\u2019"}) {
        if (text.starts_with(mark))
            return mark.size();
    }
    return 0;
}

/// Rewrites a local spelling as one with only digits, a point and an exponent.
bool standardise(std::string_view text, const Spelling& spelling, std::string& plain) {
    text = trimAscii(text);
    if (spelling.grouped && text.starts_with("\u2212")) {
        plain += '-';
        text.remove_prefix(3);
    } else if (text.starts_with('-') || text.starts_with('+')) {
        plain.append(text[0] == '-' ? 1 : 0, '-');
        text.remove_prefix(1);
    }
    const bool startsWithZero = text.starts_with('0');
    size_t digits = 0;
    std::string_view groupMark;
    while (!text.empty()) {
        size_t size = 1;
        if (isDigit(text[0])) {
            plain += text[0];
            ++digits;
        } else if (spelling.grouped && (size = groupMarkSize(text, spelling.decimalMark)) > 0) {
            // Groups of two before the last are India's.
            const bool fits = groupMark.empty() ? digits >= 1 && digits <= 3 && !startsWithZero
                                                : (digits == 2 || digits == 3) && text.starts_with(groupMark);
            if (!fits)
                return false;
            groupMark = text.substr(0, size);
            digits = 0;
        } else {
            break;
        }
        text.remove_prefix(size);
    }
    if (!groupMark.empty() && digits != 3)
        return false;
    if (!text.empty() && text[0] == spelling.decimalMark) {
        plain += '.';
        text.remove_prefix(1);
    }
    plain += text;
    return text.find_first_of(".,") == std::string_view::npos && !text.starts_with('-');
}

bool parseStandardDecimal(std::string_view text, Decimal& value) {
    const bool negative = text.starts_with('-');
    size_t at = negative ? 1 : 0;
    Int128 units = 0;
    int64_t scale = 0;
    bool inFraction = false;
    bool hasDigits = false;
    for (; at < text.size() && (isDigit(text[at]) || (text[at] == '.' && !inFraction)); ++at) {
        if (text[at] == '.') {
            inFraction = true;
            continue;
        }
        if (units >= powersOfTen[Decimal::maxDigits - 1])
            return false;
        units = units * 10 + (text[at] - '0');
        scale += inFraction ? 1 : 0;
        hasDigits = true;
    }
    if (at < text.size()) {
        if (lowerAscii(text[at++]) != 'e')
            return false;
        at += at + 1 < text.size() && text[at] == '+' && isDigit(text[at + 1]) ? 1 : 0;
        int exponent = 0;
        const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), exponent);
        if (error != std::errc() || end != text.data() + text.size())
            return false;
        scale -= exponent;
    }
    if (!hasDigits || scale > Decimal::maxScale || scale < -Decimal::maxDigits)
        return false;
    if (scale < 0) {
        if (units >= powersOfTen[Decimal::maxDigits + scale])
            return false;
        units *= powersOfTen[-scale];
    }
    value = {negative ? -units : units, static_cast<int32_t>(std::max<int64_t>(scale, 0))};
    return true;
}

/// A short cut for 1,200.50 and 1.200,50.
bool parseUsualGroups(std::string_view digits, char decimalMark, Decimal& value) {
    if (digits.size() > 18)
        return false;
    const char groupMark = decimalMark == ',' ? '.' : ',';
    int64_t units = 0;
    size_t at = 0;
    const auto takeDigits = [&] {
        const size_t start = at;
        for (; at < digits.size() && isDigit(digits[at]); ++at)
            units = units * 10 + (digits[at] - '0');
        return at - start;
    };
    const size_t leading = takeDigits();
    while (at < digits.size() && digits[at] == groupMark) {
        ++at;
        if (takeDigits() != 3 || leading < 1 || leading > 3 || digits[0] == '0')
            return false;
    }
    value.scale = 0;
    if (at < digits.size() && digits[at] == decimalMark) {
        ++at;
        value.scale = static_cast<int32_t>(takeDigits());
    }
    value.units = units;
    return at == digits.size();
}

bool parseAmount(std::string_view text, const Spelling& spelling, Decimal& value) {
    const std::optional<Amount> amount = splitAmount(text);
    if (!amount || !fitsUnits(*amount, spelling.units))
        return false;
    if (std::string plain;
        !parseUsualGroups(amount->digits, spelling.decimalMark, value) &&
        !(standardise(amount->digits, spelling, plain) && parseStandardDecimal(plain, value)))
        return false;
    value.units = amount->isNegative ? -value.units : value.units;
    value.scale += amount->unit == "%" ? 2 : 0;
    return value.scale <= Decimal::maxScale;
}

}

char* writeValue(char* out, bool value) {
    return writeText(out, value ? "true" : "false");
}

char* writeValue(char* out, int64_t value) {
    if (static_cast<uint64_t>(value) < eightDigits * eightDigits)
        return writeShort(out, value, 0);
    return std::to_chars(out, out + maxSpelledSize, value).ptr;
}

char* writeValue(char* out, const Decimal& value) {
    *out = '-';
    out += value.units < 0 ? 1 : 0;
    const auto magnitude = static_cast<unsigned __int128>(value.units < 0 ? -value.units : value.units);
    if (magnitude < eightDigits * eightDigits && value.scale < 16)
        return writeShort(out, static_cast<uint64_t>(magnitude), value.scale);
    char* end = magnitude >> 64 == 0 ? std::to_chars(out, out + 40, static_cast<uint64_t>(magnitude)).ptr
                                     : std::to_chars(out, out + 40, magnitude).ptr;
    const auto digits = static_cast<int32_t>(end - out);
    if (value.scale == 0)
        return end;
    if (digits > value.scale) {
        char moved = '.';
        for (char* at = end - value.scale; at <= end; ++at)
            std::swap(moved, *at);
        return end + 1;
    }
    const int32_t padding = value.scale - digits + 2;
    std::memmove(out + padding, out, digits);
    std::memset(out, '0', padding);
    out[1] = '.';
    return end + padding;
}

char* writeValue(char* out, double value) {
    if (!std::isfinite(value))
        return writeText(out, std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    const double size = std::abs(value);
    const bool fixed = size == 0 || (size >= 1e-4 && size < 1e15);
    const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
    return std::to_chars(out, out + maxSpelledSize, value, format).ptr;
}

bool parseWithEitherMark(std::string_view text, Spelling spelling, Decimal& value) {
    spelling.textCells = TextCells::None;
    spelling.decimalMark = '.';
    const bool point = parseAnyDecimal(text, spelling, value);
    spelling.decimalMark = ',';
    Decimal withComma{};
    if (!parseAnyDecimal(text, spelling, withComma))
        return point;
    const bool differ = point && (value.units != withComma.units || value.scale != withComma.scale);
    value = withComma;
    return !differ;
}

bool parseAnyDecimal(std::string_view text, const Spelling& spelling, Decimal& value) {
    if (spelling.decimalMark == 0 && text.find_first_of(".,") != std::string_view::npos)
        return parseWithEitherMark(text, spelling, value);
    if (spelling.grouped && parseAmount(text, spelling, value))
        return true;
    if (std::string plain; standardise(text, spelling, plain) && parseStandardDecimal(plain, value))
        return true;
    // A number typed as text need not be spelled like those that the file holds as numbers.
    return spelling.textCells == TextCells::Some &&
           parseWithEitherMark(text, {.grouped = true, .units = spelling.units}, value);
}

bool parseFloat(std::string_view text, const Spelling& spelling, double& value) {
    if (Decimal exact{}; parseDecimal(text, spelling, exact)) {
        value = exact.units == 0 && trimAscii(text).starts_with('-') ? -0.0 : nearestFloat(exact);
        return true;
    }
    std::string plain;
    if (!standardise(text, spelling, plain) ||
        (spelling.decimalMark == 0 && text.find_first_of(".,") < text.size()))
        return false;
    const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
    return error == std::errc() && end == plain.data() + plain.size();
}

bool parseBool(std::string_view text, bool& value) {
    static constexpr std::string_view words[] = {"true", "false", "t",  "f",   "yes", "no",
                                                 "y",    "n",     "on", "off", "1",   "0"};
    text = trimAscii(text);
    for (size_t i = 0; i < std::size(words); ++i) {
        if (equalIgnoringAsciiCase(words[i], text)) {
            value = i % 2 == 0;
            return true;
        }
    }
    return false;
}

bool isCode(std::string_view text, const Spelling& spelling) {
    if (isDigitCode(text)) [[unlikely]] {
        text = trimAscii(text);
        return text[0] != '+' || !spelling.plusIsSign || isDigitCode(text.substr(1));
    }
    return spelling.textCells != TextCells::None && hasBareExponent(text);
}

bool hasBareExponent(std::string_view text) {
    const size_t letter = std::ranges::find_if_not(text, isDigit) - text.begin();
    return letter > 0 && letter + 1 < text.size() && lowerAscii(text[letter]) == 'e' &&
           std::ranges::all_of(text.substr(letter + 1), isDigit);
}

bool isUsualNullWord(std::string_view cell) {
    cell = trimAscii(cell);
    return cell.empty() || cell == "-" || cell == "\\N" || equalIgnoringAsciiCase(cell, "NA") ||
           equalIgnoringAsciiCase(cell, "N/A") || equalIgnoringAsciiCase(cell, "#N/A") ||
           equalIgnoringAsciiCase(cell, "null");
}

bool isJsonNumber(std::string_view text) {
    size_t at = text.starts_with('-') ? 1 : 0;
    const auto skipDigits = [&] {
        const size_t start = at;
        while (at < text.size() && isDigit(text[at]))
            ++at;
        return at - start;
    };
    const size_t whole = skipDigits();
    if (whole == 0 || (whole > 1 && text[at - whole] == '0'))
        return false;
    if (at < text.size() && text[at] == '.' && (++at, skipDigits() == 0))
        return false;
    if (at < text.size() && lowerAscii(text[at]) == 'e') {
        ++at;
        at += at < text.size() && (text[at] == '+' || text[at] == '-') ? 1 : 0;
        if (skipDigits() == 0)
            return false;
    }
    return at == text.size();
}

}
