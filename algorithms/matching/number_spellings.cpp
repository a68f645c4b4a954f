#include "algorithms/matching/number_spellings.h"

#include "algorithms/matching/sameness.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

// Spellings are entries such as "0:1.10;", each the number of a part and its cell.

namespace rowflow {
namespace {

constexpr std::string_view advice =
    "which are one number but may be two codes. Say which with \"types\" on the reader or connection: "
    "\"text\" keeps them apart, \"decimal\" makes them equal.";

std::string standardSpelling(std::string_view cell) {
    Decimal number{};
    parseDecimal(cell, {}, number);
    char text[maxSpelledSize];
    return {text, writeValue(text, withoutTrailingZeros(number))};
}

}

std::string SpellingClash::message(std::string_view name) const {
    return second.empty() ? whyNoKey(first, name)
                          : fmt::format("the key column {} has both {} and {}, {}", inQuotes(name),
                                        inQuotes(first), inQuotes(second), advice);
}

std::string SpellingClash::message(std::string_view firstName, std::string_view secondName) const {
    return fmt::format("the key {} in {} meets {} in the other side's {}, {}", inQuotes(first),
                       inQuotes(firstName), inQuotes(second), inQuotes(secondName), advice);
}

void addSpellings(std::shared_ptr<Column>& spellings, size_t part, const Column& cells, const RowList& rows) {
    if (rows.empty())
        return;
    if (!spellings) {
        spellings = makeColumn({Type::Text}, cells.size());
        std::fill_n(spellings->texts(), cells.size(), std::string_view());
    }
    const std::string label = fmt::format("{}:", part);
    for (const uint32_t row : rows) {
        std::string_view& entries = spellings->texts()[row];
        const std::string_view cell = trimAscii(cells.texts()[row]);
        char* out = spellings->startText(entries.size() + label.size() + cell.size() + 1);
        for (const std::string_view piece : {entries, std::string_view(label), cell, std::string_view(";")})
            out = std::ranges::copy(piece, out).out;
        entries = spellings->finishText(out);
    }
}

std::vector<SpellingClash> clashesBetween(std::string_view first, std::string_view second) {
    // Of the cells that are listed, only cut ids have a plus.
    if (first == second && first.find('+') == std::string_view::npos)
        return {};
    std::map<size_t, std::array<std::string_view, 2>> cells;
    for (const size_t side : {0, 1}) {
        for (std::string_view rest = side == 0 ? first : second; !rest.empty();) {
            size_t part = 0;
            const char* colon = std::from_chars(rest.data(), rest.data() + rest.size(), part).ptr;
            const size_t end = rest.find(';');
            cells[part][side] = {colon + 1, rest.data() + end};
            rest.remove_prefix(end + 1);
        }
    }
    std::vector<SpellingClash> clashes;
    for (const auto& [part, pair] : cells) {
        const auto& [a, b] = pair;
        if (isCutId(a) || isCutId(b))
            clashes.push_back({part, std::string(isCutId(a) ? a : b), {}});
        else if (a != b)
            clashes.push_back({part, a.empty() ? standardSpelling(b) : std::string(a),
                               b.empty() ? standardSpelling(a) : std::string(b)});
    }
    return clashes;
}

void keepLeast(std::optional<SpellingClash>& least, const std::optional<SpellingClash>& found) {
    if (found && (!least || *found < *least))
        least = found;
}

void NumberSpellings::compare(std::string_view first, std::string_view second) {
    for (SpellingClash& found : clashesBetween(first, second)) {
        if (found.second < found.first)
            std::swap(found.first, found.second);
        const std::lock_guard lock(mutex_);
        keepLeast(clash_, found);
    }
}

}
