#include "connections/formats/json/json_envelope.h"

#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {

bool JsonEnvelope::seekRecords() {
    try {
        while (!levels_.empty() || input_.skipSpace()) {
            if (step())
                return true;
        }
        return false;
    } catch (const JsonFault& fault) {
        input_.rest().fail(fault, input_.name());
    }
}

/// Takes one key and value, or a bracket. True where it has come to the records.
bool JsonEnvelope::step() {
    const char next = peek();
    if (levels_.empty()) {
        if (next != '[' && (next != '{' || path_.empty()))
            JsonSyntax::expected(input_.rest().text.data(),
                                 path_.empty() ? "nothing after the array" : "an object or array");
        return enterValue(path_);
    }
    Level& level = levels_.back();
    if (next == level.closer) {
        close(level);
        return false;
    }
    if (level.children > 0) {
        if (next != ',')
            JsonSyntax::expected(input_.rest().text.data(), fmt::format("a comma or {}", level.closer));
        input_.take(1);
    }
    return enterValue(enterChild(level));
}

/// Takes the child's key, and gives the part of the path that lies within its value.
std::optional<std::string_view> JsonEnvelope::enterChild(Level& level) {
    constexpr size_t mostKeysToSuggest = 1000;
    std::string key = std::to_string(level.children++);
    if (level.closer == '}') {
        if (peek() != '"')
            JsonSyntax::expected(input_.rest().text.data(), "a key in double quotes");
        key = takeScalar();
        if (peek() != ':')
            JsonSyntax::expected(input_.rest().text.data(), "a colon");
        input_.take(1);
    }
    if (!level.wanted)
        return std::nullopt;
    if (level.keys.size() < mostKeysToSuggest)
        level.keys.push_back(key);
    // Matching whole keys, rather than splitting the path, lets a key hold dots.
    if (*level.wanted != key && !level.wanted->starts_with(key + '.'))
        return std::nullopt;
    if (std::exchange(level.found, true))
        failOnPath(*level.wanted,
                   fmt::format("has more than one key that fits {}.", inQuotes(*level.wanted)));
    return level.wanted->substr(std::min(key.size() + 1, level.wanted->size()));
}

bool JsonEnvelope::enterValue(std::optional<std::string_view> wanted) {
    const char first = peek();
    if (first != '[' && first != '{') {
        const std::string scalar = takeScalar();
        if (wanted)
            failOnPath(*wanted, fmt::format("is {}, not an array or object.", inQuotes(scalar)));
        return false;
    }
    if (wanted && wanted->empty())
        return true;
    if (!wanted && skipAtOnce())
        return false;
    if (levels_.size() == JsonSyntax::mostDepth)
        JsonSyntax::failOnDepth(input_.rest().text.data());
    levels_.push_back({first == '[' ? ']' : '}', wanted});
    input_.take(1);
    return false;
}

/// Takes the array or object ahead if it is sound and already read, which is far quicker than steps.
bool JsonEnvelope::skipAtOnce() {
    // A failed try may pass over all that has been read, so not every level gets one.
    constexpr size_t mostLevels = 8;
    if (levels_.size() > mostLevels)
        return false;
    JsonToken token;
    try {
        JsonSyntax().value(input_.rest().text.data(), token, static_cast<int>(levels_.size()));
    } catch (const JsonFault&) {
        return false;
    }
    if (firstInvalidUtf8(token.text))
        return false;
    input_.take(token.text.size());
    return true;
}

void JsonEnvelope::close(const Level& level) {
    if (level.wanted && !level.found) {
        const std::string_view key = level.wanted->substr(0, level.wanted->find('.'));
        failOnPath(
            *level.wanted,
            level.closer == '}'
                ? fmt::format("has no key {}. {}", inQuotes(key), suggestName(key, level.keys))
                : fmt::format("is an array of {} with no item {}. Its items count from 0; if they are the "
                              "records, end the path there.",
                              level.children, inQuotes(key)));
    }
    levels_.pop_back();
    input_.take(1);
}

char JsonEnvelope::peek() {
    input_.skipSpace();
    return *input_.rest().text.data();
}

/// A string's content, or the spelling of another scalar.
std::string JsonEnvelope::takeScalar() {
    JsonToken token;
    for (bool whole = false; !whole;) {
        const JsonSource& rest = input_.rest();
        try {
            whole = JsonSyntax().value(rest.text.data(), token) < rest.end() || !input_.readMore();
        } catch (const JsonFault& fault) {
            if (!fault.mayBeCutShort(rest.end()) || !input_.readMore())
                throw;
        }
    }
    if (firstInvalidUtf8(token.text))
        throw RunError("{}, line {}: {}", input_.name(), input_.rest().line, notUtf8Advice);
    input_.take(token.text.size());
    return token.kind == JsonString ? jsonStringContent(token.text) : std::string(token.text);
}

void JsonEnvelope::failOnPath(std::string_view wanted, std::string_view problem) const {
    std::string_view reached(path_.data(), path_.size() - wanted.size());
    reached.remove_suffix(reached.ends_with('.') ? 1 : 0);
    throw SettingError("recordPath",
                       fmt::format("{}, line {}: {} {}", input_.name(), input_.rest().line,
                                   reached.empty() ? "the document" : inQuotes(reached), problem));
}

}
