// How an ExtraRowFinder tells summaries other than sums from data: balances, counts and results of formulas.

#include "connections/formats/inference/extra_row_finder.h"

#include "connections/formats/inference/row_cells.h"

namespace rowflow {

/// With a name of its own, it may as well be a forecast.
bool ExtraRowFinder::isDerivedTotal(const TableRow& row, RowLabel label) const {
    return row.isDerived && !hasDate(row) &&
           (label != RowLabel::None || followsTotal_ || (hasGap(row) && holdsOnlyNumbers(row)));
}

/// As a profit is of income and costs.
bool ExtraRowFinder::isDifferenceOfTotals() const {
    const ColumnSums none(columns_.size());
    ColumnSums sums = none;
    sums.add(numbers_);
    sums.add(lastTotals_[1]);
    const SumMatch match = sums.compare(lastTotals_[0], none, Comparison::Exact);
    return match.matched > 0 && match.missed == 0;
}

/// For a row that is no total. A tax on a subtotal is neither that nor an item.
void ExtraRowFinder::doubtSummary(const TableRow& row) {
    const auto isTax = [&](std::string_view cell) {
        return namesTax(cell) && (hasGap(row) || cell.find('%') != std::string_view::npos);
    };
    if ((row.isDerived && !isEntry(row)) ||
        (followsTotal_ && !numbers_.empty() &&
         (std::ranges::any_of(row.cells, isTax) ||
          (!isEntry(row) && std::ranges::any_of(row.cells, namesResult) && isDifferenceOfTotals()))))
        doubt({row.number, shownRow(row.cells)}, "a summary of the rows above it");
}

/// Whether it counts the rows above it: under that label, or as the trailer of records that are all of one
/// other type, beside their sum or with no more.
bool ExtraRowFinder::isTally(const TableRow& row, RowLabel label) const {
    const bool isTrailer = groups_ == 1 && row.cells[0] != group_ && isTextCell(row.cells[0]);
    if (dataRows_ < 2 || (label != RowLabel::Count && !isTrailer))
        return false;
    const auto rows = static_cast<long double>(dataRows_);
    bool hasCount = false;
    bool isInText = false;
    std::vector<CellNumber> others;
    for (size_t column = 1; column < columns_.size(); ++column) {
        const std::optional<CellNumber> number = CellNumber::of(row.cells[column], column);
        if (!number)
            continue;
        // A trailer may count itself and the header.
        const long double surplus = plainValueOf(*number) - rows;
        if (surplus == 0 || (isTrailer && !hasCount && (surplus == 1 || surplus == 2))) {
            hasCount = true;
            isInText = isInText || (columns_[column].numbers == 0 && columns_[column].filled > 0);
        } else {
            others.push_back(*number);
        }
    }
    const SumMatch match = sums_.compare(others, marks_.front().sums, Comparison::Exact);
    return hasCount && match.missed == 0 &&
           (label == RowLabel::Count || (isInText && (match.matched > 0 || hasGap(row))) || match.digits > 2);
}

void ExtraRowFinder::noteBalance(const TableRow& row) {
    const auto isTime = [](std::string_view cell) { return kindOfCell(cell) == CellKind::Time; };
    const auto hasTimes = [](const ColumnProfile& column) { return column.times > 0; };
    if (!numbers_.empty() && (dataRows_ < 2 || std::ranges::any_of(columns_, hasTimes)) &&
        std::ranges::none_of(row.cells, isTime))
        balances_.push_back({row.number, shownRow(row.cells)});
}

/// Only among entries that have dates does the lack of one set it apart.
bool ExtraRowFinder::isBalance(const Shown& row) const {
    const auto datesEntries = [this](const ColumnProfile& column) {
        return column.times > column.texts && column.filled + balances_.size() >= dataRows_;
    };
    return std::ranges::binary_search(balances_, row.number, {}, &Shown::number) &&
           std::ranges::any_of(columns_, datesEntries);
}

void ExtraRowFinder::settleBalances() {
    std::vector<uint64_t> skipped = found_.numbers;
    std::ranges::sort(skipped);
    for (const Shown& row : balances_) {
        if (isBalance(row) && !std::ranges::binary_search(skipped, row.number))
            skip(row, balanceKind);
    }
}

}
