#include "runtime/values/json_scan.h"

#include "runtime/text/byte_vector.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"

#include <utf8proc.h>

#include <array>
#include <charconv>

namespace rowflow {
namespace {

constexpr bool isJsonSpace(char c) {
    return static_cast<unsigned char>(c) <= ' ';
}

/// Only inside brackets.
size_t afterJsonSpace(std::string_view json, size_t at) {
    while (isJsonSpace(json[at]) && at + 1 < json.size())
        [[unlikely]]++ at;
    return at;
}

/// The bytes that can follow a number or a word.
constexpr auto endsScalar = [] {
    std::array<bool, 256> ends{};
    for (const unsigned char c : std::string_view(",]} \t\r\n"))
        ends[c] = true;
    return ends;
}();

/// The offset of the quote that closes the string opened at `at`.
[[gnu::always_inline]] inline size_t closingQuote(std::string_view json, size_t at) {
    constexpr size_t width = sizeof(ByteVector);
    for (++at; at < json.size() && json[at] != '"';) {
        if (json[at] == '\\' || json.size() < width) {
            at += json[at] == '\\' ? 2 : 1;
            continue;
        }
        // The last vector overlaps the one before, so that nothing is read past the end.
        const size_t from = std::min(at, json.size() - width);
        const ByteVector bytes = bytesAt(json.data() + from);
        at += std::countr_zero((highBitsOf((bytes == '"') | (bytes == '\\')) | 1U << width) >> (at - from));
    }
    return at;
}

size_t closingBracket(std::string_view json, size_t at) {
    for (int depth = 0; at < json.size(); ++at) {
        const char c = json[at];
        if (c == '"')
            at = closingQuote(json, at);
        else if (c == '[' || c == '{')
            ++depth;
        else if ((c == ']' || c == '}') && --depth == 0)
            break;
    }
    return at;
}

/// The number in `\uXXXX`.
int32_t codeUnitAt(const char* at) {
    uint16_t unit = 0;
    const bool isUnit =
        at[0] == '\\' && at[1] == 'u' && std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6;
    return isUnit ? unit : noJsonEscape;
}

}

[[gnu::flatten]] bool JsonChildren::next() {
    const std::string_view json = json_;
    if (mark_ + 1 >= json.size())
        return false;
    size_t at = afterJsonSpace(json, mark_ + 1);
    if (at + 1 == json.size())
        return false;
    if (json.front() == '{') {
        const size_t end = closingQuote(json, at) + 1;
        key_ = {json.data() + at, end - at};
        at = afterJsonSpace(json, afterJsonSpace(json, end) + 1);
    }
    const size_t end = endOfJsonValue(json, at);
    value_ = {json.data() + at, end - at};
    mark_ = afterJsonSpace(json, end);
    return true;
}

size_t endOfJsonValue(std::string_view json, size_t at) {
    if (json[at] == '"')
        return closingQuote(json, at) + 1;
    if (json[at] == '[' || json[at] == '{')
        return closingBracket(json, at) + 1;
    while (at < json.size() && !endsScalar[static_cast<unsigned char>(json[at])])
        ++at;
    return at;
}

std::string_view jsonContent(std::string_view json, std::string& buffer) {
    if (!json.starts_with('"'))
        return json;
    if (json.find('\\') == std::string_view::npos)
        return json.substr(1, json.size() - 2);
    buffer.resize(json.size());
    buffer.resize(writeJsonContent(buffer.data(), json) - buffer.data());
    return buffer;
}

char* writeJsonContent(char* out, std::string_view quoted) {
    for (const char* at = quoted.data() + 1; at < &quoted.back();) {
        if (*at != '\\')
            *out++ = *at++;
        else if (const int32_t character = takeJsonEscape(at); character >= 0)
            out += utf8proc_encode_char(character, reinterpret_cast<utf8proc_uint8_t*>(out));
        else
            throw JsonSyntaxError("a JSON string has an escape that stands for no character");
    }
    return out;
}

std::string jsonStringContent(std::string_view quoted) {
    std::string content(quoted.size(), '\0');
    content.resize(writeJsonContent(content.data(), quoted) - content.data());
    return content;
}

int32_t takeJsonEscape(const char*& at) {
    constexpr std::string_view letters = "\"\\/bfnrt";
    constexpr std::string_view bytes = "\"\\/\b\f\n\r\t";
    if (const size_t letter = letters.find(at[1]); letter != std::string_view::npos) {
        at += 2;
        return bytes[letter];
    }
    const int32_t unit = codeUnitAt(at);
    if (unit < 0xD800 || unit > 0xDFFF) {
        at += unit == noJsonEscape ? 0 : 6;
        return unit;
    }
    const int32_t low = codeUnitAt(at + 6);
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return halfJsonEscape;
    at += 12;
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

std::optional<Decimal> jsonNumber(std::string_view json) {
    Decimal number{};
    return isJsonNumber(json) && parseDecimal(json, {}, number) ? std::optional(number) : std::nullopt;
}

int compareJson(std::string_view a, std::string_view b) {
    const std::optional<Decimal> left = jsonNumber(a);
    const std::optional<Decimal> right = jsonNumber(b);
    if (left || right)
        return left && right ? decimals::compare(*left, *right) : left ? -1 : 1;
    std::string leftBuffer;
    std::string rightBuffer;
    const int order = jsonContent(a, leftBuffer).compare(jsonContent(b, rightBuffer));
    return (order > 0) - (order < 0);
}

}
