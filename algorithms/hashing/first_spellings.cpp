#include "algorithms/hashing/first_spellings.h"

namespace rowflow {

void FirstSpellings::check(const Keys& keys, const KeySet::Numbers& numbers,
                           const std::function<void(uint32_t, const SpellingClash&)>& visit) {
    if (!keys.spellings && spellings_.empty())
        return;
    auto firstRow = numbers.firstRows.begin();
    for (uint32_t row = 0; row < numbers.ofRows.size(); ++row) {
        const uint32_t number = numbers.ofRows[row];
        const std::string_view own = keys.spellings ? keys.spellings->texts()[row] : std::string_view();
        if (firstRow != numbers.firstRows.end() && *firstRow == row) {
            ++firstRow;
            if (!own.empty())
                spellings_.emplace(number, own);
        } else if (number != noRow) {
            const auto found = spellings_.find(number);
            const std::string_view first = found == spellings_.end() ? std::string_view() : found->second;
            if (first.empty() && own.empty())
                continue;
            if (const std::vector<SpellingClash> clashes = clashesBetween(first, own); !clashes.empty())
                visit(row, clashes.front());
        }
    }
}

}
