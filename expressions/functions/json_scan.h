#pragma once

#include <string>
#include <string_view>

/// Reading the compact, valid JSON of a cell in place.
namespace rowflow {

/// Walks through the items of an array or the members of an object. Any other value has none.
class JsonChildren {
public:
    /// The text is that of a cell, with its padding.
    explicit JsonChildren(std::string_view json);

    /// Moves to the next child, if there is one.
    bool next();

    /// With its quotes and escapes. Empty in an array.
    std::string_view key() const { return key_; }
    std::string_view value() const { return value_; }

private:
    std::string_view rest_;
    bool isObject_;
    std::string_view key_;
    std::string_view value_;
};

/// A string's content, or any other value as it is spelled. May point into `buffer`.
std::string_view jsonContent(std::string_view json, std::string& buffer);

/// -1, 0 or 1. Numbers go by value and before everything else, which goes by `jsonContent`.
int compareJson(std::string_view a, std::string_view b);

}
