#pragma once

#include "runtime/values/decimal.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Reading valid JSON in place: that of a cell, of a service's reply or of a flow file.
namespace rowflow {

/// Walks through the items of an array or the members of an object. Any other value has none.
class JsonChildren {
public:
    /// The text is one value, with no space around it.
    explicit JsonChildren(std::string_view json)
        : json_(json.starts_with('{') || json.starts_with('[') ? json : std::string_view()) {}

    /// Moves to the next child, if there is one.
    bool next();

    /// With its quotes and escapes. Empty in an array.
    std::string_view key() const { return key_; }
    std::string_view value() const { return value_; }

private:
    std::string_view json_;
    /// The offset of the bracket or comma before the next child.
    size_t mark_ = 0;
    std::string_view key_;
    std::string_view value_;
};

/// The offset after the value that starts at `at`.
size_t endOfJsonValue(std::string_view json, size_t at);

/// A string's content, or any other value as it is spelled. May point into `buffer`.
std::string_view jsonContent(std::string_view json, std::string& buffer);

/// Writes the content of a string, in at most its own size, and gives the end.
char* writeJsonContent(char* out, std::string_view quoted);
std::string jsonStringContent(std::string_view quoted);

inline constexpr int32_t noJsonEscape = -1;
inline constexpr int32_t halfJsonEscape = -2;

/// Gives the character of the escape at `at`, and moves past it; or gives one of the two faults above.
int32_t takeJsonEscape(const char*& at);

/// None for any other value, and for a number that no decimal holds.
std::optional<Decimal> jsonNumber(std::string_view json);

/// -1, 0 or 1. Numbers go by value and before everything else, which goes by `jsonContent`.
int compareJson(std::string_view a, std::string_view b);

}
