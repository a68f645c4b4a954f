#include "connections/formats/excel/module/code_format.h"

#include "runtime/text/ascii.h"

#include <algorithm>
#include <charconv>

namespace rowflow {
namespace {

/// What `0` and `#` become, so that the same characters in quotes stay text.
constexpr char paddedDigit = '\1';
constexpr char optionalDigit = '\2';
constexpr std::string_view digitPlaces = "\1\2";

double numberAtStart(std::string_view text) {
    double number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

/// Zeros in front make a code, and so do dashes between the digits. `# ##0` and `00" kg"` show quantities.
bool showsCode(std::string_view pattern) {
    const size_t first = pattern.find_first_of(digitPlaces);
    if (first == std::string_view::npos || pattern.size() > CodeFormat::longest)
        return false;
    const std::string_view digits = pattern.substr(first, pattern.find_last_of(digitPlaces) + 1 - first);
    const auto zeros = std::ranges::count(digits, paddedDigit);
    const std::string_view after = pattern.substr(first + digits.size());
    if (!after.empty() && (zeros < 3 || after[0] == ' '))
        return false;
    return (zeros > 1 && !digits.starts_with(optionalDigit)) || digits.find('-') != std::string_view::npos;
}

}

CodeFormat::CodeFormat(std::string_view format) {
    // Without conditions, the later sections are for negative numbers and zero.
    do
        sections_.push_back(takeSection(format));
    while (!format.empty() && !sections_.back().comparison.empty());
    if (std::ranges::all_of(sections_, &std::string::empty, &Section::pattern))
        sections_.clear();
}

CodeFormat::Section CodeFormat::takeSection(std::string_view& format) {
    Section section;
    bool isQuantity = false;
    size_t at = 0;
    for (; at < format.size() && format[at] != ';'; ++at) {
        const char c = format[at];
        if (c == '"' || c == '[') {
            const std::string_view inside =
                format.substr(at + 1, format.find(c == '"' ? '"' : ']', at + 1) - at - 1);
            at += inside.size() + 1;
            if (c == '"') {
                section.pattern += inside;
            } else if (const size_t signs = inside.find_first_not_of("<=>");
                       signs > 0 && signs < inside.size()) {
                section.comparison = inside.substr(0, signs);
                section.limit = numberAtStart(inside.substr(signs));
            } else {
                isQuantity = isQuantity || (inside.starts_with('$') && !inside.starts_with("$-"));
            }
        } else if (c == '\\') {
            section.pattern += format.substr(++at, 1);
        } else if (c == '_' || c == '*') {
            ++at;
        } else {
            isQuantity =
                isQuantity || std::string_view(".,%?/@eymdhs").find(lowerAscii(c)) != std::string_view::npos;
            section.pattern += c == '0' ? paddedDigit : c == '#' ? optionalDigit : c;
        }
    }
    format.remove_prefix(std::min(at + 1, format.size()));
    if (isQuantity || !showsCode(section.pattern))
        section.pattern.clear();
    return section;
}

bool CodeFormat::Section::appliesTo(double number) const {
    return comparison.empty() || comparison.find(number < limit   ? '<'
                                                 : number > limit ? '>'
                                                                  : '=') != std::string::npos;
}

char* CodeFormat::spell(std::string_view number, char* out) const {
    const auto section = std::ranges::find_if(
        sections_, [&](const Section& other) { return other.appliesTo(numberAtStart(number)); });
    if (section == sections_.end() || section->pattern.empty() || !std::ranges::all_of(number, isDigit))
        return nullptr;
    const std::string& pattern = section->pattern;
    const size_t first = pattern.find_first_of(digitPlaces);
    std::string reversed;
    for (size_t at = pattern.size(); at-- > 0;) {
        if (digitPlaces.find(pattern[at]) == std::string_view::npos) {
            reversed += pattern[at];
        } else if (number.empty()) {
            reversed += pattern[at] == paddedDigit ? "0" : "";
        } else {
            // The first place takes all the digits that are left.
            const size_t count = at == first ? number.size() : 1;
            reversed.append(number.rbegin(), number.rbegin() + static_cast<ptrdiff_t>(count));
            number.remove_suffix(count);
        }
    }
    return std::ranges::reverse_copy(reversed, out).out;
}

}
