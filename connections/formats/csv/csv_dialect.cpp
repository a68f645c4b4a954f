#include "connections/formats/csv/csv_dialect.h"

#include "connections/formats/inference/cell_kind.h"
#include "connections/formats/inference/cell_types.h"
#include "connections/formats/inference/table_words.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// What speaks against the way that one row was split.
struct RowFlaws {
    size_t lines = 1;
    /// Cells that hold another separator or half a pair of quotes.
    size_t unsplitCells = 0;
    /// A quote opens a cell and closes before its end.
    bool isMisquoted = false;
};

struct ScoredReading : CsvReading {
    std::vector<RowFlaws> flaws;
    /// After a quote that never closes.
    size_t unreadLines = 0;
    size_t cells = 0;
    /// Rows of the table that do not fit it.
    size_t faults = 0;
    /// The share of the lines that it explains, from 0 to 1.
    double score = 0;
    /// The header is the first row, and nothing speaks against the reading.
    bool isPlain = false;
};

bool looksUnsplit(std::string_view cell, const CsvSyntax& syntax) {
    for (size_t at = 0; (at = cell.find_first_of(",;\t|", at)) != nowhere; ++at) {
        // A comma and a space are prose.
        if (cell[at] != syntax.separator && cell.substr(at, 2) != ", ")
            return !readsAsValue(cell);
    }
    return syntax.quote != 0 && std::ranges::count(cell, '"') % 2 == 1;
}

void addCell(ScoredReading& reading, LeadingRow& row, RowFlaws& flaws, std::string_view cell) {
    const CsvSyntax& syntax = reading.syntax;
    // Writers that pad often leave the space out before a quote, where it would be taken for text.
    if (!row.cells.empty() && !cell.empty() && !syntax.isQuote(cell[0]))
        ++(cell[0] == ' ' ? row.spacedCells : row.tightCells);
    std::string& value = row.cells.emplace_back(cell);
    value.resize(decodeCsvCell(cell, syntax, value.data()) - value.data());
    const bool isQuoted = isQuotedCell(cell, syntax);
    row.isMarkedAsText.push_back(isQuoted && cell.find(syntax.separator) == nowhere);
    if (isQuoted) {
        reading.quotedCells += cell.find(syntax.lineEnd) == nowhere ? 1 : 0;
    } else {
        flaws.unsplitCells += looksUnsplit(cell, syntax) ? 1 : 0;
        flaws.isMisquoted = flaws.isMisquoted || (!cell.empty() && syntax.isQuote(cell[0]));
    }
}

ScoredReading split(std::string_view text, const CsvSyntax& syntax, bool isWholeFile) {
    const CsvIndex index = indexCsvPlainly(text, syntax);
    ScoredReading reading{{syntax}};
    bool afterBlank = false;
    for (size_t number = 0; number < index.rowEnds.size() && reading.rows.size() < rowsExamined; ++number) {
        const uint32_t first = index.rowStart(number);
        const uint32_t last = index.rowEnds[number];
        LeadingRow row{{},
                       afterBlank,
                       static_cast<size_t>(index.cellEnds[first] + 1),
                       static_cast<size_t>(index.cellEnds[last] + 1)};
        RowFlaws flaws{static_cast<size_t>(
            std::ranges::count(text.substr(row.begin, row.end - row.begin), syntax.lineEnd))};
        for (uint32_t entry = first; entry < std::min<size_t>(last, first + mostColumns + 1); ++entry) {
            std::string_view cell =
                text.substr(index.cellEnds[entry] + 1, index.cellEnds[entry + 1] - index.cellEnds[entry] - 1);
            cell.remove_suffix(entry + 1 == last && cell.ends_with('\r') ? 1 : 0);
            addCell(reading, row, flaws, cell);
        }
        afterBlank = row.filled() == 0;
        if (!afterBlank) {
            reading.rows.push_back(std::move(row));
            reading.flaws.push_back(flaws);
        }
    }
    if (isWholeFile && reading.rows.size() < rowsExamined)
        reading.unreadLines = std::ranges::count(text.substr(index.size()), syntax.lineEnd);
    return reading;
}

