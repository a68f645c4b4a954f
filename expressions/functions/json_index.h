#pragma once

#include "runtime/functions/row_body.h"

#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace rowflow {

/// Shorter JSON is quicker to scan than to index.
inline constexpr size_t leastIndexedJson = 256;

/// Answers many questions about one long JSON value without scanning it for each. It points into the value.
class JsonIndex {
public:
    explicit JsonIndex(Text json) : json_(json) {}

    /// Empty where there is none. Of members with the same key, the last counts.
    Text member(Text key);
    /// Those of an array.
    const std::vector<Text>& items();
    /// Whether an item of the array, or any other value itself, is `wanted`. Numbers go by value, a string by
    /// its content, and null is nothing.
    bool holds(Text wanted);

private:
    Text keptContent(Text json);

    Text json_;
    std::optional<std::unordered_map<Text, Text>> members_;
    std::optional<std::vector<Text>> items_;
    std::optional<std::unordered_set<Text>> contents_;
    /// The items that are numbers, in ascending order.
    std::vector<Decimal> numbers_;
    std::deque<std::string> unescaped_;
};

/// Null unless the rows before have had this very cell too, as those of an Unnest do.
JsonIndex* indexIfRepeated(Call& call, Text json);

}
