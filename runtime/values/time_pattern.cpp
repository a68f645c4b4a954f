#include "runtime/values/time_pattern.h"

#include "runtime/text/ascii.h"

namespace rowflow {

std::optional<ParsedTime> parseWithPattern(std::string_view text, std::string_view pattern) {
    int year = 1, month = 1, day = 1;
    const auto field = [&](std::string_view name, int& value) {
        if (!equalIgnoringAsciiCase(pattern.substr(0, name.size()), name) || text.empty() ||
            !isDigit(text[0]))
            return false;
        pattern.remove_prefix(name.size());
        value = 0;
        for (size_t i = 0; i < name.size() && !text.empty() && isDigit(text[0]); ++i, text.remove_prefix(1))
            value = value * 10 + (text[0] - '0');
        return true;
    };
    while (!pattern.empty()) {
        if (field("YYYY", year) || field("MM", month) || field("DD", day))
            continue;
        if (!text.starts_with(pattern[0]))
            return std::nullopt;
        text.remove_prefix(1);
        pattern.remove_prefix(1);
    }
    const std::optional<Date> date = makeDate(year, month, day);
    return date && text.empty() ? std::optional(ParsedTime{midnightOf(*date)}) : std::nullopt;
}

}
