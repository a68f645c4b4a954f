#include "connections/formats/inference/table_header.h"

#include "connections/formats/inference/cell_kind.h"
#include "connections/formats/inference/extra_rows.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QString>

#include <algorithm>
#include <array>
#include <map>

namespace rowflow {
namespace {

using Rows = std::span<const LeadingRow>;

/// Enough to tell what a column holds.
constexpr size_t rowsCompared = 30;

bool hasText(std::string_view cell) {
    return !trimAscii(cell).empty();
}

/// Without what may be a footer.
Rows rowsBelow(Rows table) {
    while (table.size() > 2 && table[0].filled() > 1 && table.back().filled() == 1 &&
           table.back().width() == 1 && !readsAsValue(table.back().cells[0]))
        table = table.first(table.size() - 1);
    return table.subspan(1, std::min(table.size() - 1, rowsCompared));
}

/// The kind of most of the column's cells that are not empty.
CellKind kindOfColumn(Rows rows, size_t column) {
    std::array<size_t, 5> counts{};
    for (const LeadingRow& row : rows)
        ++counts[static_cast<size_t>(kindOfCell(row.cell(column)))];
    const size_t filled = rows.size() - counts[0];
    for (const CellKind kind : {CellKind::Number, CellKind::Time, CellKind::Bool}) {
        if (counts[static_cast<size_t>(kind)] * 2 > filled)
            return kind;
    }
    return filled == 0 ? CellKind::Empty : CellKind::Text;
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

bool isAddress(std::string_view cell) {
    const size_t at = cell.find('@');
    return cell.find("://") != cell.npos || (at > 0 && at != cell.npos && cell.find('.', at) != cell.npos);
}

/// Whether the first row has only words that are unlike the cells below them.
bool looksLikeNames(Rows rows) {
    for (size_t column = rows[0].cells[0].empty() ? 1 : 0; column < rows[0].width(); ++column) {
        const std::string& name = rows[0].cells[column];
        const auto resembles = [&](const LeadingRow& row) {
            return row.cells != rows[0].cells &&
                   (row.cell(column) == name ||
                    (std::ranges::any_of(name, isDigit) && shapeOf(row.cell(column)) == shapeOf(name)));
        };
        if (kindOfCell(name) != CellKind::Text || isAddress(name) ||
            std::ranges::any_of(rows.subspan(1), resembles))
            return false;
    }
    return true;
}

bool holdsDate(std::string_view cell) {
    return kindOfCell(cell) == CellKind::Time ||
           kindOfCell(cell.substr(cell.rfind(' ') + 1)) == CellKind::Time;
}

std::optional<int64_t> wholeNumberIn(std::string_view cell) {
    cell = trimAscii(cell);
    const std::optional<Decimal> number =
        std::ranges::all_of(cell, isDigit) ? numberInCell(cell, '.') : std::nullopt;
    return number ? exactInt(*number) : std::nullopt;
}

/// 2026, or a month as 202603.
bool isYearOrMonth(std::string_view cell) {
    const int64_t number = wholeNumberIn(cell).value_or(0);
    const auto isYear = [](int64_t year) { return year >= 1900 && year <= 2100; };
    return isYear(number) || (isYear(number / 100) && number % 100 >= 1 && number % 100 <= 12);
}

/// Whether the row's cells in these columns rise or fall by one whole step.
bool goesInSteps(const LeadingRow& row, std::span<const size_t> columns) {
    std::vector<int64_t> numbers;
    for (const size_t column : columns) {
        const std::optional<int64_t> number = wholeNumberIn(row.cell(column));
        if (!number)
            return false;
        numbers.push_back(*number);
    }
    for (size_t at = 1; at < numbers.size(); ++at) {
        if (numbers[at] == numbers[0] || numbers[at] - numbers[at - 1] != numbers[1] - numbers[0])
            return false;
    }
    return true;
}

enum class FirstRow : uint8_t {
    Header,
    /// It is taken as one, though it resembles the rows below it.
    DoubtfulHeader,
    Data,
    /// The evidence is split, so only the setting can say.
    Undecided,
};

/// How the cells of a first row compare with the columns below them.
struct Likeness {
    /// Words over numbers or dates, and dates over numbers.
    size_t unlike = 0;
    /// Dates over dates, fractions over numbers, and the like, which no one takes for names.
    size_t alike = 0;
    /// The columns that have a whole number over numbers.
    std::vector<size_t> wholes;
    /// Text that recurs below, or has the shape of the codes there.
    size_t familiar = 0;
    /// Empty cells over numbers or dates, and words for NULL there.
    size_t blanks = 0;
    size_t nullWords = 0;
    bool hasUsualName = false;
};

Likeness compareFirstRow(Rows table) {
    const LeadingRow& first = table[0];
    const Rows below = rowsBelow(table);
    const auto isMarked = [](const LeadingRow& row, size_t column) {
        return column < row.isMarkedAsText.size() && row.isMarkedAsText[column];
    };
    Likeness likeness;
    for (size_t column = 0; column < first.cells.size(); ++column) {
        const std::string_view cell = first.cells[column];
        const auto countBelow = [&](const auto& test) -> size_t {
            return std::ranges::count_if(below,
                                         [&](const LeadingRow& row) { return test(row.cell(column)); });
        };
        const CellKind own = kindOfCell(cell);
        const CellKind usual = kindOfColumn(below, column);
        // The column that numbers the rows often has no name.
        if (own == CellKind::Empty && usual > CellKind::Text && (column > 0 || hasText(cell)))
            ++(hasText(cell) ? likeness.nullWords : likeness.blanks);
        if (own == CellKind::Empty || usual == CellKind::Empty)
            continue;
        if (usual != CellKind::Text) {
            const bool isMarkedAlone =
                isMarked(first, column) &&
                std::ranges::none_of(below, [&](const LeadingRow& row) { return isMarked(row, column); });
            if (own != usual || isMarkedAlone)
                ++likeness.unlike;
            else if (wholeNumberIn(cell))
                likeness.wholes.push_back(column);
            else
                ++likeness.alike;
        } else if (isAddress(cell) && countBelow(isAddress) * 2 > below.size()) {
            ++likeness.alike;
        } else if (own != CellKind::Text && countBelow(readsAsValue) == 0) {
            ++likeness.unlike;
        } else {
            const auto isSameCode = [&](std::string_view other) { return shapeOf(other) == shapeOf(cell); };
            const bool recurs = countBelow([&](std::string_view other) { return other == cell; }) > 1;
            const bool isCode =
                std::ranges::count_if(cell, isDigit) > 2 && countBelow(isSameCode) == below.size();
            likeness.familiar += recurs || isCode ? 1 : 0;
            likeness.hasUsualName = likeness.hasUsualName || (!recurs && isUsualColumnName(cell));
        }
    }
    return likeness;
}

/// For a first row that has only whole numbers over the columns of numbers.
FirstRow judgeWholeNumbers(Rows table, const Likeness& likeness) {
    const LeadingRow& first = table[0];
    const Rows below = rowsBelow(table);
    const std::vector<size_t>& columns = likeness.wholes;
    const auto isMostly = [&](const auto& test) {
        return static_cast<size_t>(std::ranges::count_if(below, test)) * 2 > below.size();
    };
    const auto hasYears = [&](const LeadingRow& row) {
        return std::ranges::all_of(columns, [&](size_t column) { return isYearOrMonth(row.cell(column)); });
    };
    const bool lacksFirstName =
        !hasText(first.cells[0]) &&
        std::ranges::all_of(below, [](const LeadingRow& row) { return hasText(row.cells[0]); });
    const bool steps = goesInSteps(first, columns);
    const bool stepsAlone =
        steps && !isMostly([&](const LeadingRow& row) { return goesInSteps(row, columns); });
    const bool yearsAlone = hasYears(first) && !isMostly(hasYears);
    if (likeness.hasUsualName || (lacksFirstName && (steps || yearsAlone)))
        return FirstRow::Header;
    if (yearsAlone || (hasYears(first) && stepsAlone)) {
        const auto isRepeated = [&](size_t column) {
            return column != columns[0] && first.cells[column] == first.cells[columns[0]];
        };
        const auto startsSmall = [](std::string_view cell) {
            return !cell.empty() && cell[0] >= 'a' && cell[0] <= 'z';
        };
        const bool isSmallAlone =
            startsSmall(first.cells[0]) &&
            std::ranges::none_of(below, [&](const LeadingRow& row) { return startsSmall(row.cells[0]); });
        // One number such as 2000 may as well be the rent.
        return (columns.size() > 1 && std::ranges::none_of(columns, isRepeated)) || isSmallAlone
                   ? FirstRow::Header
                   : FirstRow::Undecided;
    }
    if (stepsAlone && columns.size() > 2)
        return wholeNumberIn(first.cells[columns[0]]) <= (columns.size() > 4 ? 1 : 0) ? FirstRow::Header
                                                                                      : FirstRow::Undecided;
    return FirstRow::Data;
}

FirstRow judgeFirstRow(Rows table) {
    const std::vector<std::string>& cells = table[0].cells;
    if (table.size() == 1) {
        const auto isAmount = [](const std::string& cell) {
            return kindOfCell(cell) == CellKind::Number && !isYearOrMonth(cell);
        };
        return std::ranges::any_of(cells, isAmount) && std::ranges::none_of(cells, isUsualColumnName)
                   ? FirstRow::Data
                   : FirstRow::Header;
    }
    const Likeness likeness = compareFirstRow(table);
    if (likeness.unlike > 0) {
        // A word among the first row's dates and amounts may be a stray, such as "pending".
        const size_t notYears = std::ranges::count_if(
            likeness.wholes, [&](size_t column) { return !isYearOrMonth(cells[column]); });
        const bool isSplit = likeness.alike >= likeness.unlike || (likeness.alike > 0 && notYears > 0) ||
                             (notYears > likeness.unlike && !goesInSteps(table[0], likeness.wholes));
        return isSplit && std::ranges::none_of(cells, isUsualColumnName) ? FirstRow::Undecided
                                                                         : FirstRow::Header;
    }
    if (likeness.alike > 0)
        return likeness.hasUsualName && isUsualColumnName(cells[0]) ? FirstRow::Undecided : FirstRow::Data;
    if (!likeness.wholes.empty())
        return judgeWholeNumbers(table, likeness);
    if (likeness.blanks + likeness.nullWords > 0 && !likeness.hasUsualName)
        return likeness.nullWords > 1 ? FirstRow::Data : FirstRow::DoubtfulHeader;
    return likeness.familiar > 0 && !likeness.hasUsualName && table.size() > 3 ? FirstRow::DoubtfulHeader
                                                                               : FirstRow::Header;
}

/// How many rows of units follow the header, with which `table` starts.
size_t countUnitRows(Rows table) {
    constexpr size_t mostUnitRows = 2;
    constexpr size_t longestUnknownUnit = 12;
    size_t count = 0;
    for (; count < mostUnitRows && count + 2 < table.size(); ++count) {
        const LeadingRow& row = table[count + 1];
        if (table[0].cells.size() > 1 && std::ranges::all_of(row.cells, isRule))
            continue;
        if (row.cells.size() > table[0].cells.size() || std::ranges::any_of(row.cells, readsAsValue) ||
            (hasText(row.cells[0]) && std::ranges::none_of(row.cells, readsAsUnit)))
            break;
        // A second row of units may stand between this one and the data.
        const size_t firstData =
            count + 3 < table.size() && std::ranges::none_of(table[count + 2].cells, readsAsValue)
                ? count + 2
                : count + 1;
        size_t known = 0;
        size_t unknown = 0;
        for (size_t column = 0; column < row.cells.size(); ++column) {
            const std::string_view cell = trimAscii(row.cells[column]);
            if (kindOfCell(cell) == CellKind::Empty)
                continue;
            if (kindOfColumn(rowsBelow(table.subspan(firstData)), column) <= CellKind::Text) {
                // Among text, "m" or "A" is a value.
                if (!cell.starts_with('[') && !cell.starts_with('(') && !lowerAscii(cell).starts_with("unit"))
                    return count;
            } else if (readsAsUnit(cell) && (countWords(cell) <= 2 || !isAsciiLetter(cell[0]))) {
                ++known;
            } else {
                unknown += cell.size() <= longestUnknownUnit ? 1 : row.cells.size();
            }
        }
        // Words over several columns of numbers, in a row without a key, are units in any language.
        const bool lacksKey =
            !hasText(row.cells[0]) && unknown > 1 && unknown < row.cells.size() &&
            std::ranges::all_of(rowsBelow(table.subspan(firstData)),
                                [](const LeadingRow& other) { return hasText(other.cells[0]); });
        if ((known == 0 || unknown > known) && !lacksKey)
            break;
    }
    return count;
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
bool namesWhatGroupsLeaveOut(Rows rows) {
    const Rows table = rows.subspan(1);
    bool fillsGap = false;
    for (size_t column = 0; column < table[0].cells.size(); ++column)
        fillsGap = fillsGap || (column > 0 && !hasText(rows[0].cell(column)) &&
                                kindOfColumn(rowsBelow(table), column) > CellKind::Text);
    return fillsGap && table[0].filled() == table[0].cells.size() && looksLikeNames(table);
}

/// "Exported:" and a date are no header, even where they are as wide as the table.
bool isDetailOfExport(Rows rows, size_t cells) {
    const LeadingRow& row = rows[0];
    const bool hasValue = row.filled() == 2 && (holdsDate(row.cell(1)) || readsAsValue(row.cell(1)));
    if (trimAscii(row.cells[0]).ends_with(':'))
        return hasValue || row.filled() < cells;
    return hasValue && rows.size() > 2 && standsOutAsHeader(rows.subspan(1)) &&
           looksLikeNames(rows.subspan(1));
}

/// Details of an export have words on their left, and few have numbers all the way down on their right.
bool isTableOfItsOwn(Rows rows) {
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
bool startsBelowTitle(Rows rows, size_t at, size_t cells) {
    const LeadingRow& row = rows[at];
    const Rows table = rows.subspan(at);
    const Rows above = rows.first(at);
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
    const bool lacksOnlyFirstName = !hasText(first.cells[0]) && first.filled() + 1 == cells;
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
        const bool isPhrase = at > 1 || first.filled() > 1 || !hasText(first.cells[0]) ||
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

size_t LeadingRow::filled() const {
    return std::ranges::count_if(cells, hasText);
}

size_t LeadingRow::width() const {
    return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), hasText);
}

TableShape commonestShape(Rows rows, size_t leastCells) {
    std::map<size_t, size_t> counts;
    TableShape best;
    for (const LeadingRow& row : rows) {
        if (row.cells.size() >= leastCells)
            best = std::max(best, {++counts[row.cells.size()], row.cells.size()});
    }
    return best;
}

Setting optionalHeaderSetting() {
    return {.key = "header",
            .kind = SettingKind::Bool,
            .label = "Has a header",
            .help = "By default the first row is one, unless it has the dates and numbers of the other rows. "
                    "Without one, the columns are `column1`, `column2` and so on."};
}

bool standsOutAsHeader(Rows rows) {
    for (size_t column = 0; column < rows[0].cells.size(); ++column) {
        if (kindOfCell(rows[0].cells[column]) == CellKind::Text &&
            kindOfColumn(rowsBelow(rows), column) > CellKind::Text)
            return true;
    }
    return false;
}

size_t findTableTop(Rows rows) {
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

TableStart settleTableStart(Rows rows, size_t top, const Json& settings, const PlaceWords& words,
                            const std::function<uint64_t(size_t)>& numberOf) {
    const Rows table = rows.subspan(top);
    const Json& header = settings["header"];
    const FirstRow verdict = header.isNull()   ? judgeFirstRow(table)
                             : header.isTrue() ? FirstRow::Header
                                               : FirstRow::Data;
    const auto placeOf = [&](size_t row) { return fmt::format("{} {}", words.row, numberOf(row)); };
    const auto textOf = [&](size_t row) {
        return rowInQuotes(std::span(rows[row].cells).first(rows[row].width()));
    };
    if (verdict == FirstRow::Undecided)
        throw RunError(
            "{}, {}: {} may be the header or the first row of data. Set \"header\" to true or false.",
            words.file, placeOf(top), textOf(top));

    TableStart start{verdict != FirstRow::Data};
    StartNotes& notes = start.notes;
    notes.decisions.push_back(start.hasHeader ? "the header is " + placeOf(top)
                                              : "no header; data from " + placeOf(top));
    if (verdict == FirstRow::DoubtfulHeader)
        notes.doubt = fmt::format("{}: {} is taken as the header, but resembles the rows below it. Set "
                                  "\"header\" to true or false.",
                                  placeOf(top), textOf(top));
    if (!start.hasHeader && header.isNull())
        notes.omissions.emplace_back("header",
                                     fmt::format("takes {} as data and names the columns column1, column2 "
                                                 "and so on, unless \"header\" is true",
                                                 placeOf(top)));
    if (top > 0)
        notes.omissions.emplace_back(
            "title",
            fmt::format("takes {} as the {} and skips {} above it, unless \"{}\" is set", placeOf(top),
                        start.hasHeader ? "header" : "first row", textOf(0), words.topSetting));
    start.unitRows = start.hasHeader && !keepsExtraRows(settings) ? countUnitRows(table) : 0;
    if (start.unitRows > 0) {
        notes.decisions.push_back(fmt::format("skips {}, {},{} as units", placeOf(top + 1), textOf(top + 1),
                                              start.unitRows > 1 ? " and the next" : ""));
        notes.omissions.emplace_back("units", notes.decisions.back() + ", unless \"skip\" is false");
    }
    return start;
}

std::string rowInQuotes(std::span<const std::string> cells) {
    return inQuotes(QString::fromStdString(fmt::to_string(fmt::join(cells, ", "))).toStdString());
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
