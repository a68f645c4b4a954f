#include "app/editor/review/text_difference.h"

#include <QRegularExpression>

#include <algorithm>
#include <vector>

namespace rowflow {
namespace {

struct ShownWord {
    qsizetype start;
    QString folded;
    bool isPaired = false;
};

std::vector<ShownWord> wordsOf(const QString& text) {
    // More would not fit on the screen.
    constexpr qsizetype mostCharacters = 300;
    static const QRegularExpression word(R"([\p{L}\p{M}\p{N}]+)");
    std::vector<ShownWord> words;
    for (const QRegularExpressionMatch& match : word.globalMatch(text.left(mostCharacters))) {
        QString folded = match.captured();
        // One by one, which keeps the length.
        std::ranges::transform(folded, folded.begin(), [](QChar letter) { return letter.toCaseFolded(); });
        words.push_back({match.capturedStart(), folded});
    }
    return words;
}

using Positions = std::vector<std::array<qsizetype, 2>>;

/// Those of a longest common subsequence.
Positions commonLetters(const QString& first, const QString& second) {
    std::vector lengths(first.size() + 1, std::vector<int>(second.size() + 1));
    for (qsizetype i = first.size(); i-- > 0;) {
        for (qsizetype j = second.size(); j-- > 0;)
            lengths[i][j] = first[i] == second[j] ? lengths[i + 1][j + 1] + 1
                                                  : std::max(lengths[i + 1][j], lengths[i][j + 1]);
    }
    Positions common;
    for (qsizetype i = 0, j = 0; i < first.size() && j < second.size();) {
        if (first[i] == second[j])
            common.push_back({i++, j++});
        else
            ++(lengths[i + 1][j] >= lengths[i][j + 1] ? i : j);
    }
    return common;
}

struct Pairing {
    std::array<ShownWord*, 2> words;
    Positions common;
    double likeness;
};

}

std::array<QBitArray, 2> differingCharacters(const QString& first, const QString& second) {
    std::array words{wordsOf(first), wordsOf(second)};
    std::array marks{QBitArray(first.size()), QBitArray(second.size())};
    for (size_t side = 0; side < 2; ++side) {
        for (const ShownWord& word : words[side])
            marks[side].fill(true, word.start, word.start + word.folded.size());
    }
    std::vector<Pairing> pairings;
    for (ShownWord& one : words[0]) {
        for (ShownWord& other : words[1]) {
            Positions common = commonLetters(one.folded, other.folded);
            const double likeness = 2.0 * static_cast<double>(common.size()) /
                                    static_cast<double>(one.folded.size() + other.folded.size());
            if (likeness >= 0.6 ||
                (other.folded.startsWith(one.folded) || one.folded.startsWith(other.folded)))
                pairings.push_back({{&one, &other}, std::move(common), likeness});
        }
    }
    std::ranges::stable_sort(pairings, std::greater(), &Pairing::likeness);
    for (const Pairing& pairing : pairings) {
        if (pairing.words[0]->isPaired || pairing.words[1]->isPaired)
            continue;
        for (size_t side = 0; side < 2; ++side) {
            pairing.words[side]->isPaired = true;
            for (const auto& positions : pairing.common)
                marks[side].clearBit(pairing.words[side]->start + positions[side]);
        }
    }
    return marks;
}

}
