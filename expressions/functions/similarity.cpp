#include "expressions/functions/characters.h"
#include "expressions/functions/families.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <numeric>

namespace rowflow {
namespace {

constexpr size_t maxLevenshteinLength = 10'000;

using PlacesOfCharacters = std::array<uint64_t, 128>;

/// For each character of either text, a bit for each place at which `b` has it. The others stay unset.
void markPlaces(PlacesOfCharacters& placesOf, Text a, Text b) {
    for (const char c : a)
        placesOf[c] = 0;
    for (const char c : b)
        placesOf[c] = 0;
    for (size_t place = 0; place < b.size(); ++place)
        placesOf[b[place]] |= uint64_t{1} << place;
}

/// Myers's method, with a bit for each character of `b`. Both are ASCII, and `b` has 1 to 64 characters.
int64_t shortLevenshtein(Text a, Text b) {
    PlacesOfCharacters placesOf;
    markPlaces(placesOf, a, b);
    // Where the distance rises and falls by one, down the latest column of the table of distances.
    uint64_t rises = ~uint64_t{0};
    uint64_t falls = 0;
    for (const char c : a) {
        const uint64_t equal = placesOf[c] | falls;
        const uint64_t sameAsDiagonal = (((equal & rises) + rises) ^ rises) | equal;
        const uint64_t risesAcross = (falls | ~(sameAsDiagonal | rises)) << 1 | 1;
        const uint64_t fallsAcross = (rises & sameAsDiagonal) << 1;
        rises = fallsAcross | ~(sameAsDiagonal | risesAcross);
        falls = risesAcross & sameAsDiagonal;
    }
    const size_t unused = 64 - b.size();
    return std::ssize(a) + std::popcount(rises << unused) - std::popcount(falls << unused);
}

int64_t levenshtein(Text a, Text b) {
    if (b.size() - 1 < 64 && isAsciiCell(a) && isAsciiCell(b))
        return shortLevenshtein(a, b);
    thread_local std::vector<char32_t> codesOfThread;
    thread_local std::vector<int32_t> distancesOfThread;
    auto& codes = codesOfThread;
    auto& distances = distancesOfThread;
    codes.clear();
    while (!b.empty())
        codes.push_back(codePointOf(takeCharacter(b)));
    distances.resize(codes.size() + 1);
    std::iota(distances.begin(), distances.end(), 0);
    while (!a.empty()) {
        const char32_t code = codePointOf(takeCharacter(a));
        int32_t diagonal = distances[0]++;
        int32_t latest = diagonal + 1;
        for (size_t i = 0; i < codes.size(); ++i) {
            const int32_t above = distances[i + 1];
            latest = std::min(std::min(above + 1, diagonal + (codes[i] != code)), latest + 1);
            distances[i + 1] = latest;
            diagonal = above;
        }
    }
    return distances.back();
}

/// What Jaro's measure counts. Each character of one text pairs with the first equal one of the other that
/// is free and within reach.
struct JaroCounts {
    size_t lengthOfA = 0;
    size_t lengthOfB = 0;
    size_t pairs = 0;
    /// The places at which the paired characters of the two texts differ, taken in order.
    size_t outOfOrder = 0;

    size_t reach() const { return std::max<size_t>(std::max(lengthOfA, lengthOfB) / 2, 1) - 1; }
};

/// Both are ASCII, and have at most 64 characters.
JaroCounts shortJaroCounts(Text a, Text b) {
    JaroCounts counts{a.size(), b.size()};
    PlacesOfCharacters placesOf;
    markPlaces(placesOf, a, b);
    const size_t reach = counts.reach();
    uint64_t withinReach = (uint64_t{2} << reach) - 1;
    uint64_t pairedInB = 0;
    std::array<char, 64> pairedOfA;
    for (size_t place = 0; place < a.size(); ++place) {
        const uint64_t free = placesOf[a[place]] & withinReach & ~pairedInB;
        pairedInB |= free & -free;
        pairedOfA[counts.pairs] = a[place];
        counts.pairs += free != 0 ? 1 : 0;
        withinReach = withinReach << 1 | (place < reach ? 1 : 0);
    }
    for (size_t pair = 0; pair < counts.pairs; ++pair, pairedInB &= pairedInB - 1)
        counts.outOfOrder += pairedOfA[pair] != b[std::countr_zero(pairedInB)] ? 1 : 0;
    return counts;
}

/// The characters of a text, sorted so that equal ones are neighbours.
struct SortedCharacters {
    void assign(Text text) {
        withPlaces.clear();
        while (!text.empty())
            withPlaces.emplace_back(codePointOf(takeCharacter(text)), withPlaces.size());
        std::ranges::sort(withPlaces);
        paired.assign(withPlaces.size(), unpaired);
    }

