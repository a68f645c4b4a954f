#include "algorithms/similarity/word_pairing.h"

#include <algorithm>
#include <numeric>

namespace rowflow {
namespace {

using Way = WordPartner::Way;
using Letters = std::u32string_view;

/// Edits add, remove or replace a letter, or swap two. Gives more than `most` once that is certain.
unsigned editsBetween(Letters a, Letters b, unsigned most) {
    constexpr size_t longest = 63;
    if (std::max(a.size(), b.size()) > std::min({a.size() + most, b.size() + most, longest}))
        return most + 1;
    std::array<std::array<uint8_t, longest + 1>, 3> rows;
    std::iota(rows[0].begin(), rows[0].begin() + std::ssize(b) + 1, 0);
    for (size_t i = 1; i <= a.size(); ++i) {
        auto& row = rows[i % 3];
        const auto& above = rows[(i - 1) % 3];
        unsigned least = row[0] = static_cast<uint8_t>(i);
        for (size_t j = 1; j <= b.size(); ++j) {
            unsigned edits =
                std::min({above[j] + 1U, row[j - 1] + 1U, above[j - 1] + (a[i - 1] == b[j - 1] ? 0U : 1U)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits = std::min(edits, rows[(i - 2) % 3][j - 2] + 1U);
            row[j] = static_cast<uint8_t>(edits);
            least = std::min(least, edits);
        }
        if (least > most)
            return most + 1;
    }
    return rows[a.size() % 3][b.size()];
}

unsigned typosAllowedIn(size_t letters) {
    return letters < 3 ? 0 : letters < 6 ? 1 : letters < 10 ? 2 : 3;
}

/// As "Univ" and "Mgmt" do, and an initial.
bool abbreviates(Letters brief, Letters full) {
    if (brief.size() >= full.size() || brief.front() != full.front())
        return false;
    if (full.starts_with(brief))
        return true;
    size_t found = 0;
    for (const char32_t letter : full)
        found += found < brief.size() && brief[found] == letter ? 1 : 0;
    // Vowels are what is left out, but a longer one may keep its ending, as "Bldgs" and "Svces" do.
    constexpr size_t shortestWithEnding = 5;
    const size_t checked = brief.size() - (brief.size() < shortestWithEnding ? 0 : 2);
    return found == brief.size() && brief.find_first_of(U"aeiou", 1) >= checked;
}

WordPartner::Change changeBetween(Letters a, Letters b) {
    using enum WordPartner::Change;
    if (a.size() > b.size())
        std::swap(a, b);
    const auto at = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    const bool doubles =
        b.size() == a.size() + 1 && at > 0 && b[at] == b[at - 1] && a.substr(at) == b.substr(at + 1);
    if (doubles || std::ranges::is_permutation(a, b))
        return Slip;
    const bool isPlural = at == a.size() && b.substr(at) == U"s";
    return a.back() != b.back() && !isPlural ? Ending
           : at == 0                         ? Start
           : a.size() == b.size()            ? Letter
                                             : Length;
}

class WordPairing {
public:
    WordPairing(const Name& first, const Name& second)
        : names_{&first, &second}, partners_{WordPartners(first.words.size()),
                                             WordPartners(second.words.size())} {}

    std::array<WordPartners, 2> pair() && {
        forOpenPairs(0, [this](Run a, Run b) {
            // Equal hashes may be chance, and equal numbers may differ in leading zeros.
            if (wordOf(a).hash == wordOf(b).hash &&
                (lettersOf(a).ends_with(lettersOf(b)) || lettersOf(b).ends_with(lettersOf(a))))
                join(a, b, {.way = Way::Same, .likeness = 1});
        });
        forOpenPairs(0, [this](Run a, Run b) { pairRespaced(a, b); });
        forOpenPairs(0, [this](Run a, Run b) { pairTypo(a, b, 1); });
        for (const size_t side : {0, 1})
            forOpenPairs(side, [this](Run a, Run b) { pairRespacedTypo(a, b); });
        forOpenPairs(0, [this](Run a, Run b) { pairTypo(a, b, 3); });
        for (const size_t side : {0, 1})
            forOpenPairs(side, [this](Run a, Run b) { pairAcronym(a, b); });
        for (const size_t side : {0, 1})
            forOpenPairs(side, [this](Run a, Run b) { pairAbbreviation(a, b); });
        return std::move(partners_);
    }

private:
    /// Neighbouring words of one name, both ends included.
    struct Run {
        size_t side;
        size_t first;
        size_t last;
    };

    const Word& wordOf(Run run) const { return names_[run.side]->words[run.last]; }
    Letters lettersOf(Run run) const { return names_[run.side]->lettersOf(run.first, run.last); }
    bool isOpen(size_t side, size_t word) const {
        return word < partners_[side].size() && !partners_[side][word].exists();
    }

    bool mayBeOneWord(Run a, Run b) const {
        return wordOf(a).isSpelled() && wordOf(b).isSpelled() &&
               (wordOf(a).kind != WordKind::Qualifier || wordOf(b).kind != WordKind::Qualifier);
    }

    bool grow(Run& run) const {
        const size_t part = wordOf(run).part;
        return isOpen(run.side, ++run.last) && wordOf(run).part == part;
    }

    template <class Try>
    void forOpenPairs(size_t side, Try attempt) {
        for (size_t a = 0; a < partners_[side].size(); ++a) {
            for (size_t b = 0; b < partners_[1 - side].size() && isOpen(side, a); ++b) {
                if (isOpen(1 - side, b) && names_[side]->words[a].part == names_[1 - side]->words[b].part)
                    attempt(Run{side, a, a}, Run{1 - side, b, b});
            }
        }
    }

    void join(Run a, Run b, WordPartner partner) {
        for (const auto& [own, other] : {std::pair{a, b}, {b, a}}) {
            partner.word = static_cast<uint16_t>(other.first);
            for (size_t word = own.first; word <= own.last; ++word) {
                partners_[own.side][word] = partner;
                partners_[own.side][word].edits = word == own.first ? partner.edits : 0;
            }
        }
    }

    /// "Wal Mart" and "Walmart". But 1 and 2 are not 12, though a long number may be written in groups.
    void pairRespaced(Run a, Run b) {
        constexpr size_t shortestGrouped = 5;
        if (lettersOf(a).front() != lettersOf(b).front())
            return;
        bool joinsNumbers = false;
        while (lettersOf(a).size() != lettersOf(b).size()) {
            const bool isFirstShorter = lettersOf(a).size() < lettersOf(b).size();
            Run& shorter = isFirstShorter ? a : b;
            const bool endsInNumber = wordOf(shorter).kind == WordKind::Number;
            if (!lettersOf(isFirstShorter ? b : a).starts_with(lettersOf(shorter)) || !grow(shorter))
                return;
            joinsNumbers = joinsNumbers || (endsInNumber && wordOf(shorter).kind == WordKind::Number);
        }
        if (lettersOf(a) == lettersOf(b) && (!joinsNumbers || lettersOf(a).size() >= shortestGrouped))
            join(a, b, {.way = Way::Same, .likeness = 1});
    }

    void pairTypo(Run a, Run b, unsigned mostEdits) {
        if (!mayBeOneWord(a, b))
            return;
        const Letters first = lettersOf(a);
        const Letters second = lettersOf(b);
        const size_t size = std::max(first.size(), second.size());
        const unsigned allowed = std::min(mostEdits, typosAllowedIn((first.size() + second.size() + 1) / 2));
        const unsigned edits = allowed == 0 ? 1 : editsBetween(first, second, allowed);
        if (edits <= allowed)
            join(a, b,
                 {.way = Way::Typo,
                  .edits = static_cast<uint8_t>(edits),
                  .change = changeBetween(first, second),
                  .likeness = 1 - static_cast<float>(edits) / static_cast<float>(size)});
    }

    void pairRespacedTypo(Run a, Run b) {
        constexpr size_t shortestPiece = 2;
        if (wordOf(b).isSpelled() && wordOf(b).size >= shortestPiece && grow(b) &&
            wordOf(b).size >= shortestPiece)
            pairTypo(a, b, 1);
    }

    void pairAcronym(Run a, Run b) {
        const Letters acronym = lettersOf(a);
        if (acronym.size() < 2 || !wordOf(a).isSpelled())
            return;
        for (size_t found = 0;;) {
            if (wordOf(b).isSpelled() && names_[b.side]->letters[wordOf(b).begin] == acronym[found])
                ++found;
            else if (found == 0 || wordOf(b).kind != WordKind::Filler)
                return;
            if (found == acronym.size())
                return join(a, b, {.way = Way::Abbreviation, .likeness = found > 2 ? 0.7F : 0.5F});
            if (!grow(b))
                return;
        }
    }

    void pairAbbreviation(Run a, Run b) {
        if (mayBeOneWord(a, b) && !wordOf(b).isMinor() && abbreviates(lettersOf(a), lettersOf(b)))
            join(a, b, {.way = Way::Abbreviation, .likeness = wordOf(a).size > 2 ? 0.7F : 0.5F});
    }

    std::array<const Name*, 2> names_;
    std::array<WordPartners, 2> partners_;
};

}

std::array<WordPartners, 2> pairWords(const Name& first, const Name& second) {
    return WordPairing(first, second).pair();
}

}
