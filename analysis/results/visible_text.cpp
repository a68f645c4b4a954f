#include "analysis/results/visible_text.h"

#include <algorithm>

namespace rowflow {
namespace {

QString standInFor(QChar character, bool atAnEnd) {
    switch (character.unicode()) {
    case ' ':
        return atAnEnd ? "·" : "";
    case '\t':
        return "→";
    case '\n':
        return "↵";
    case '\r':
        return "‹CR›";
    case 0xA0:
        return "⍽";
    default:
        const bool hidden = character.isSpace() || character.category() == QChar::Other_Control ||
                            character.category() == QChar::Other_Format;
        return hidden ? QString::asprintf("‹U+%04X›", character.unicode()) : QString();
    }
}

}

std::vector<TextRun> visibleRuns(const QString& text) {
    constexpr qsizetype mostCharacters = 400;
    qsizetype first = 0;
    qsizetype last = text.size();
    while (first < last && text[first].isSpace())
        ++first;
    while (last > first && text[last - 1].isSpace())
        --last;
    std::vector<TextRun> runs;
    for (qsizetype at = 0; at < std::min(text.size(), mostCharacters); ++at) {
        const QString standIn = standInFor(text[at], at < first || at >= last);
        if (runs.empty() || runs.back().isStandIn == standIn.isEmpty())
            runs.push_back({{}, !standIn.isEmpty()});
        runs.back().text += standIn.isEmpty() ? QString(text[at]) : standIn;
    }
    if (text.size() > mostCharacters)
        runs.push_back({"…"});
    return runs;
}

QString visibleText(const QString& text) {
    QString visible;
    for (const TextRun& run : visibleRuns(text))
        visible += run.text;
    return visible;
}

bool isUntidy(const QString& text) {
    return text.startsWith(' ') || text.endsWith(' ') || std::ranges::any_of(text, [](QChar character) {
               return (character < ' ' || character > '~') && !standInFor(character, false).isEmpty();
           });
}

}
