#include "connections/csv/csv_layout.h"

#include "connections/files/column_evidence.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QString>

#include <span>

namespace rowflow {
namespace {

constexpr size_t rowsExamined = 200;
constexpr size_t mostTitleRows = 50;

struct Row {
    std::vector<std::string> cells;
    /// Where it lies in the text, with its line end.
    size_t begin = 0;
    size_t end = 0;
    bool afterBlank = false;
    /// Separators that a space follows, and those that some other text follows.
    size_t spacedCells = 0;
    size_t tightCells = 0;

    size_t filled() const {
        return std::ranges::count_if(cells, [](const std::string& cell) { return !trimAscii(cell).empty(); });
    }
    /// Up to the last cell that has text.
    size_t width() const {
        return cells.rend() - std::find_if(cells.rbegin(), cells.rend(),
                                           [](const std::string& cell) { return !trimAscii(cell).empty(); });
    }
};

/// The first rows that are not blank.
std::vector<Row> splitRows(std::string_view text, const CsvSyntax& syntax) {
    const CsvIndex index = indexCsvPlainly(text, syntax);
    std::vector<Row> rows;
    bool afterBlank = false;
    for (size_t number = 0; number < index.rowEnds.size() && rows.size() < rowsExamined; ++number) {
        const uint32_t first = index.rowStart(number);
        const uint32_t last = index.rowEnds[number];
        Row row{{},
                static_cast<size_t>(index.cellEnds[first] + 1),
                static_cast<size_t>(index.cellEnds[last] + 1),
                afterBlank};
        for (uint32_t entry = first; entry < std::min<size_t>(last, first + CsvLayout::mostColumns + 1);
             ++entry) {
            std::string_view cell =
                text.substr(index.cellEnds[entry] + 1, index.cellEnds[entry + 1] - index.cellEnds[entry] - 1);
            cell.remove_suffix(entry + 1 == last && cell.ends_with('\r') ? 1 : 0);
            if (entry > first && !cell.empty())
                ++(cell[0] == ' ' ? row.spacedCells : row.tightCells);
            std::string& value = row.cells.emplace_back(cell);
            value.resize(decodeCsvCell(cell, syntax, value.data()) - value.data());
        }
        afterBlank = row.filled() == 0;
        if (!afterBlank)
            rows.push_back(std::move(row));
    }
    return rows;
}

struct Shape {
    size_t rows = 0;
    size_t cells = 0;
    auto operator<=>(const Shape&) const = default;
};

/// The number of cells that most rows have; the larger where two are as common.
Shape commonestShape(std::span<const Row> rows, size_t leastCells = 1) {
    std::map<size_t, size_t> counts;
    Shape best;
    for (const Row& row : rows) {
        if (row.cells.size() >= leastCells)
            best = std::max(best, {++counts[row.cells.size()], row.cells.size()});
    }
    return best;
}

bool isValue(std::string_view cell) {
    Decimal number{};
    return parseDecimal(cell, {'.', true}, number) || parseDecimal(cell, {',', true}, number) ||
           parseTime(cell, {}) || isAmbiguousDate(cell) || isBoolWord(trimAscii(cell));
}

/// Letters as a and digits as 9, each run once: A-12 becomes a-9.
std::string shapeOf(std::string_view cell) {
    std::string shape;
    for (const char c : cell) {
        const char kind = isDigit(c) ? '9' : isAsciiLetter(c) ? 'a' : c;
        if (!shape.ends_with(kind))
            shape += kind;
    }
    return shape;
}

/// Whether the first row has only words that are unlike the cells below them.
bool looksLikeNames(std::span<const Row> rows) {
    for (size_t column = rows[0].cells[0].empty() ? 1 : 0; column < rows[0].width(); ++column) {
        const std::string& name = rows[0].cells[column];
        const auto resembles = [&](const Row& row) {
            return column < row.cells.size() &&
                   (row.cells[column] == name ||
                    (std::ranges::any_of(name, isDigit) && shapeOf(row.cells[column]) == shapeOf(name)));
        };
        if (isUsualNullWord(name) || isValue(name) || name.find('@') != std::string::npos ||
            name.find("://") != std::string::npos || std::ranges::any_of(rows.subspan(1), resembles))
            return false;
    }
    return true;
}

/// Whether the row reads as a title, a comment or a detail of the export, above a table of `cells` columns.
bool readsAsTitle(const Row& row, const Row& header, size_t cells) {
    const std::string_view first = trimAscii(row.cells[0]);
    const bool isIdentifier =
        std::ranges::all_of(first, [](char c) { return c == '_' || (c >= 'a' && c <= 'z'); });
    const bool isProse = row.spacedCells > 0 && row.tightCells == 0 && header.spacedCells == 0;
    const auto holdsDate = [](std::string_view cell) {
        const std::string_view last = cell.substr(cell.rfind(' ') + 1);
        return parseTime(cell, {}) || parseTime(last, {}) || isAmbiguousDate(last);
    };
    if (row.filled() == 1)
        return !isIdentifier && header.spacedCells <= header.tightCells;
    return isProse || first.starts_with("# ") || first.ends_with(':') ||
           ((row.filled() < cells || cells == 2) && std::ranges::any_of(row.cells, holdsDate));
}

/// Whether some column has a word in the first row and mostly numbers or dates below it.
bool standsOutAsHeader(std::span<const Row> rows) {
    for (size_t column = 0; column < rows[0].cells.size(); ++column) {
        const size_t values = std::ranges::count_if(rows.subspan(1), [&](const Row& row) {
            return column < row.cells.size() && isValue(row.cells[column]);
        });
        if (values * 2 > rows.size() - 1 && !isUsualNullWord(rows[0].cells[column]) &&
            !isValue(rows[0].cells[column]))
            return true;
    }
    return false;
}

/// Skips a title or export details only on good evidence. Without it the first row is the header, and rows
/// that do not fit it are errors, so nothing is lost unnoticed.
size_t findHeader(std::span<const Row> rows) {
    const size_t cells = commonestShape(rows, 2).cells;
    for (size_t at = 1; at < std::min(rows.size(), mostTitleRows); ++at) {
        const Row& row = rows[at];
        const auto table = rows.subspan(at);
        const auto above = rows.first(at);
        const bool lacksTrailing =
            row.cells.size() + 1 == cells && table.size() > 1 && table[1].width() < cells;
        if ((row.cells.size() != cells && !lacksTrailing) || row.filled() < 2 || row.filled() * 2 <= cells)
            continue;
        const bool typed = standsOutAsHeader(table);
        const bool names = looksLikeNames(table);
        const auto isTitle = [&](const Row& other) { return readsAsTitle(other, row, cells); };
        const auto isNarrow = [&](const Row& other) { return isTitle(other) || other.filled() * 2 <= cells; };
        if (std::ranges::all_of(above, isTitle)
                ? names || typed || row.afterBlank
                : names && (typed || row.afterBlank) && std::ranges::all_of(above, isNarrow))
            return at;
        // Details of two or three cells are told from a header by the typed table that follows them.
        const auto isShorter = [&](const Row& other) {
            return isTitle(other) || other.filled() < row.filled();
        };
        if (names && typed && row.afterBlank && std::ranges::all_of(above, isShorter))
            return at;
        if (row.filled() == cells && !isTitle(row))
            return 0;
    }
    return 0;
}

char findSeparator(std::string_view text, CsvSyntax syntax, bool hasHeader) {
    char best = ',';
    Shape bestShape;
    bool commasAreInNumbers = false;
    for (const char candidate : {',', ';', '\t', '|'}) {
        syntax.separator = candidate;
        const std::vector<Row> rows = splitRows(text, syntax);
        if (rows.empty())
            continue;
        const auto table = std::span(rows).subspan(hasHeader ? findHeader(rows) : 0);
        const Shape shape = commonestShape(table, 2);
        // Cells often hold commas and seldom semicolons or tabs, so those two win a tie with the comma.
        const bool winsTie = best == ',' && candidate != '|' && shape.rows == bestShape.rows;
        const bool needsEvidence = candidate == '|' && table.size() < rows.size() &&
                                   !standsOutAsHeader(table) && !table[0].afterBlank;
        if (table[0].cells.size() > 1 && (shape > bestShape || winsTie) && !needsEvidence) {
            best = candidate;
            bestShape = shape;
        }
        if (candidate == ';' && hasHeader)
            commasAreInNumbers = std::ranges::all_of(table.subspan(1), [](const Row& row) {
                return isValue(row.cells[0]) || isUsualNullWord(row.cells[0]);
            });
    }
    // A single column with decimal commas has no separator to go by.
    if (bestShape.rows == 0 && commasAreInNumbers &&
        commonestShape(splitRows(text, {',', syntax.lineEnd}), 2).rows > 0)
        return ';';
    return best;
}

/// Enough of the file to hold its first rows, ending in a line end.
std::string readHead(const InputFile& file, size_t leastLines, char& lineEnd) {
    const std::unique_ptr<ByteReader> reader = file.preview();
    std::string head;
    for (size_t wanted = 32 << 10;; wanted = head.size()) {
        const size_t kept = head.size();
        head.resize(kept + wanted);
        head.resize(kept + reader->read(head.data() + kept, wanted));
        const size_t lineFeeds = indexCsvPlainly(head, {}).rowEnds.size();
        const size_t returns = indexCsvPlainly(head, {',', '\r'}).rowEnds.size();
        lineEnd = returns > lineFeeds * 2 + 1 || (returns > 0 && lineFeeds == 0) ? '\r' : '\n';
        if (head.size() < kept + wanted)
            return head.ends_with(lineEnd) ? head : head + lineEnd;
        if (std::max(lineFeeds, returns) > leastLines + mostTitleRows ||
            head.size() >= CsvBlockReader::mostRowBytes ||
            (std::max(lineFeeds, returns) > leastLines + 1 && head.size() >= 1 << 20))
            return head;
    }
}

void checkIsText(const InputFile& file, std::string_view upToHeader, char lineEnd) {
    if (upToHeader.starts_with("PK\x03\x04") || upToHeader.starts_with("\x1F\x8B") ||
        upToHeader.starts_with("SQLite format 3"))
        throw RunError(
            "{} is a workbook, an archive or a database, and not CSV text. Save or unpack it as CSV.",
            file.name());
    const size_t fault =
        std::min(firstInvalidUtf8(upToHeader).value_or(upToHeader.size()), upToHeader.find('\0'));
    if (fault < upToHeader.size())
        throw RunError("{}, line {}: {}", file.name(),
                       1 + std::ranges::count(upToHeader.substr(0, fault), lineEnd), notUtf8Advice);
}

std::vector<std::string> columnNames(const Row& header, size_t count, bool hasHeader) {
    std::vector<std::string> names(count);
    for (size_t i = 0; i < count; ++i) {
        if (hasHeader)
            names[i] = QString::fromStdString(header.cells[i]).trimmed().toStdString();
        if (names[i].empty())
            names[i] = fmt::format("column{}", i + 1);
    }
    makeNamesUnique(names);
    return names;
}

/// `table` starts with the header, if there is one.
void countColumns(CsvLayout& layout, std::span<const Row> table, bool hasHeader) {
    const std::span<const Row> data = table.subspan(hasHeader ? 1 : 0);
    const size_t usual = data.empty() ? table[0].cells.size() : commonestShape(data).cells;
    size_t widest = table[0].width();
    size_t overflowing = 0;
    for (const Row& row : data) {
        widest = std::max(widest, row.cells.size() == usual ? row.width() : 0);
        overflowing += row.width() > table[0].cells.size() ? 1 : 0;
    }
    // Nameless columns at the end with nothing in them are only trailing separators.
    const size_t columns = hasHeader ? std::min(widest, table[0].cells.size()) : usual;
    layout.cellsPerRow = usual > columns && overflowing * 2 < data.size() ? usual : columns;
    layout.names = columnNames(table[0], columns, hasHeader);
}

}

char separatorNamed(const std::string& setting) {
    if (setting == "\\t" || equalIgnoringAsciiCase(setting, "tab"))
        return '\t';
    if (setting.size() != 1 || setting == "\"" || setting == "\n" || setting == "\r")
        throw SettingError("separator",
                           fmt::format("it must be one ASCII character, such as \";\", or \"tab\", not {}.",
                                       inQuotes(setting)));
    return setting[0];
}

CsvLayout findCsvLayout(const InputFile& file, const Json& settings) {
    CsvLayout layout;
    CsvSyntax& syntax = layout.syntax;
    const bool hasHeader = settings["header"].isTrue();
    const std::string head = readHead(file, settings["skipRows"].toInt(), syntax.lineEnd);
    std::string_view text = head;
    const auto skipLine = [&] {
        text.remove_prefix(std::min(text.find(syntax.lineEnd), text.size() - 1) + 1);
    };

    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (int64_t line = 0; line < settings["skipRows"].toInt() && !text.empty(); ++line)
        skipLine();
    std::string separator = settings["separator"].text();
    if (text.size() > 5 && equalIgnoringAsciiCase(text.substr(0, 4), "sep=") &&
        (text[5] == '\r' || text[5] == '\n')) {
        separator = separator.empty() ? std::string(1, text[4]) : separator;
        skipLine();
    }
    syntax.separator = separator.empty() ? findSeparator(text, syntax, hasHeader) : separatorNamed(separator);

    const size_t textStart = head.size() - text.size();
    const std::vector<Row> rows = splitRows(text, syntax);
    if (rows.empty()) {
        checkIsText(file, head, syntax.lineEnd);
        // The block reader knows how to describe a first row that never ends.
        CsvBlockReader blocks(file.preview(), file.name(), syntax, {}, head.size(), false);
        while (blocks.next()) {
        }
        throw RunError("{} has no header and no rows, so its columns are unknown. Check what made the file.",
                       file.name());
    }
    const auto table =
        std::span(rows).subspan(hasHeader && settings["skipRows"].isNull() ? findHeader(rows) : 0);
    checkIsText(file, std::string_view(head).substr(0, textStart + table[0].end), syntax.lineEnd);
    if (table[0].cells.size() > CsvLayout::mostColumns)
        throw RunError("{} has more than {} columns. Check \"separator\".", file.name(),
                       CsvLayout::mostColumns);
    countColumns(layout, table, hasHeader);
    syntax.padded = table[0].spacedCells > 0 &&
                    std::ranges::all_of(table, [](const Row& row) { return row.tightCells == 0; });

    const auto linesBefore = [&](size_t offset) -> uint64_t {
        return std::ranges::count(std::string_view(head).substr(0, offset), syntax.lineEnd);
    };
    layout.data.offset = textStart + (hasHeader ? table[0].end : table[0].begin);
    layout.data.line = 1 + linesBefore(layout.data.offset);
    layout.skippedLines = linesBefore(textStart + table[0].begin);
    if (table.size() < rows.size())
        layout.title = trimAscii(text.substr(rows[0].begin, rows[0].end - rows[0].begin));
    return layout;
}

}
