#include "connections/formats/json/json_syntax.h"

#include "connections/formats/json/json_search.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"

namespace rowflow {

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
    if (const int32_t character = takeJsonEscape(at); character < 0)
        throw JsonFault{at, character == halfJsonEscape
                                ? "an escape gives only half of a character"
                                : "a backslash in a string must be doubled or start an escape"};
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
