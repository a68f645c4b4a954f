#include "connections/formats/csv/csv_index.h"

#include <algorithm>

namespace rowflow {
namespace {

/// The offset of the quote that closes the one at `open`, or npos.
size_t closingQuote(std::string_view text, size_t open, const CsvSyntax& syntax) {
    const char marks[] = {syntax.quote, syntax.escape};
    const auto next = [&](size_t from) {
        return syntax.escape == 0 ? text.find(syntax.quote, from) : text.find_first_of(marks, from, 2);
    };
    size_t at = next(open + 1);
    while (at != std::string_view::npos &&
           (text[at] != syntax.quote || (at + 1 < text.size() && text[at + 1] == syntax.quote)))
        at = next(at + 2);
    return at;
}

size_t afterSpaces(std::string_view text, size_t at, char separator) {
    while (at < text.size() && text[at] == ' ' && separator != ' ')
        ++at;
    return at;
}

}

CsvIndex indexCsvPlainly(std::string_view text, const CsvSyntax& syntax) {
    CsvIndex index;
    index.cellEnds.reset(new int32_t[text.size() + 1]);
    index.cellEnds[0] = -1;
    uint32_t cells = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        const size_t start = at;
        const size_t open = afterSpaces(text, at, syntax.separator);
        size_t close = 0;
        if (open < text.size() && syntax.isQuote(text[open])) {
            close = closingQuote(text, open, syntax);
            if (close == std::string_view::npos) {
                index.openQuote = open;
                break;
            }
            at = close + 1;
        }
        while (at < text.size() && text[at] != syntax.separator && text[at] != syntax.lineEnd)
            at += syntax.isEscape(text[at]) ? 2 : 1;
        if (at >= text.size())
            break;
        if (syntax.escape != 0 &&
            text.substr(start, at - start).find(syntax.escape) != std::string_view::npos)
            index.oddQuotes.push_back(static_cast<uint32_t>(open));
        if (close > 0) {
            const bool endsInCrLf = text[at] == '\n' && text[at - 1] == '\r';
            const std::string_view inside = text.substr(open + 1, close - open - 1);
            const std::string_view after = text.substr(close + 1, at - close - (endsInCrLf ? 2 : 1));
            if (open > start || !after.empty() || inside.find(syntax.quote) != std::string_view::npos)
                index.oddQuotes.push_back(static_cast<uint32_t>(open));
            if (after.find_first_not_of(' ') != std::string_view::npos &&
                (inside.find(syntax.lineEnd) != std::string_view::npos ||
                 (syntax.escape == 0 && inside.ends_with('\\'))))
                index.brokenRows.push_back(static_cast<uint32_t>(index.rowEnds.size()));
        }
        index.cellEnds[++cells] = static_cast<int32_t>(at);
        if (text[at] == syntax.lineEnd)
            index.rowEnds.push_back(cells);
    }
    index.lines = std::ranges::count(text.substr(0, index.size()), syntax.lineEnd);
    return index;
}

char* decodeCsvCell(std::string_view cell, const CsvSyntax& syntax, char* out) {
    // Before any other character an escape is text, as in a Windows path.
    const auto escapesNext = [&](size_t at) {
        const char next = at + 1 < cell.size() ? cell[at + 1] : 'a';
        return syntax.isEscape(cell[at]) && (next == syntax.escape || syntax.isQuote(next) ||
                                             next == syntax.separator || next == syntax.lineEnd);
    };
    const size_t open = afterSpaces(cell, 0, syntax.separator);
    if (open < cell.size() && syntax.isQuote(cell[open])) {
        char* end = out;
        size_t at = open + 1;
        for (; at < cell.size(); ++at) {
            if (escapesNext(at))
                ++at;
            else if (cell[at] == syntax.quote && (++at == cell.size() || cell[at] != syntax.quote))
                break;
            *end++ = cell[at];
        }
        if (cell[at - 1] == syntax.quote && afterSpaces(cell, at, syntax.separator) == cell.size())
            return end;
    }
    for (size_t at = syntax.padded ? open : 0; at < cell.size(); ++at)
        *out++ = cell[escapesNext(at) ? ++at : at];
    return out;
}

bool isQuotedCell(std::string_view cell, const CsvSyntax& syntax) {
    const size_t open = afterSpaces(cell, 0, syntax.separator);
    if (open == cell.size() || !syntax.isQuote(cell[open]))
        return false;
    const size_t close = closingQuote(cell, open, syntax);
    return close != std::string_view::npos && afterSpaces(cell, close + 1, syntax.separator) == cell.size();
}

}
