#include "connections/csv/csv_layout.h"

#include "connections/files/cell_types.h"
#include "connections/files/other_formats.h"
#include "connections/files/table_header.h"
#include "runtime/text/ascii.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// The first rows that are not blank.
std::vector<LeadingRow> splitRows(std::string_view text, const CsvSyntax& syntax) {
    const CsvIndex index = indexCsvPlainly(text, syntax);
    std::vector<LeadingRow> rows;
    bool afterBlank = false;
    for (size_t number = 0; number < index.rowEnds.size() && rows.size() < rowsExamined; ++number) {
        const uint32_t first = index.rowStart(number);
        const uint32_t last = index.rowEnds[number];
        LeadingRow row{{},
                       afterBlank,
                       static_cast<size_t>(index.cellEnds[first] + 1),
                       static_cast<size_t>(index.cellEnds[last] + 1)};
        for (uint32_t entry = first; entry < std::min<size_t>(last, first + mostColumns + 1); ++entry) {
            std::string_view cell =
                text.substr(index.cellEnds[entry] + 1, index.cellEnds[entry + 1] - index.cellEnds[entry] - 1);
            cell.remove_suffix(entry + 1 == last && cell.ends_with('\r') ? 1 : 0);
            // Writers that pad often leave the space out before a quote, where it would be taken for text.
            if (entry > first && !cell.empty() && cell[0] != '"')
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

char findSeparator(std::string_view text, CsvSyntax syntax, bool hasHeader) {
    char best = ',';
    TableShape bestShape;
    bool commasAreInNumbers = false;
    for (const char candidate : {',', ';', '\t', '|'}) {
        syntax.separator = candidate;
        const std::vector<LeadingRow> rows = splitRows(text, syntax);
        if (rows.empty())
            continue;
        const auto table = std::span(rows).subspan(hasHeader ? findHeader(rows) : 0);
        const TableShape shape = commonestShape(table, 2);
        // Cells often hold commas and seldom semicolons or tabs, so those two win a tie with the comma.
        const bool winsTie = best == ',' && candidate != '|' && shape.rows == bestShape.rows;
        const bool needsEvidence = candidate == '|' && table.size() < rows.size() &&
                                   !standsOutAsHeader(table) && !table[0].afterBlank;
        if (table[0].cells.size() > 1 && (shape > bestShape || winsTie) && !needsEvidence) {
            best = candidate;
            bestShape = shape;
        }
        if (candidate == ';' && hasHeader)
            commasAreInNumbers = std::ranges::all_of(table.subspan(1), [](const LeadingRow& row) {
                return readsAsValue(row.cells[0]) || isUsualNullWord(row.cells[0]);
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
    const size_t fault =
        std::min(firstInvalidUtf8(upToHeader).value_or(upToHeader.size()), upToHeader.find('\0'));
    if (fault < upToHeader.size())
        throw RunError("{}, line {}: {}", file.name(),
                       1 + std::ranges::count(upToHeader.substr(0, fault), lineEnd), notUtf8Advice);
}

/// `table` starts with the header, if there is one.
void countColumns(CsvLayout& layout, std::span<const LeadingRow> table, bool hasHeader) {
    const std::span<const LeadingRow> data = table.subspan(hasHeader ? 1 : 0);
    const size_t usual = data.empty() ? table[0].cells.size() : commonestShape(data).cells;
    size_t widest = table[0].width();
    size_t overflowing = 0;
    for (const LeadingRow& row : data) {
        widest = std::max(widest, row.cells.size() == usual ? row.width() : 0);
        overflowing += row.width() > table[0].cells.size() ? 1 : 0;
    }
    // Nameless columns at the end with nothing in them are only trailing separators.
    const size_t columns = hasHeader ? std::min(widest, table[0].cells.size()) : usual;
    layout.cellsPerRow = usual > columns && overflowing * 2 < data.size() ? usual : columns;
    std::vector<std::string> header = hasHeader ? table[0].cells : std::vector<std::string>();
    header.resize(columns);
    layout.names = columnNames(std::move(header));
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
    refuseOtherFormats(file.name(), head, "CSV");
    std::string_view text = head;
    const auto skipLine = [&] {
        text.remove_prefix(std::min(text.find(syntax.lineEnd), text.size() - 1) + 1);
    };

    text = withoutByteOrderMark(text);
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
    const std::vector<LeadingRow> rows = splitRows(text, syntax);
    if (rows.empty()) {
        checkIsText(file, head, syntax.lineEnd);
        // The block reader knows how to describe a first row that never ends.
        CsvBlockReader blocks(file.preview(), file.name(), syntax, {}, head.size(), false);
        while (blocks.next()) {
        }
        return layout;
    }
    const auto table =
        std::span(rows).subspan(hasHeader && settings["skipRows"].isNull() ? findHeader(rows) : 0);
    checkIsText(file, std::string_view(head).substr(0, textStart + table[0].end), syntax.lineEnd);
    if (table[0].cells.size() > mostColumns)
        throw RunError("{} has more than {} columns. Check \"separator\".", file.name(), mostColumns);
    countColumns(layout, table, hasHeader);
    syntax.padded = table[0].spacedCells > 0 &&
                    std::ranges::all_of(table, [](const LeadingRow& row) { return row.tightCells == 0; });

    const auto linesBefore = [&](size_t offset) -> uint64_t {
        return std::ranges::count(std::string_view(head).substr(0, offset), syntax.lineEnd);
    };
    layout.data.offset = textStart + (hasHeader ? table[0].end : table[0].begin);
    layout.data.line = 1 + linesBefore(layout.data.offset);
    layout.skippedLines = linesBefore(textStart + table[0].begin);
    if (table.size() < rows.size())
        layout.title = trimAscii(text.substr(rows[0].begin, rows[0].end - rows[0].begin));
    if (hasHeader && layout.names.size() > 1 && table[0].filled() == layout.cellsPerRow &&
        table[0].cells.size() == layout.cellsPerRow && table[0].spacedCells == 0 && syntax.lineEnd == '\n')
        layout.opening = head.substr(0, layout.data.offset);
    return layout;
}

bool hasCsvLayout(const InputFile& file, const CsvLayout& layout) {
    if (layout.opening.empty())
        return false;
    std::string head(layout.opening.size() + layout.cellsPerRow * 64, '\0');
    head.resize(file.preview()->read(head.data(), head.size()));
    if (!head.starts_with(layout.opening))
        return false;
    const std::vector<LeadingRow> rows = splitRows(head.substr(layout.opening.size()), layout.syntax);
    return !rows.empty() && std::ranges::all_of(rows, [&](const LeadingRow& row) {
        return row.cells.size() == layout.cellsPerRow;
    });
}

}
