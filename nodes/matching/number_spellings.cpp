#include "nodes/matching/number_spellings.h"

#include "runtime/text/ascii.h"

namespace rowflow {

void NumberSpellings::add(size_t part, const Column& spelled, const Column& canonical, const Column& keys) {
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < keys.size(); ++row) {
        const std::string_view spelling = trimAscii(spelled.texts()[row]);
        const std::string_view number = canonical.texts()[row];
        if (keys.isNull(row) || spelling == number || !(isDigit(number[0]) || number[0] == '-'))
            continue;
        Unusual& entry = unusual_[{part, std::string(number)}];
        if (entry.balance++ == 0 || spelling < entry.least)
            entry.least = spelling;
        if (spelling > entry.greatest)
            entry.greatest = spelling;
    }
}

void NumberSpellings::count(size_t part, std::string_view canonical) {
    if (const auto found = unusual_.find({part, std::string(canonical)}); found != unusual_.end())
        --found->second.balance;
}

std::optional<NumberSpellings::Clash> NumberSpellings::clash() const {
    std::optional<Clash> least;
    for (const auto& [key, entry] : unusual_) {
        if (entry.balance == 0 && entry.least == entry.greatest)
            continue;
        const Clash found{key.first, key.second, entry.balance < 0 ? key.second : entry.least,
                          entry.greatest};
        if (!least || found < *least)
            least = found;
    }
    return least;
}

}
