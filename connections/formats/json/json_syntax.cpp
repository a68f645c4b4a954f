#include "connections/formats/json/json_syntax.h"

#include "connections/formats/json/json_search.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"

#include <utf8proc.h>

#include <charconv>

namespace rowflow {
namespace {

constexpr std::string_view escapeLetters = "\"\\/bfnrt";
constexpr std::string_view escapedBytes = "\"\\/\b\f\n\r\t";

/// The number in `\uXXXX`, or -1.
int32_t codeUnitAt(const char* at) {
    uint16_t unit = 0;
    return at[0] == '\\' && at[1] == 'u' && std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6 ? unit
                                                                                                    : -1;
}

/// Reads the escape at `at`, and moves past it.
int32_t takeEscape(const char*& at) {
    if (const size_t letter = escapeLetters.find(at[1]); letter != std::string_view::npos) {
        at += 2;
        return escapedBytes[letter];
    }
    const int32_t unit = codeUnitAt(at);
    if (unit < 0)
        throw JsonFault{at, "a backslash in a string must be doubled or start an escape"};
    if (unit < 0xD800 || unit > 0xDFFF) {
        at += 6;
        return unit;
    }
    const int32_t low = codeUnitAt(at + 6);
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        throw JsonFault{at, "an escape gives only half of a character"};
    at += 12;
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

char* writeCharacter(char* out, int32_t character) {
    return out + utf8proc_encode_char(character, reinterpret_cast<utf8proc_uint8_t*>(out));
}

}

std::string JsonFault::describe(const char* end) const {
    std::string_view rest(at, std::max(at, end));
    size_t size = std::min({rest.size(), rest.find_first_of("\r\n"), size_t{30}});
    while (size > 0 && size < rest.size() && (rest[size] & 0xC0) == 0x80)
        --size;
    return problem + (size == 0 ? " at the end of the line" : " at " + inQuotes(rest.substr(0, size)));
}

bool JsonFault::mayBeCutShort(const char* end) const {
    constexpr ptrdiff_t longestEscape = 12;
    return end - at < longestEscape;
}

JsonSyntax::JsonSyntax(std::string_view text, bool oneLine, bool vectorised)
    : begin_(text.data()), stops_(vectorised ? findStringStops(text) : nullptr) {
    if (oneLine)
        spaces_ = lineSpaces;
}

void JsonSyntax::expected(const char* at, std::string_view what) {
    throw JsonFault{at, fmt::format("expected {}", what)};
}

void JsonSyntax::failOnDepth(const char* at) {
    throw JsonFault{at, fmt::format("values are nested more than {} levels deep", mostDepth)};
}

const char* JsonSyntax::longNumber(const char* start, const char* exponent, JsonToken& token) {
    const char* end = exponent;
    if (*end == 'e' || *end == 'E')
        end = digits(end + (end[1] == '+' || end[1] == '-' ? 2 : 1));
    Decimal exact{};
    if (!parseDecimal({start, end}, {}, exact))
        token.kind = JsonFloat;
    else if (end != exponent || !exactInt(exact))
        token.kind = JsonDecimal;
    return end;
}

const char* JsonSyntax::escape(const char* at) {
    if (*at == '\n' || *at == '\r' || *at == '\0')
        expected(at, "a closing quote");
    if (*at != '\\')
        throw JsonFault{at, "a tab or other control character in a string must be escaped"};
    takeEscape(at);
    return at;
}

const char* JsonSyntax::other(const char* at, JsonToken& token, int depth) const {
    if (*at == '{' || *at == '[')
        return container(at, token, depth + 1);
    token.kind = *at == 'n' ? JsonNull : JsonBool;
    if (std::memcmp(at, "null", 4) == 0 || std::memcmp(at, "true", 4) == 0)
        return at + 4;
    if (std::memcmp(at, "false", 5) != 0)
        expected(at, "a value");
    return at + 5;
}

const char* JsonSyntax::container(const char* at, JsonToken& token, int depth) const {
    if (depth > mostDepth)
        failOnDepth(at);
    token.kind = JsonNested;
    const char* const start = at;
    const char closer = *at == '{' ? '}' : ']';
    size_t compactSize = 1;
    JsonToken part;
    const auto count = [&] {
        compactSize += part.text.size() + 1;
        token.needsRewriting |= part.needsRewriting;
    };
    at = space(at + 1);
    for (bool more = *at != closer; more;) {
        if (closer == '}') {
            at = key(at, part);
            count();
        }
        at = space(value(at, part, depth));
        count();
        more = *at == ',';
        if (more)
            at = space(at + 1);
        else if (*at != closer)
            expected(at, closer == '}' ? "a comma or }" : "a comma or ]");
    }
    token.needsRewriting |= static_cast<size_t>(at + 1 - start) != std::max<size_t>(compactSize, 2);
    return at + 1;
}

char* writeJsonContent(char* out, std::string_view quoted) {
    for (const char* at = quoted.data() + 1; *at != '"';) {
        if (*at == '\\')
            out = writeCharacter(out, takeEscape(at));
        else
            *out++ = *at++;
    }
    return out;
}

std::string jsonStringContent(std::string_view quoted) {
    std::string content(quoted.size(), '\0');
    content.resize(writeJsonContent(content.data(), quoted) - content.data());
    return content;
}

char* writeCompactJson(char* out, std::string_view value) {
    const JsonSyntax syntax;
    const char* const end = value.data() + value.size();
    for (const char* at = value.data(); at < end; at = syntax.space(at)) {
        if (*at != '"') {
            *out++ = *at++;
            continue;
        }
        JsonToken string;
        at = syntax.value(at, string);
        out = string.needsRewriting ? writeJsonString(out, jsonStringContent(string.text))
                                    : std::copy(string.text.begin(), string.text.end(), out);
    }
    return out;
}

}