void score(ScoredReading& reading) {
    constexpr double ofTitleOrFooter = 0.5;
    constexpr double ofShortRow = 0.25;
    constexpr double perUnsplitCell = 0.2;
    const std::vector<LeadingRow>& rows = reading.rows;
    const LeadingRow& header = rows[reading.top];
    const size_t cells = reading.cells = header.cells.size();
    const auto fits = [&](const LeadingRow& row) {
        return row.cells.size() == cells ||
               (cells > 1 && row.cells.size() == cells + 1 && row.width() <= cells) ||
               (row.cells.size() + 1 == cells && header.width() < cells);
    };
    size_t footer = rows.size();
    while (footer > reading.top + 2 && rows[footer - 1].cells.size() < cells)
        --footer;

    double explained = 0;
    size_t lines = reading.unreadLines;
    bool hasUnsplitCells = false;
    reading.faults = reading.unreadLines > 0 ? 1 : 0;
    for (size_t at = 0; at < rows.size(); ++at) {
        const RowFlaws& flaws = reading.flaws[at];
        const bool isInTable = at >= reading.top && (at < footer || fits(rows[at]));
        const double worth = !isInTable                      ? ofTitleOrFooter
                             : fits(rows[at])                ? 1
                             : rows[at].cells.size() < cells ? ofShortRow
                                                             : 0;
        const double penalty = perUnsplitCell * static_cast<double>(std::min<size_t>(flaws.unsplitCells, 2));
        explained += std::max(worth - penalty, 0.0) * static_cast<double>(flaws.lines);
        lines += flaws.lines;
        reading.faults += (isInTable && !fits(rows[at])) || flaws.isMisquoted ? 1 : 0;
        // Cells of data may hold anything, as long as the header shows the separator.
        hasUnsplitCells =
            hasUnsplitCells || (flaws.unsplitCells > 0 && (at == 0 || !isInTable || cells == 1));
    }
    reading.score = explained / static_cast<double>(lines);
    reading.isPlain = reading.top == 0 && reading.faults == 0 && !hasUnsplitCells;
}

ScoredReading read(std::string_view text, const CsvSyntax& syntax, const CsvHints& hints) {
    ScoredReading reading = split(text, syntax, hints.isWholeFile);
    if (reading.rows.empty()) {
        reading.faults = reading.unreadLines > 0 ? 1 : 0;
        return reading;
    }
    reading.top = hints.mayHaveTitle ? findTableTop(reading.rows) : 0;
    score(reading);
    return reading;
}

/// Other quoting is taken only where the usual leaves faults and the other leaves none.
ScoredReading readWithSeparator(std::string_view text, char separator, const CsvHints& hints) {
    const CsvSyntax usual{separator, hints.lineEnd, false, hints.quote.value_or('"'),
                          hints.escape.value_or('\0')};
    ScoredReading reading = read(text, usual, hints);
    if (reading.faults == 0)
        return reading;
    const bool triesEscape = !hints.escape && text.find('\\') != nowhere;
    const bool triesSingle = !hints.quote && text.find('\'') != nowhere;
    for (const auto& [isOpen, quote, escape] :
         {std::tuple(triesEscape, usual.quote, '\\'),
          {triesSingle, '\'', usual.escape},
          {triesSingle && triesEscape, '\'', '\\'},
          // Tab-separated files seldom quote at all.
          {!hints.quote && separator == '\t' && reading.quotedCells == 0, '\0', usual.escape}}) {
        if (!isOpen || quote == separator || escape == separator)
            continue;
        ScoredReading other = read(text, {separator, hints.lineEnd, false, quote, escape}, hints);
        if (other.faults == 0 && other.cells > 1 && other.top <= reading.top &&
            (quote != '\'' || other.quotedCells > reading.quotedCells))
            return other;
    }
    return reading;
}

/// A single column with decimal commas has no separator to go by.
bool isColumnOfNumbers(std::string_view text, const ScoredReading& byCommas) {
    const auto isValue = [&](const LeadingRow& row) {
        return kindOfCell(text.substr(row.begin, row.end - row.begin)) != CellKind::Text;
    };
    const auto data = std::span(byCommas.rows).subspan(1);
    return byCommas.rows[0].cells.size() == 1 && commonestShape(data, 2).rows > 0 &&
           std::ranges::all_of(data, isValue);
}

