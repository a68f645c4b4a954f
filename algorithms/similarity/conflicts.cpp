#include "algorithms/similarity/conflicts.h"

#include "algorithms/similarity/common_words.h"

#include <algorithm>

namespace rowflow {
namespace {

using Way = WordPartner::Way;

bool differAsVerbatim(const Name& a, const Name& b) {
    return (a.words.front().isVerbatim || b.words.front().isVerbatim) && a.hash() != b.hash();
}

/// A word that the other name lacks altogether is left to the model.
uint32_t marksOfPairedWords(const PairedPart& part) {
    uint32_t sum = 0;
    for (size_t word = 0; word < part.partners.size(); ++word)
        sum += part.partners[word].exists() ? part.name.words[word].marks : 0;
    return sum;
}

/// The first that the other name lacks.
std::u32string_view ownTitle(const PairedPart& part) {
    for (size_t word = 0; word < part.partners.size(); ++word) {
        if (part.partners[word].way == Way::Same)
            continue;
        if (const auto title = standardTitle(part.name.lettersOf(part.name.words[word])); !title.empty())
            return title;
    }
    return {};
}

bool differInTitles(const PairedPart& a, const PairedPart& b) {
    const std::u32string_view title = ownTitle(a);
    return !title.empty() && !ownTitle(b).empty() && title != ownTitle(b);
}

bool isOppositeOfAWordIn(std::u32string_view letters, const PairedPart& other) {
    constexpr size_t shortestStem = 4;
    for (size_t word = 0; word < other.partners.size(); ++word) {
        const std::u32string_view stem = other.name.lettersOf(other.name.words[word]);
        if (other.partners[word].way != Way::Same && stem.size() >= shortestStem && letters.ends_with(stem) &&
            isNegatingPrefix(letters.substr(0, letters.size() - stem.size())))
            return true;
    }
    return false;
}

bool negates(const PairedPart& part, const PairedPart& other) {
    const std::span<Word> words = part.name.words;
    for (size_t word = 0; word < words.size(); ++word) {
        const Way way = part.partners[word].way;
        if (way == Way::Same)
            continue;
        const std::u32string_view letters = part.name.lettersOf(words[word]);
        // "No. 5" denies nothing.
        const bool isBeforeNumber = word + 1 < words.size() && words[word + 1].kind == WordKind::Number;
        if ((way != Way::Typo && !isBeforeNumber && isNegation(letters)) ||
            isOppositeOfAWordIn(letters, other))
            return true;
    }
    return false;
}

}

Conflict conflictBetween(const PairedPart& a, const PairedPart& b) {
    if (differAsVerbatim(a.name, b.name))
        return Conflict::Verbatim;
    if (marksOfPairedWords(a) != marksOfPairedWords(b))
        return Conflict::Signs;
    if (differInTitles(a, b))
        return Conflict::Titles;
    return negates(a, b) || negates(b, a) ? Conflict::Negation : Conflict::None;
}

}
