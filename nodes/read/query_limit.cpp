#include "nodes/read/query_limit.h"

#include "connections/sql/session.h"
#include "connections/sql/sql_text.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

/// In lower case, with the parameters in place of their marks, and without what stands in brackets other
/// than those of TOP (10).
std::vector<std::string> outerWordsOf(std::string_view query, const std::vector<Json>& parameters) {
    std::vector<std::string> words;
    size_t marks = 0;
    int depth = 0;
    for (const std::string_view token : tokensOf(query, {.syntax = {.hasBacktickNames = true}})) {
        const bool isMark = token == "?" && marks < parameters.size();
        const std::string word = isMark ? parameters[marks++].text() : lowerAscii(token);
        if (token == "(" || token == ")")
            depth += token == "(" ? 1 : -1;
        else if (depth == 0 || (!words.empty() && words.back() == "top"))
            words.push_back(word);
    }
    return words;
}

}

std::optional<QueryLimit> limitOf(std::string_view query, const std::vector<Json>& parameters) {
    const std::vector<std::string> words = outerWordsOf(query, parameters);
    const auto at = [&](size_t index) { return index < words.size() ? words[index] : ""; };
    for (size_t index = 0; index < words.size(); ++index) {
        const std::string& word = words[index];
        const bool fetches = word == "fetch" && (at(index + 1) == "first" || at(index + 1) == "next");
        if (word != "limit" && word != "top" && !fetches)
            continue;
        // LIMIT 20, 10 has its offset first.
        const size_t count = index + (fetches ? 2 : word == "limit" && at(index + 2) == "," ? 3 : 1);
        if (const std::optional<uint64_t> rows = leadingNumber(at(count)); rows || fetches)
            return QueryLimit{rows.value_or(1), std::ranges::count(words, "desc") > 0};
    }
    return std::nullopt;
}

}