/// A file of one column is not taken for a title and a table just because its cells hold semicolons or bars.
bool plainlyHasTitle(const ScoredReading& reading) {
    const auto table = std::span(reading.rows).subspan(reading.top);
    return table[0].afterBlank || standsOutAsHeader(table) ||
           std::ranges::any_of(table[0].cells, isUsualColumnName) ||
           (reading.syntax.separator != '|' && (reading.cells > 2 || reading.syntax.separator == '\t') &&
            reading.faults == 0);
}

/// A footer under a blank line does not count, since it may be longer than a short table.
bool splitsMostRows(const ScoredReading& reading) {
    const auto mostOf = [](std::span<const LeadingRow> rows) {
        return commonestShape(rows, 2).rows * 2 >= std::max<size_t>(rows.size(), 1);
    };
    const auto data = std::span(reading.rows).subspan(reading.top + 1);
    const auto blank = std::ranges::find_if(data, &LeadingRow::afterBlank);
    return mostOf(data) || (reading.faults == 0 && mostOf({data.begin(), blank}));
}

}

CsvReading bestCsvReading(std::string_view text, const CsvHints& hints) {
    if (hints.separator)
        return readWithSeparator(text, *hints.separator, hints);
    ScoredReading best = readWithSeparator(text, hints.suggested == 0 ? ',' : hints.suggested, hints);
    if (best.isPlain && (best.cells > 1 || best.syntax.separator == ','))
        return best;
    if (!best.rows.empty() && best.syntax.separator == ',' && hints.mayHaveTitle &&
        isColumnOfNumbers(text, best))
        return readWithSeparator(text, ';', hints);
    const char first = best.syntax.separator;
    const bool isOneColumn = best.cells == 1 && best.faults == 0;
    for (const char separator : {'\t', ';', ',', '|'}) {
        if (separator == first || separator == hints.quote || separator == hints.escape ||
            text.find(separator) == nowhere)
            continue;
        ScoredReading other = readWithSeparator(text, separator, hints);
        if (other.cells < 2 || (isOneColumn && other.top > 0 && !plainlyHasTitle(other)))
            continue;
        // Cells often hold commas and seldom semicolons or tabs, so where the name says nothing those win a
        // tie.
        const bool winsTie =
            best.cells < 2 || (hints.suggested == 0 && best.syntax.separator == ',' && separator != '|');
        if (other.score > best.score || (other.score == best.score && winsTie) ||
            (best.cells < 2 && splitsMostRows(other)))
            best = std::move(other);
    }
    return best;
}

bool joinsRows(std::string_view row, const CsvSyntax& syntax, size_t cells) {
    const size_t firstEnd = row.find(syntax.lineEnd);
    if (cells < 2 || firstEnd == nowhere ||
        static_cast<size_t>(std::ranges::count(row.substr(0, firstEnd), syntax.separator)) + 1 != cells)
        return false;
    const size_t separators = std::ranges::count(row, syntax.separator);
    if (separators % (cells - 1) != 0 || separators == cells - 1 ||
        separators / (cells - 1) > static_cast<size_t>(std::ranges::count(row, syntax.lineEnd)) + 1)
        return false;
    const std::string text = std::string(row) + syntax.lineEnd;
    const std::vector<LeadingRow> lines =
        split(text, {syntax.separator, syntax.lineEnd, false, '\0'}, true).rows;
    const auto kindAt = [&](const LeadingRow& line, size_t column) {
        std::string cell(line.cell(column));
        std::erase(cell, syntax.quote);
        return kindOfCell(cell);
    };
    // The second line of an address has a space after its comma.
    if (lines.size() < 2 || std::ranges::any_of(lines, [&](const LeadingRow& line) {
            return line.cells.size() != cells || (line.spacedCells > 0 && lines[0].spacedCells == 0);
        }))
        return false;
    bool hasValues = false;
    for (size_t column = 0; column < cells; ++column) {
        const CellKind kind = kindAt(lines[0], column);
        const auto differs = [&](const LeadingRow& line) { return kindAt(line, column) == CellKind::Text; };
        if (kind > CellKind::Text && std::ranges::any_of(lines, differs))
            return false;
        hasValues = hasValues || (kind > CellKind::Text && kindAt(lines[1], column) == kind);
    }
    return hasValues || syntax.separator == '\t' || (cells > 2 && lines.size() > 2);
}

}
