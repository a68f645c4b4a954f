#include "connections/formats/inference/unusual_rows.h"

#include "connections/formats/inference/row_cells.h"

#include <algorithm>
#include <cmath>

namespace rowflow {

bool endsUnusually(size_t rows, size_t columns, const RowFromEnd& rowAt) {
    if (rows == 0)
        return false;
    const RowCells last = rowAt(0);
    const std::pair<RowLabel, size_t> label = labelIn(last);
    if (last.size() != columns || (label.first != RowLabel::None && !isWeak(label.first)))
        return true;
    const size_t first = std::ranges::find_if_not(last, isEmptyCell) - last.begin();
    if (first == columns)
        return false;
    const auto holdsForOthers = [&](size_t column, const auto& test) {
        for (size_t back = 1; back < rows; ++back) {
            if (const RowCells row = rowAt(back); row.size() == columns && !test(row[column]))
                return false;
        }
        return rows > 1;
    };
    if (isWeak(label.first) &&
        holdsForOthers(label.second, [&](std::string_view cell) { return cell != last[label.second]; }))
        return true;
    const size_t filled = columns - std::ranges::count_if(last, isEmptyCell);
    if (isTextCell(last[first]) &&
        ((filled == 1 && columns > 1) ||
         ((filled < columns || columns == 2) && noteSignsOf(last[first]) != NoteSigns::None) ||
         holdsForOthers(first, [](std::string_view cell) { return !isTextCell(cell); })))
        return true;
    if (first > 0 && std::ranges::none_of(last, isTextCell) &&
        holdsForOthers(0, [](std::string_view cell) { return !cell.empty(); }))
        return true;

    // A total outweighs the rows just above it together, in every column.
    bool hasNumber = false;
    for (size_t column = 0; column < columns; ++column) {
        const std::optional<CellNumber> total = CellNumber::of(last[column], column);
        long double sum = 0;
        const auto staysBelow = [&](std::string_view cell) {
            const std::optional<CellNumber> number = CellNumber::of(cell, column);
            sum += number ? plainValueOf(*number) : 0;
            return std::abs(sum) <= std::abs(plainValueOf(*total)) * 1.001L;
        };
        if (total && !holdsForOthers(column, staysBelow))
            return false;
        hasNumber = hasNumber || (total && plainValueOf(*total) != 0);
    }
    return hasNumber;
}

bool startsUnusually(size_t rows, size_t columns, const RowFromEnd& rowAt) {
    if (endsUnusually(rows, columns, rowAt))
        return true;
    const ColumnSums none(columns);
    ColumnSums sums = none;
    std::vector<CellNumber> numbers;
    // Every file of a pattern comes here, and it takes long to find that a text is no amount.
    constexpr size_t enoughTexts = 3;
    std::vector<size_t> textsInARow(columns);
    for (size_t row = 0; row < rows; ++row) {
        const RowCells cells = rowAt(row);
        numbers.clear();
        for (size_t column = 0; cells.size() == columns && column < columns; ++column) {
            if (textsInARow[column] == enoughTexts || cells[column].empty())
                continue;
            const std::optional<CellNumber> number = CellNumber::of(cells[column], column);
            textsInARow[column] = number ? 0 : textsInARow[column] + 1;
            if (number)
                numbers.push_back(*number);
        }
        const SumMatch match = sums.compare(numbers, none, ColumnSums::Comparison::Exact);
        if (match.rows > 1 && match.matched >= match.missed && match.digits > match.matched)
            return true;
        sums.add(numbers);
    }
    return false;
}

}
