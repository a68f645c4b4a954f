#include "connections/formats/csv/csv_layout.h"

#include "connections/formats/csv/csv_dialect.h"
#include "connections/formats/inference/cell_types.h"
#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/other_formats.h"
#include "connections/storage/compression.h"
#include "runtime/text/ascii.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

struct Head {
    std::string text;
    bool isWholeFile;
};

/// Enough of the file to hold its first rows. Sets the line end.
Head readHead(const InputFile& file, size_t leastLines, CsvSyntax& syntax) {
    const std::unique_ptr<ByteReader> reader = file.preview();
    std::string head;
    const auto rowsEndedBy = [&](char lineEnd) {
        syntax.lineEnd = lineEnd;
        return head.find(lineEnd) == std::string::npos ? 0 : indexCsvPlainly(head, syntax).rowEnds.size();
    };
    for (size_t wanted = 32 << 10;; wanted = head.size()) {
        const size_t kept = head.size();
        head.resize(kept + wanted);
        head.resize(kept + reader->read(head.data() + kept, wanted));
        const size_t lineFeeds = rowsEndedBy('\n');
        const size_t returns = rowsEndedBy('\r');
        syntax.lineEnd = returns > lineFeeds * 2 + 1 || (returns > 0 && lineFeeds == 0) ? '\r' : '\n';
        if (head.size() < kept + wanted)
            return {head.ends_with(syntax.lineEnd) ? head : head + syntax.lineEnd, true};
        if (std::max(lineFeeds, returns) > leastLines + mostTitleRows ||
            head.size() >= CsvBlockReader::mostRowBytes ||
            (std::max(lineFeeds, returns) > leastLines + 1 && head.size() >= 1 << 20))
            return {head, false};
    }
}

/// What the setting `quote` or `escape` names, with 0 for "none".
std::optional<char> markNamed(const Json& settings, const std::string& key) {
    const std::string& setting = settings[key].text();
    if (setting.empty())
        return std::nullopt;
    if (equalIgnoringAsciiCase(setting, "none"))
        return '\0';
    if (setting.size() != 1 || setting[0] <= ' ' || setting == settings["separator"].text())
        throw SettingError(key, fmt::format("it must be \"none\", or one ASCII character other than the "
                                            "separator, not {}.",
                                            inQuotes(setting)));
    return setting[0];
}

CsvHints hintsFor(const InputFile& file, const Json& settings) {
    CsvHints hints{.quote = markNamed(settings, "quote"),
                   .escape = markNamed(settings, "escape"),
                   .mayHaveTitle = settings["header"] != Json(false) && settings["skipRows"].isNull()};
    // A quote that escapes itself is the usual doubling.
    if (hints.escape == hints.quote.value_or('"'))
        hints.escape = '\0';
    if (!settings["separator"].text().empty())
        hints.separator = separatorNamed(settings["separator"].text());
    const std::string extension = formatExtension(file.name());
    hints.suggested = extension == "csv"                         ? ','
                      : extension == "tsv" || extension == "tab" ? '\t'
                      : extension == "psv"                       ? '|'
                                                                 : '\0';
    return hints;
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
    const auto isWider = [&](const LeadingRow& row) { return row.cells.size() >= table[0].cells.size(); };
    size_t usual = data.empty() ? table[0].cells.size() : commonestShape(data).cells;
    // Lines of a footer may outnumber the rows.
    if (usual < table[0].cells.size() && (hasHeader ? isWider(data[0]) : usual == 1 || layout.padsShortRows))
        usual = table[0].cells.size();
    size_t widest = table[0].width();
    size_t overflowing = 0;
    for (const LeadingRow& row : data) {
        widest = std::max(widest, row.cells.size() == usual ? row.width() : 0);
        overflowing += row.width() > table[0].cells.size() ? 1 : 0;
    }
    // Nameless columns at the end with nothing in them are only trailing separators.
    const size_t columns = hasHeader ? std::min(widest, table[0].cells.size()) : usual;
    layout.cellsPerRow = usual > columns && (data.empty() || overflowing * 2 < data.size()) ? usual : columns;
    if (hasHeader)
        layout.header = table[0].cells;
    layout.nameColumns(columns);
}

/// `rows` are those above the data, of which `header` is the header.
void noteRepeatableLines(CsvLayout& layout, std::string_view text, std::span<const LeadingRow> rows,
                         size_t header) {
    for (size_t at = 0; at < rows.size(); ++at) {
        std::string_view line = text.substr(rows[at].begin, rows[at].end - rows[at].begin - 1);
        line.remove_suffix(line.ends_with('\r') ? 1 : 0);
        if (at == header)
            layout.headerText = line;
        else if (rows[at].cells.size() != layout.cellsPerRow || rows[at].cells[0].empty())
            layout.titleLines.emplace_back(line);
    }
}

bool isInSingleQuotes(std::string_view cell) {
    cell = trimAscii(cell);
    return cell.size() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
}

}

