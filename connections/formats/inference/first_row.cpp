#include "connections/formats/inference/first_row.h"

#include "connections/formats/inference/table_words.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Letters as a and digits as 9, each run once: A-12 becomes a-9.
std::string shapeOfCell(std::string_view cell) {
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

std::optional<int64_t> wholeNumberIn(std::string_view cell) {
    cell = trimAscii(cell);
    const std::optional<Decimal> number =
        std::ranges::all_of(cell, isDigit) ? numberInCell(cell, '.') : std::nullopt;
    return number ? exactInt(*number) : std::nullopt;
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

/// How the cells of a first row compare with the columns below them.
struct RowLikeness {
    /// Words over numbers or dates, and dates over numbers.
    size_t unlike = 0;
    /// Dates over dates, fractions over numbers, and the like, which no one takes for names.
    size_t alike = 0;
    /// The columns that have a whole number over numbers.
    std::vector<size_t> wholes;
    /// Text that recurs below, or has the shape of the codes there.
    size_t familiar = 0;
    size_t codes = 0;
    /// Empty cells over numbers or dates, and words for NULL there.
    size_t blanks = 0;
    size_t nullWords = 0;
    bool hasUsualName = false;
};

RowLikeness compareFirstRow(LeadingRows table) {
    const LeadingRow& first = table[0];
    const LeadingRows below = rowsBelow(table);
    const auto isMarked = [](const LeadingRow& row, size_t column) {
        return column < row.isMarkedAsText.size() && row.isMarkedAsText[column];
    };
    RowLikeness likeness;
    for (size_t column = 0; column < first.cells.size(); ++column) {
        const std::string_view cell = first.cells[column];
        const auto countBelow = [&](const auto& test) -> size_t {
            return std::ranges::count_if(below,
                                         [&](const LeadingRow& row) { return test(row.cell(column)); });
        };
        const CellKind own = kindOfCell(cell);
        const CellKind usual = kindOfColumn(below, column);
        // The column that numbers the rows often has no name.
        if (own == CellKind::Empty && usual > CellKind::Text && (column > 0 || isFilled(cell)))
            ++(isFilled(cell) ? likeness.nullWords : likeness.blanks);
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
            const auto isSameCode = [&](std::string_view other) {
                return shapeOfCell(other) == shapeOfCell(cell);
            };
            // A row that is the first one over again may be the header of a second page.
            const bool recurs =
                std::ranges::count_if(below, [&](const LeadingRow& row) {
                    return row.cell(column) == cell && (first.cells.size() == 1 || row.cells != first.cells);
                }) > 1;
            const bool isCode =
                std::ranges::count_if(cell, isDigit) > 2 && countBelow(isSameCode) == below.size();
            likeness.familiar += recurs ? 1 : 0;
            likeness.codes += isCode ? 1 : 0;
            likeness.hasUsualName = likeness.hasUsualName || (!recurs && isUsualColumnName(cell));
        }
    }
    return likeness;
}

/// For a first row that has only whole numbers over the columns of numbers.
FirstRow judgeWholeNumbers(LeadingRows table, const RowLikeness& likeness) {
    const LeadingRow& first = table[0];
    const LeadingRows below = rowsBelow(table);
    const std::vector<size_t>& columns = likeness.wholes;
    const auto isMostly = [&](const auto& test) {
        return static_cast<size_t>(std::ranges::count_if(below, test)) * 2 > below.size();
    };
    const auto hasYears = [&](const LeadingRow& row) {
        return std::ranges::all_of(columns, [&](size_t column) { return isYearOrMonth(row.cell(column)); });
    };
    const bool lacksFirstName =
        !isFilled(first.cells[0]) &&
        std::ranges::all_of(below, [](const LeadingRow& row) { return isFilled(row.cells[0]); });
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

}

bool isYearOrMonth(std::string_view cell) {
    const int64_t number = wholeNumberIn(cell).value_or(0);
    const auto isYear = [](int64_t year) { return year >= 1900 && year <= 2100; };
    return isYear(number) || (isYear(number / 100) && number % 100 >= 1 && number % 100 <= 12);
}

bool looksLikeNames(LeadingRows rows) {
    for (size_t column = rows[0].cells[0].empty() ? 1 : 0; column < rows[0].width(); ++column) {
        const std::string& name = rows[0].cells[column];
        const auto resembles = [&](const LeadingRow& row) {
            return row.cells != rows[0].cells &&
                   (row.cell(column) == name || (std::ranges::any_of(name, isDigit) &&
                                                 shapeOfCell(row.cell(column)) == shapeOfCell(name)));
        };
        if (kindOfCell(name) != CellKind::Text || isAddress(name) ||
            std::ranges::any_of(rows.subspan(1), resembles))
            return false;
    }
    return true;
}

FirstRow judgeFirstRow(LeadingRows table) {
    const std::vector<std::string>& cells = table[0].cells;
    if (table.size() == 1) {
        const auto isAmount = [](const std::string& cell) {
            return kindOfCell(cell) == CellKind::Number && !isYearOrMonth(cell);
        };
        return std::ranges::any_of(cells, isAmount) && std::ranges::none_of(cells, isUsualColumnName)
                   ? FirstRow::Data
                   : FirstRow::Header;
    }
    const RowLikeness likeness = compareFirstRow(table);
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
        return likeness.nullWords > 1 ? FirstRow::Data : FirstRow::Undecided;
    const bool resemblesData = likeness.codes > 0 || (likeness.familiar > 0 && table.size() > 3);
    return resemblesData && !likeness.hasUsualName ? FirstRow::Undecided : FirstRow::Header;
}

FirstRow judgeSecondRow(LeadingRows table) {
    if (table.size() < 3)
        return FirstRow::Data;
    const LeadingRow& row = table[1];
    const RowLikeness likeness = compareFirstRow(table.subspan(1));
    const std::vector<size_t>& columns = likeness.wholes;
    const auto hasYears = [&](const LeadingRow& other) {
        return std::ranges::all_of(columns, [&](size_t column) { return isYearOrMonth(other.cell(column)); });
    };
    if (columns.size() < 2 || likeness.alike > 0 || !hasYears(row) || !goesInSteps(row, columns) ||
        std::abs(wholeNumberIn(row.cell(columns[0])).value_or(0) -
                 wholeNumberIn(row.cell(columns[1])).value_or(0)) > 1 ||
        std::ranges::any_of(table.subspan(2), hasYears))
        return FirstRow::Data;
    const std::string_view secondName = table[0].cell(columns[1]);
    const bool needsIt = !isFilled(secondName) || secondName == table[0].cell(columns[0]);
    return needsIt || likeness.hasUsualName || !isFilled(row.cells[0]) ? FirstRow::Header
                                                                       : FirstRow::Undecided;
}

size_t countUnitRows(LeadingRows table) {
    constexpr size_t mostUnitRows = 2;
    constexpr size_t longestUnknownUnit = 12;
    size_t count = 0;
    for (; count < mostUnitRows && count + 2 < table.size(); ++count) {
        const LeadingRow& row = table[count + 1];
        if (table[0].cells.size() > 1 && std::ranges::all_of(row.cells, isRule))
            continue;
        if (row.cells.size() > table[0].cells.size() || std::ranges::any_of(row.cells, readsAsValue) ||
            (isFilled(row.cells[0]) && std::ranges::none_of(row.cells, readsAsUnit)))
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
            !isFilled(row.cells[0]) && unknown > 1 && unknown < row.cells.size() &&
            std::ranges::all_of(rowsBelow(table.subspan(firstData)),
                                [](const LeadingRow& other) { return isFilled(other.cells[0]); });
        if ((known == 0 || unknown > known) && !lacksKey)
            break;
    }
    return count;
}

}
