// How a title above a table is told from its header.

#include "connections/formats/inference/table_header.h"

#include "connections/formats/inference/first_row.h"
#include "connections/formats/inference/table_words.h"

#include <algorithm>

namespace rowflow {
namespace {

bool holdsDate(std::string_view cell) {
    return kindOfCell(cell) == CellKind::Time ||
           kindOfCell(cell.substr(cell.rfind(' ') + 1)) == CellKind::Time;
}

/// A sentence that its commas have cut into cells, above a header that has no spaces after its own.
bool isProse(const LeadingRow& row, const LeadingRow& header) {
    return row.spacedCells > 0 && row.tightCells == 0 && header.spacedCells == 0;
}

/// Whether the row reads as a title, a comment or a detail of the export, above a table of `cells` columns.
bool readsAsTitle(const LeadingRow& row, const LeadingRow& header, size_t cells) {
    const std::string_view first = trimAscii(row.cells[0]);
    const bool isIdentifier = !first.empty() && std::ranges::all_of(first, [](char c) {
        return c == '_' || (c >= 'a' && c <= 'z');
    });
    if (row.filled() == 1)
        return (!isIdentifier || header.afterBlank) &&
               (row.cells.size() > 1 || header.afterBlank || header.spacedCells <= header.tightCells ||
                std::ranges::any_of(header.cells, isUsualColumnName));
    return isProse(row, header) || first.starts_with('#') || first.ends_with(':') ||
           ((row.filled() < cells || cells == 2) && std::ranges::any_of(row.cells, holdsDate));
}

/// Whether the row has a word above every column of numbers or dates, one of which the first row leaves
/// unnamed. The first row then names groups of columns.
bool namesWhatGroupsLeaveOut(LeadingRows rows) {
    const LeadingRows table = rows.subspan(1);
    bool fillsGap = false;
    for (size_t column = 0; column < table[0].cells.size(); ++column)
        fillsGap = fillsGap || (column > 0 && !isFilled(rows[0].cell(column)) &&
                                kindOfColumn(rowsBelow(table), column) > CellKind::Text);
    return fillsGap && table[0].filled() == table[0].cells.size() && looksLikeNames(table);
}

/// "Exported:" and a date are no header, even where they are as wide as the table.
bool isDetailOfExport(LeadingRows rows, size_t cells) {
    const LeadingRow& row = rows[0];
    const bool hasValue = row.filled() == 2 && (holdsDate(row.cell(1)) || readsAsValue(row.cell(1)));
    if (trimAscii(row.cells[0]).ends_with(':'))
        return hasValue || row.filled() < cells;
    return hasValue && rows.size() > 2 && standsOutAsHeader(rows.subspan(1)) &&
           looksLikeNames(rows.subspan(1));
}

/// Details of an export have words on their left, and few have numbers all the way down on their right.
bool isTableOfItsOwn(LeadingRows rows) {
    constexpr size_t leastRows = 5;
    const auto isEntry = [&](const LeadingRow& row) {
        return row.filled() > 1 && row.width() == rows[0].width() &&
               !trimAscii(row.cells[0]).ends_with(':') &&
               (readsAsValue(row.cells[0]) ||
                (rows.size() >= leastRows && std::ranges::any_of(row.cells, readsAsValue)));
    };
    return rows.size() > 1 && std::ranges::all_of(rows.subspan(1), isEntry);
}

/// Whether all rows above `at` are a title, given that the table could start there.
bool startsBelowTitle(LeadingRows rows, size_t at, size_t cells) {
    const LeadingRow& row = rows[at];
    const LeadingRows table = rows.subspan(at);
    const LeadingRows above = rows.first(at);
    const auto isPeriod = [](const std::string& cell) {
        return isYearOrMonth(cell) || kindOfCell(cell) == CellKind::Time;
    };
    const bool namesPeriods = table.size() > 1 && std::ranges::count_if(row.cells, isPeriod) > 1 &&
                              std::ranges::any_of(table[1].cells, readsAsValue) &&
                              judgeFirstRow(table) == FirstRow::Header;
    const bool typed = namesPeriods || standsOutAsHeader(table);
    const bool names = namesPeriods || looksLikeNames(table);
    if (isTableOfItsOwn(above))
        return false;
    const auto isTitle = [&](const LeadingRow& other) { return readsAsTitle(other, row, cells); };

    // A first row that fits the table is its header, unless it plainly is not and another row plainly is.
    const LeadingRow& first = rows[0];
    const bool lacksOnlyFirstName = !isFilled(first.cells[0]) && first.filled() + 1 == cells;
    if (first.cells.size() == cells && (first.filled() == cells || lacksOnlyFirstName)) {
        const bool isDetail = isProse(first, row) ||
                              (cells == 2 && lacksOnlyFirstName && countWords(first.cells[1]) > 2) ||
                              std::ranges::any_of(first.cells, holdsDate);
        const bool isComment = first.cells[0].starts_with('#') || first.cells[0].ends_with(':');
        const bool hasValue = std::ranges::any_of(first.cells, readsAsValue);
        return names && !readsAsValue(first.cells[0]) && std::ranges::all_of(above, isTitle) &&
               (typed ? row.afterBlank || isDetail ||
                            (isComment && (hasValue || at > 1 || countWords(first.cells[0]) > 3))
                      : row.afterBlank && isDetail);
    }

    if (std::ranges::all_of(above, isTitle)) {
        if (typed || row.afterBlank || std::ranges::any_of(row.cells, isUsualColumnName))
            return typed || row.afterBlank || names;
        // One word above rows of text may as well be a header that lacks some names.
        const bool isPhrase = at > 1 || first.filled() > 1 || !isFilled(first.cells[0]) ||
                              countWords(first.cells[0]) > 1 || (first.cells.size() == 1 && cells > 2);
        const FirstRow verdict = judgeFirstRow(table);
        const bool hasValues = std::ranges::any_of(row.cells, readsAsValue);
        return names ? isPhrase
                     : hasValues && table.size() > 1 &&
                           (verdict == FirstRow::Header || (isPhrase && first.cells.size() < cells));
    }
    // A logger's line about itself has numbers in it, and any length.
    if (at == 1 && typed && names && first.cells.size() > cells &&
        kindOfCell(first.cells[0]) == CellKind::Text &&
        std::ranges::any_of(
            first.cells, [](const std::string& cell) { return readsAsValue(cell) && !isYearOrMonth(cell); }))
        return true;
    const auto isNarrow = [&](const LeadingRow& other) {
        return isTitle(other) || other.filled() * 2 <= cells;
    };
    // Details of two or three cells are told from a header by the typed table that follows them.
    const auto isShorter = [&](const LeadingRow& other) {
        return isTitle(other) || other.filled() < row.filled();
    };
    return names && (((typed || row.afterBlank) && std::ranges::all_of(above, isNarrow)) ||
                     (typed && row.afterBlank && std::ranges::all_of(above, isShorter)));
}

}

size_t findTableTop(LeadingRows rows) {
    const size_t cells = commonestShape(rows, 2).cells;
    for (size_t at = 1; at < std::min(rows.size(), mostTitleRows); ++at) {
        const LeadingRow& row = rows[at];
        const bool lacksTrailing =
            row.cells.size() + 1 == cells && at + 1 < rows.size() && rows[at + 1].width() < cells;
        if ((row.cells.size() != cells && !lacksTrailing) || row.filled() < 2 || row.filled() * 2 <= cells)
            continue;
        if (isDetailOfExport(rows.subspan(at), cells))
            continue;
        if (rows[at - 1].filled() > 1 && countUnitRows(rows.subspan(at - 1)) > 0)
            return 0;
        if (startsBelowTitle(rows, at, cells) || (at == 1 && namesWhatGroupsLeaveOut(rows)))
            return at;
        if (row.filled() == cells && !readsAsTitle(row, row, cells))
            return 0;
    }
    return 0;
}

}
