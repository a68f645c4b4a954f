#include "expressions/functions/json_scan.h"

#include "expressions/functions/characters.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"

namespace rowflow {
namespace {

/// The offset of the quote that closes the string opened at `at`.
size_t closingQuote(std::string_view json, size_t at) {
    for (++at; at < json.size() && json[at] != '"';) {
        if (json[at] == '\\') {
            at += 2;
            continue;
        }
        const ByteVector bytes = bytesAt(json.data() + at);
        at += std::countr_zero(highBitsOf((bytes == '"') | (bytes == '\\')) | 1U << 16);
    }
    return at;
}

/// Removes the key or value that starts `rest`, and the mark after it.
[[gnu::always_inline]] inline std::string_view takeValue(std::string_view& rest) {
    const bool isString = rest.starts_with('"');
    size_t at = isString ? closingQuote(rest, 0) + 1 : 0;
    for (int depth = 0; !isString && at < rest.size(); ++at) {
        const char c = rest[at];
        if (c == '"')
            at = closingQuote(rest, at);
        else if (c == '[' || c == '{')
            ++depth;
        else if (c == ']' || c == '}')
            --depth;
        else if (depth == 0 && (c == ',' || c == ':'))
            break;
    }
    const std::string_view value = rest.substr(0, at);
    rest.remove_prefix(std::min(at + 1, rest.size()));
    return value;
}

}

JsonChildren::JsonChildren(std::string_view json) : isObject_(json.starts_with('{')) {
    if (isObject_ || json.starts_with('['))
        rest_ = json.substr(1, json.size() - 2);
}

bool JsonChildren::next() {
    if (rest_.empty())
        return false;
    if (isObject_)
        key_ = takeValue(rest_);
    value_ = takeValue(rest_);
    return true;
}

std::string_view jsonContent(std::string_view json, std::string& buffer) {
    if (!json.starts_with('"'))
        return json;
    if (json.find('\\') == std::string_view::npos)
        return json.substr(1, json.size() - 2);
    buffer = Json::parse(json).text();
    return buffer;
}

int compareJson(std::string_view a, std::string_view b) {
    Decimal left{};
    Decimal right{};
    const bool leftIsNumber = isJsonNumber(a) && parseDecimal(a, {}, left);
    const bool rightIsNumber = isJsonNumber(b) && parseDecimal(b, {}, right);
    if (leftIsNumber || rightIsNumber)
        return leftIsNumber == rightIsNumber ? decimals::compare(left, right) : leftIsNumber ? -1 : 1;
    std::string leftBuffer;
    std::string rightBuffer;
    const int order = jsonContent(a, leftBuffer).compare(jsonContent(b, rightBuffer));
    return (order > 0) - (order < 0);
}

}