void CsvLayout::nameColumns(size_t count) {
    names = header;
    names.resize(count);
    names = columnNames(std::move(names));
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
    CsvHints hints = hintsFor(file, settings);
    syntax.quote = hints.quote.value_or('"');
    syntax.escape = hints.escape.value_or('\0');
    const Head start = readHead(file, settings["skipRows"].toInt(), syntax);
    const std::string_view head = start.text;
    refuseOtherFormats(file.name(), head, "CSV");
    std::string_view text = head;
    const auto skipLine = [&] {
        text.remove_prefix(std::min(text.find(syntax.lineEnd), text.size() - 1) + 1);
    };

    text = withoutByteOrderMark(text);
    for (int64_t line = 0; line < settings["skipRows"].toInt() && !text.empty(); ++line)
        skipLine();
    if (text.size() > 5 && equalIgnoringAsciiCase(text.substr(0, 4), "sep=") &&
        (text[5] == '\r' || text[5] == '\n')) {
        hints.separator = hints.separator ? *hints.separator : separatorNamed(std::string(1, text[4]));
        skipLine();
    }
    hints.lineEnd = syntax.lineEnd;
    hints.isWholeFile = start.isWholeFile;
    const CsvReading reading = bestCsvReading(text, hints);
    syntax = reading.syntax;
    if (reading.rows.empty()) {
        checkIsText(file, head, syntax.lineEnd);
        // The block reader knows how to describe a first row that never ends.
        CsvBlockReader blocks(file.preview(), file.name(), syntax, {}, head.size(), false);
        while (blocks.next()) {
        }
        return layout;
    }
    const size_t textStart = head.size() - text.size();
    const auto table = std::span(reading.rows).subspan(reading.top);
    checkIsText(file, head.substr(0, textStart + table[0].end), syntax.lineEnd);
    if (table[0].cells.size() > mostColumns)
        throw RunError("{} has more than {} columns. Check {}.", file.name(), mostColumns,
                       SettingKey{"separator"});
    const auto linesBefore = [&](size_t offset) -> uint64_t {
        return std::ranges::count(head.substr(0, textStart + offset), syntax.lineEnd);
    };
    const TableStart found =
        settleTableStart(reading.rows, reading.top, settings, {file.name(), "line", "skipRows"},
                         [&](size_t row) { return 1 + linesBefore(reading.rows[row].begin); });
    layout.notes = found.notes;
    layout.padsShortRows = settings["shortRows"].text() == "null";
    layout.trustsQuotes = hints.quote || (reading.quotedCells > 0 && syntax.separator != '\t');
    countColumns(layout, table, found.hasHeader);
    syntax.padded = table[0].spacedCells > 0 &&
                    std::ranges::all_of(table, [](const LeadingRow& row) { return row.tightCells == 0; });

    const size_t dataStart = found.hasHeader ? table[found.unitRows].end : table[0].begin;
    layout.data = {textStart + dataStart, 1 + linesBefore(dataStart)};
    layout.skippedLines = linesBefore(table[0].begin) +
                          (found.hasHeader ? linesBefore(dataStart) - linesBefore(table[0].end) : 0);
    if (found.hasHeader && !keepsExtraRows(settings) && (layout.names.size() > 1 || standsOutAsHeader(table)))
        noteRepeatableLines(layout, text, std::span(reading.rows).first(reading.top + found.unitRows + 1),
                            reading.top);
    if (table[0].cells.size() > 1 && syntax.quote == '"' && !hints.quote &&
        std::ranges::all_of(table[0].cells, isInSingleQuotes))
        throw RunError(
            "{}, line {}: the single quotes may enclose the cells or be part of them. Set \"quote\" to "
            "\"'\" to remove them, or to \"none\" to keep them.",
            file.name(), 1 + linesBefore(table[0].begin));
    if (found.hasHeader && layout.names.size() > 1 && table[0].filled() == layout.cellsPerRow &&
        table[0].cells.size() == layout.cellsPerRow && table[0].spacedCells == 0 && syntax.lineEnd == '\n' &&
        syntax.quote == hints.quote.value_or('"') && syntax.escape == hints.escape.value_or('\0'))
        layout.opening = head.substr(0, layout.data.offset);
    layout.startsWithDigits = std::ranges::any_of(
        text.substr(dataStart, text.find(syntax.lineEnd, dataStart) - dataStart), isDigit);
    return layout;
}

bool hasCsvLayout(const InputFile& file, const CsvLayout& layout) {
    if (layout.opening.empty())
        return false;
    std::string head(layout.opening.size() + layout.cellsPerRow * 64, '\0');
    head.resize(file.preview()->read(head.data(), head.size()));
    if (!head.starts_with(layout.opening))
        return false;
    const std::string_view data = std::string_view(head).substr(layout.opening.size());
    const CsvIndex index = indexCsvPlainly(data, layout.syntax);
    for (size_t row = 0; row < index.rowEnds.size(); ++row) {
        if (index.rowEnds[row] - index.rowStart(row) != layout.cellsPerRow)
            return false;
    }
    // A row of units would have no digit.
    return !index.rowEnds.empty() && data.find('\\') == std::string_view::npos &&
           (!layout.startsWithDigits ||
            std::ranges::any_of(data.substr(0, index.cellEnds[index.rowEnds[0]]), isDigit));
}

}