    static constexpr char32_t unpaired = ~char32_t{0};
    std::vector<std::pair<char32_t, size_t>> withPlaces;
    /// By place.
    std::vector<char32_t> paired;
};

/// Pairs by a merge, since a search within reach would be quadratic.
JaroCounts jaroCounts(Call& call, Text a, Text b) {
    if (std::max(a.size(), b.size()) <= 64 && isAsciiCell(a) && isAsciiCell(b))
        return shortJaroCounts(a, b);
    auto& [ofA, ofB] = call.memo<std::array<SortedCharacters, 2>>();
    ofA.assign(a);
    ofB.assign(b);
    JaroCounts counts{ofA.paired.size(), ofB.paired.size()};
    const size_t reach = counts.reach();
    for (size_t i = 0, j = 0; i < counts.lengthOfA && j < counts.lengthOfB;) {
        const auto left = ofA.withPlaces[i];
        const auto right = ofB.withPlaces[j];
        if (left.first != right.first || left.second > right.second + reach ||
            right.second > left.second + reach) {
            ++(left < right ? i : j);
            continue;
        }
        ofA.paired[left.second] = ofB.paired[right.second] = left.first;
        ++i;
        ++j;
    }
    std::erase(ofA.paired, SortedCharacters::unpaired);
    std::erase(ofB.paired, SortedCharacters::unpaired);
    counts.pairs = ofA.paired.size();
    for (size_t pair = 0; pair < counts.pairs; ++pair)
        counts.outOfOrder += ofA.paired[pair] != ofB.paired[pair] ? 1 : 0;
    return counts;
}

double jaroWinkler(Call& call, Text a, Text b) {
    if (a == b)
        return 1;
    const JaroCounts counts = jaroCounts(call, a, b);
    if (counts.pairs == 0)
        return 0;
    const auto share = [](size_t part, size_t all) {
        return static_cast<double>(part) / static_cast<double>(all);
    };
    const double jaro = (share(counts.pairs, counts.lengthOfA) + share(counts.pairs, counts.lengthOfB) +
                         share(counts.pairs - counts.outOfOrder / 2, counts.pairs)) /
                        3;
    // Winkler favours texts that are alike already and share their first characters, up to four.
    int shared = 0;
    while (jaro > 0.7 && shared < 4 && !a.empty() && !b.empty() && takeCharacter(a) == takeCharacter(b))
        ++shared;
    return jaro + shared * 0.1 * (1 - jaro);
}

/// As in PostgreSQL, H and W part two letters of one sound, and any other character is its own sound.
Text soundex(Call& call, Text text) {
    const auto soundOf = [](char c) {
        return isAsciiLetter(c) ? "01230120022455012623010202"[lowerAscii(c) - 'a'] : c;
    };
    size_t at = std::ranges::find_if(text, isAsciiLetter) - text.begin();
    if (at == text.size())
        return {};
    char* const code = call.startText(4);
    std::fill_n(code, 4, '0');
    code[0] = static_cast<char>(text[at] & ~32);
    for (size_t size = 1; size < 4 && ++at < text.size();) {
        const char sound = soundOf(text[at]);
        if (isAsciiLetter(text[at]) && sound != '0' && sound != soundOf(text[at - 1]))
            code[size++] = sound;
    }
    return call.finishText(code + 4);
}

}

void addSimilarityFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Text");
    family.add(
        {"LEVENSHTEIN(a, b)",
         "The fewest insertions, deletions and replacements of characters that turn one text into the other.",
         "LEVENSHTEIN('Meier', 'Mayer')", "2"},
        {rowBody([](Call& call, Text a, Text b) -> int64_t {
            for (const Text text : {a, b}) {
                if (static_cast<size_t>(characterCount(text)) > maxLevenshteinLength)
                    return call.fail(
                        "{} has more than the {} characters that LEVENSHTEIN takes. Shorten it with LEFT.",
                        inQuotes(text), maxLevenshteinLength);
            }
            return levenshtein(a, b);
        })});
    family.add({"JARO_WINKLER(a, b)",
                "How alike two texts are, from 0 to 1. A shared start counts most, and letter case matters.",
                "ROUND(JARO_WINKLER('Dixon', 'Dicksonx'), 2)", "0.81"},
               {rowBody([](Call& call, Text a, Text b) { return jaroWinkler(call, a, b); })});
    family.add(
        {"SOUNDEX(text)",
         "A code that is the same for names that sound alike in English. It skips letters with accents, "
         "so apply UNACCENT first.",
         "SOUNDEX('Rupert')", "R163"},
        {rowBody([](Call& call, Text text) { return soundex(call, text); })});
}

}
