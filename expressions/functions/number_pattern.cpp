#include "expressions/functions/number_pattern.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/number_text.h"

#include <utility>

namespace rowflow {
namespace {

bool take(std::string_view& pattern, std::string_view word) {
    const bool found = equalIgnoringAsciiCase(pattern.substr(0, word.size()), word);
    pattern.remove_prefix(found ? word.size() : 0);
    return found;
}

}

NumberPattern::NumberPattern(std::string_view pattern) {
    const std::string_view whole = pattern;
    for (bool quoted = false; !pattern.empty();) {
        if (take(pattern, "\"")) {
            quoted = !quoted;
        } else if (const size_t size = pattern.size(); !quoted && (addPart(pattern), pattern.size() < size)) {
            continue;
        } else if (!quoted && isAsciiLetter(pattern[0])) {
            throw Error("The number pattern {} has the unknown code {}. Use 9 0 . , D G FM S MI or PR, and "
                        "put other letters in double quotes.",
                        inQuotes(whole), inQuotes(pattern.substr(0, 1)));
        } else {
            parts_.push_back({0, pattern[0]});
            pattern.remove_prefix(1);
        }
    }
    if (wholeDigits_ + places_ == 0)
        throw Error("The number pattern {} has no 9 or 0 to stand for a digit.", inQuotes(whole));
}

void NumberPattern::addPart(std::string_view& pattern) {
    const char first = pattern[0];
    if (take(pattern, "9") || take(pattern, "0")) {
        parts_.push_back({'9'});
        ++(hasPoint_ ? places_ : wholeDigits_);
        if (hasPoint_ && first == '0')
            forcedPlaces_ = places_;
        else if (!hasPoint_ && (first == '0' || forcedWhole_ > 0))
            ++forcedWhole_;
    } else if (take(pattern, ".") || take(pattern, "D")) {
        if (std::exchange(hasPoint_, true))
            throw Error("A number pattern has only one decimal point. Write thousands with a comma.");
        parts_.push_back({'.'});
    } else if (take(pattern, ",") || take(pattern, "G")) {
        parts_.push_back({','});
    } else if (take(pattern, "FM")) {
        unpadded_ = true;
    } else if (take(pattern, "MI")) {
        sign_ = Sign::MinusInPlace;
        parts_.push_back({'M'});
    } else if (take(pattern, "PR")) {
        sign_ = Sign::Brackets;
    } else if (take(pattern, "S")) {
        sign_ = wholeDigits_ == 0 && !hasPoint_ ? Sign::Leading : Sign::Trailing;
    }
}

void NumberPattern::writeLeadingSign(std::string& out, bool negative) const {
    if (sign_ == Sign::Leading)
        out += negative ? '-' : '+';
    else if (sign_ == Sign::Floating || sign_ == Sign::Brackets)
        out.append(negative || !unpadded_ ? 1 : 0, !negative ? ' ' : sign_ == Sign::Brackets ? '<' : '-');
}

std::string NumberPattern::digitsOf(const Decimal& rounded, bool fits) const {
    std::string digits(wholeDigits_ + places_, '#');
    if (!fits)
        return digits;
    char spelling[maxSpelledSize];
    char* end = writeValue(spelling, Decimal{rounded.units < 0 ? -rounded.units : rounded.units, 0});
    const int zeros = places_ - rounded.scale;
    const auto shown =
        std::min<ptrdiff_t>(std::ssize(digits), places_ + std::max(forcedWhole_, places_ == 0 ? 1 : 0));
    std::fill(digits.begin(), digits.end() - shown, ' ');
    std::fill(digits.end() - shown, digits.end(), '0');
    if (rounded.units != 0)
        std::copy_backward(spelling, end, digits.end() - zeros);
    if (unpadded_) {
        const size_t least = wholeDigits_ + forcedPlaces_;
        while (digits.size() > least && digits.back() == '0')
            digits.pop_back();
        // Zero would otherwise be a bare point.
        if (!digits.empty() && digits.back() == ' ' && rounded.units == 0)
            digits.back() = '0';
    }
    return digits;
}

void NumberPattern::write(std::string& out, const Decimal& number) const {
    Decimal rounded{};
    const bool fits = decimals::round(number, std::min(places_, number.scale),
                                      decimals::Rounding::HalfAwayFromZero, rounded) &&
                      decimals::digitCount(rounded) - rounded.scale <= wholeDigits_;
    const bool negative = rounded.units < 0;
    const std::string digits = digitsOf(rounded, fits);
    size_t next = 0;
    bool started = false;
    for (const Part& part : parts_) {
        const bool isDigitPlace = part.role == '9';
        const char digit = isDigitPlace && next < digits.size() ? digits[next] : ' ';
        next += isDigitPlace ? 1 : 0;
        if ((digit != ' ' || part.role == '.') && !std::exchange(started, true))
            writeLeadingSign(out, negative);
        const char shown = isDigitPlace       ? digit
                           : part.role == 'M' ? (negative ? '-' : ' ')
                           : started          ? part.role
                                              : ' ';
        if (part.role == 0 || shown != ' ' || !unpadded_)
            out += part.role == 0 ? part.literal : shown;
        if (!isDigitPlace || next != static_cast<size_t>(wholeDigits_) + places_)
            continue;
        if (sign_ == Sign::Trailing)
            out += negative ? '-' : '+';
        else if (sign_ == Sign::Brackets && (negative || !unpadded_))
            out += negative ? '>' : ' ';
    }
}

}
