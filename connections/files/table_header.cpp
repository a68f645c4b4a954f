#include "connections/files/table_header.h"

#include "connections/files/column_evidence.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QStringList>
#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace rowflow {
namespace {

bool hasText(const std::string& cell) {
    return !trimAscii(cell).empty();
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
bool looksLikeNames(std::span<const LeadingRow> rows) {
    for (size_t column = rows[0].cells[0].empty() ? 1 : 0; column < rows[0].width(); ++column) {
        const std::string& name = rows[0].cells[column];
        const auto resembles = [&](const LeadingRow& row) {
            return column < row.cells.size() &&
                   (row.cells[column] == name ||
                    (std::ranges::any_of(name, isDigit) && shapeOf(row.cells[column]) == shapeOf(name)));
        };
        if (isUsualNullWord(name) || readsAsValue(name) || name.find('@') != std::string::npos ||
            name.find("://") != std::string::npos || std::ranges::any_of(rows.subspan(1), resembles))
            return false;
    }
    return true;
}

/// Whether the row reads as a title, a comment or a detail of the export, above a table of `cells` columns.
bool readsAsTitle(const LeadingRow& row, const LeadingRow& header, size_t cells) {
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

}

size_t LeadingRow::filled() const {
    return std::ranges::count_if(cells, hasText);
}

size_t LeadingRow::width() const {
    return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), hasText);
}

TableShape commonestShape(std::span<const LeadingRow> rows, size_t leastCells) {
    std::map<size_t, size_t> counts;
    TableShape best;
    for (const LeadingRow& row : rows) {
        if (row.cells.size() >= leastCells)
            best = std::max(best, {++counts[row.cells.size()], row.cells.size()});
    }
    return best;
}

bool readsAsValue(std::string_view cell) {
    Decimal number{};
    return parseDecimal(cell, {'.', true}, number) || parseDecimal(cell, {',', true}, number) ||
           parseTime(cell, {}) || isAmbiguousDate(cell) || isBoolWord(trimAscii(cell));
}

bool standsOutAsHeader(std::span<const LeadingRow> rows) {
    for (size_t column = 0; column < rows[0].cells.size(); ++column) {
        const size_t values = std::ranges::count_if(rows.subspan(1), [&](const LeadingRow& row) {
            return column < row.cells.size() && readsAsValue(row.cells[column]);
        });
        if (values * 2 > rows.size() - 1 && !isUsualNullWord(rows[0].cells[column]) &&
            !readsAsValue(rows[0].cells[column]))
            return true;
    }
    return false;
}

size_t findHeader(std::span<const LeadingRow> rows) {
    const size_t cells = commonestShape(rows, 2).cells;
    for (size_t at = 1; at < std::min(rows.size(), mostTitleRows); ++at) {
        const LeadingRow& row = rows[at];
        const auto table = rows.subspan(at);
        const auto above = rows.first(at);
        const bool lacksTrailing =
            row.cells.size() + 1 == cells && table.size() > 1 && table[1].width() < cells;
        if ((row.cells.size() != cells && !lacksTrailing) || row.filled() < 2 || row.filled() * 2 <= cells)
            continue;
        // "Exported:" and a date are no header, even where they are half as wide as the table.
        if (row.filled() < cells && trimAscii(row.cells[0]).ends_with(':'))
            continue;
        const bool typed = standsOutAsHeader(table);
        const bool names = looksLikeNames(table);
        const auto isTitle = [&](const LeadingRow& other) { return readsAsTitle(other, row, cells); };
        const auto isNarrow = [&](const LeadingRow& other) {
            return isTitle(other) || other.filled() * 2 <= cells;
        };
        if (std::ranges::all_of(above, isTitle)
                ? names || typed || row.afterBlank
                : names && (typed || row.afterBlank) && std::ranges::all_of(above, isNarrow))
            return at;
        // Details of two or three cells are told from a header by the typed table that follows them.
        const auto isShorter = [&](const LeadingRow& other) {
            return isTitle(other) || other.filled() < row.filled();
        };
        if (names && typed && row.afterBlank && std::ranges::all_of(above, isShorter))
            return at;
        if (row.filled() == cells && !isTitle(row))
            return 0;
    }
    return 0;
}

std::optional<std::string> remarkOnLastRow(std::string_view cell) {
    static const QStringList words{"total",  "totals",         "grand total", "sum",   "summe",
                                   "gesamt", "gesamtergebnis", "totale",      "totaal"};
    if (!words.contains(QString::fromUtf8(cell).remove(':').trimmed(), Qt::CaseInsensitive))
        return std::nullopt;
    return fmt::format("reads the last row, {}, as data; if it holds totals, filter it out", inQuotes(cell));
}

std::vector<std::string> columnNames(std::vector<std::string> header) {
    for (size_t i = 0; i < header.size(); ++i) {
        header[i] = QString::fromStdString(header[i]).trimmed().toStdString();
        if (header[i].empty())
            header[i] = fmt::format("column{}", i + 1);
    }
    makeNamesUnique(header);
    return header;
}

}
