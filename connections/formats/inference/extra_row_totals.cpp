// How an ExtraRowFinder tells totals from data.

#include "connections/formats/inference/extra_row_finder.h"

#include "connections/formats/inference/row_cells.h"

#include <cmath>
#include <utility>

namespace rowflow {
namespace {

constexpr size_t mostMarks = 64;

}

/// Whether its first cell, which is no label, is neither its group's nor a sum.
bool ExtraRowFinder::hasOwnKey(const TableRow& row, const SumMatch& match) const {
    if (row.cells[0].empty() || row.cells[0] == group_)
        return false;
    if (numbers_.empty() || numbers_[0].column > 0)
        return kindOfCell(row.cells[0]) != CellKind::Empty;
    return match.missed > 0 || continuesCount(numbers_[0], true);
}

/// The id 3 after 1 and 2 is no sum, and a year that stays the same is none that fails.
std::vector<CellNumber> ExtraRowFinder::numbersToCompare(bool isLabelled, bool lacksKey) const {
    std::vector<CellNumber> numbers = numbers_;
    std::erase_if(numbers, [&](const CellNumber& number) { return continuesCount(number, !isLabelled); });
    const bool isPlaced = isLabelled || lacksKey;
    return numbers.empty() && isPlaced && !numbers_.empty() && numbers_[0].column > 0 ? numbers_ : numbers;
}

/// As a total does that was not brought up to date, and a company called Total seldom.
bool ExtraRowFinder::outweighsOthers() const {
    return std::ranges::any_of(numbersToCompare(true), [&](const CellNumber& number) {
        const ColumnProfile& profile = columns_[number.column];
        const SumMatch match = sums_.compare({&number, 1}, marks_.front().sums, Comparison::Exact);
        return profile.numbers > 1 && (match.isOutsized || std::abs(plainValueOf(number)) > profile.largest);
    });
}

bool ExtraRowFinder::addTotal(const TableRow& row, RowLabel label, size_t labelColumn) {
    const bool isLabelled = label == RowLabel::Total || label == RowLabel::Average || isWeak(label);
    const bool isDeclared = row.isDeclaredTotal || isDerivedTotal(row, label);
    const bool gap = hasGap(row);
    const bool isBare = !isLabelled && gap && holdsOnlyNumbers(row);
    if (!isLabelled && !isBare && !isDeclared)
        return false;

    // Headings within the table hold no numbers, but a row such as "Closing stock" does.
    ColumnSums sums = sums_;
    for (const Note& note : notes_)
        sums.add(note.numbers);
    const std::vector<CellNumber> numbers = numbersToCompare(isLabelled, isBare && row.cells[0].empty());
    const Comparison comparison = label == RowLabel::Average ? Comparison::Mean
                                  : isLabelled               ? Comparison::Rounded
                                                             : Comparison::Exact;
    SumMatch match;
    const auto matches = [&](const ColumnSums& earlier) {
        match = sums.compare(numbers, earlier, comparison);
        if (isBare || isWeak(label))
            return match.matched > 0 && match.missed == 0 && match.rows > 1;
        // A group may add up to nothing.
        if (match.matched == 0)
            return match.rows > 0 && match.missed == 0 && !numbers.empty() && !totals_.empty();
        return match.matched >= match.missed || match.digits > 2 || gap;
    };
    // A subtotal may follow groups that have none, such as those of one row.
    const bool endsGroup =
        isLabelled && !isWeak(label) && !group_.empty() &&
        (labelColumn == 0 ? row.cells[0].find(group_) != std::string_view::npos && row.cells[0] != group_
                          : row.cells[0].empty() || row.cells[0] == group_);
    size_t mark = marks_.size();
    while (mark > 0 && !matches(marks_[mark - 1].sums))
        --mark;
    const bool isMajor = mark > 0 && mark < marks_.size();
    if (mark == 0 && !isDeclared && !(endsGroup && matches(beforeGroup_)))
        return false;
    const std::string labelText(isLabelled ? row.cells[labelColumn] : "");
    if (!skipsDoubtful_ && !isDeclared && (isBare || (labelColumn > 0 && !isPlainlyTotal(labelText))) &&
        hasOwnKey(row, match)) {
        if (!labelsOfData_.contains(labelText))
            doubt({row.number, shownRow(row.cells)}, totalsKind, Doubt::Slight);
        return false;
    }
    // One small number may add up by chance, as for a company called Total.
    if (!skipsDoubtful_ && !isDeclared && !gap && totals_.empty() && match.missed > 0 && match.digits <= 1 &&
        labelsOfData_.empty()) {
        doubt({row.number, shownRow(row.cells)}, totalsKind, Doubt::Split);
        return false;
    }
    if (mark > 0)
        marks_.erase(marks_.begin() + static_cast<ptrdiff_t>(mark), marks_.end());
    takeNotesAsData();
    closeOpening();
    const bool mayBeData = !isDeclared && !(isLabelled && (gap || columns_[labelColumn].holdsOnlyValues() ||
                                                           isPlainlyTotal(row.cells[labelColumn])));
    totals_.push_back({{row.number, shownRow(row.cells)},
                       labelText,
                       match,
                       mayBeData,
                       std::ranges::count_if(row.cells, isEmptyCell) + numbers_.size() + 1 >= columns_.size(),
                       dataRows_,
                       hasDate(row)});
    addMark(isMajor);
    lastTotals_ = {std::move(lastTotals_[1]), numbers_};
    followsTotal_ = true;
    latest_ = {};
    return true;
}

void ExtraRowFinder::addMark(bool isMajor) {
    if (marks_.size() == mostMarks) {
        const auto minor = std::ranges::find(marks_, false, &Mark::isMajor);
        marks_.erase(minor == marks_.end() ? marks_.begin() + 1 : minor);
    }
    marks_.push_back({sums_, isMajor});
    breaks_.sumsAfter = sums_;
}

bool ExtraRowFinder::addBreak(const TableRow& row) {
    // Sums of numbers with both signs meet one of them sooner or later.
    constexpr size_t longestRun = 100;
    const size_t run = sums_.rows() - breaks_.sumsAfter.rows();
    if (run > longestRun || numbers_.empty())
        return false;
    // The year follows its last quarter.
    const std::vector<CellNumber> numbers = numbersToCompare(false);
    const SumMatch match = run == 0 ? breaks_.ownSums.compare(numbers, marks_.front().sums, Comparison::Exact)
                                    : sums_.compare(numbers, breaks_.sumsAfter, Comparison::Exact);
    if (match.rows < 2 || match.matched == 0 || match.missed > 0 || isEntry(row))
        return false;
    breaks_.rows.push_back({row.number, shownRow(row.cells)});
    breaks_.ownSums.add(numbers_);
    breaks_.digits += match.digits;
    breaks_.namesPeriod =
        breaks_.namesPeriod || (namesQuarterOrHalf(row.cells[0]) && !namesQuarterOrHalf(group_));
    return true;
}

/// A total above its group is how statistics list their categories, which users then filter by.
void ExtraRowFinder::closeOpening() {
    const std::optional<Opening> opening = std::exchange(opening_, std::nullopt);
    if (!opening)
        return;
    // A year that all its rows repeat is a key, and no sum that fails.
    std::vector<CellNumber> numbers = opening->numbers;
    std::erase_if(numbers, [&](const CellNumber& number) {
        return sums_.compare({&number, 1}, opening->sumsAfter, Comparison::Mean).missed == 0;
    });
    const SumMatch match = sums_.compare(numbers, opening->sumsAfter, Comparison::Rounded);
    const bool matches = match.rows > 1 && match.matched > match.missed;
    openingDigits_ = matches ? openingDigits_ + match.digits : 0;
    if ((match.rows > 0 && opening->isPlainlyTotal) || openingDigits_ > 1)
        doubt(opening->row, totalsKind, matches ? Doubt::Split : Doubt::Slight);
}

void ExtraRowFinder::settleTotals() {
    std::map<std::string, size_t> hits;
    for (const Total& total : totals_)
        ++hits[total.label];
    for (const Total& total : totals_) {
        const bool isLast = total.rowsAbove == dataRows_;
        const bool isUnlikely = total.match.digits > 2 && total.match.rows > 1;
        const auto misses = labelsOfData_.find(total.label);
        // Among many rows of a company called Total, one will match by chance.
        if (total.mayBeData && misses != labelsOfData_.end() && misses->second >= hits[total.label] &&
            !(isLast && isUnlikely))
            continue;
        const bool isPlaced =
            isLast &&
            (total.label.empty() ? total.match.digits > 1 || total.match.rows > 2
                                 : total.match.rows > (labelOf(total.label) == RowLabel::Average ? 3 : 1) ||
                                       total.match.digits > 2);
        // Rows of Net, Tax and Gross for each id are data to those who filter by them.
        const bool isCategory =
            isWeak(labelOf(total.label)) && !(isLast && (totals_.size() == 1 || !totals_.front().mayBeData));
        const bool isLoneEntry = total.hasDate && hits[total.label] == 1;
        if (!total.mayBeData || (!isLoneEntry && !isCategory &&
                                 (totals_.size() > 1 || isPlaced ||
                                  (isUnlikely && !total.label.empty() && total.hasNoOtherText))))
            skip(total.row, totalsKind);
        else
            doubt(total.row, totalsKind,
                  isLoneEntry || isCategory || total.match.rows < 2 ? Doubt::Slight : Doubt::Split);
    }
}

void ExtraRowFinder::settleFirst() {
    if (!firstOpening_)
        return;
    const Opening& first = *firstOpening_;
    const SumMatch match =
        sums_.compare(first.numbers, first.sumsAfter,
                      first.isLabelled && dataRows_ > 5 ? Comparison::Rounded : Comparison::Exact);
    const bool matches = match.rows > 1 && match.matched > 0;
    const bool isUnlikely = matches && match.digits > (match.missed == 0 ? 2 : 3);
    const bool aloneLacksKey = first.isBare && columns_[0].filled + 1 == dataRows_;
    if (matches && match.matched >= match.missed && (first.isLabelled || (aloneLacksKey && isUnlikely)))
        skip(first.row, totalsKind);
    else if (isUnlikely || (matches && aloneLacksKey) || (match.rows > 0 && first.isPlainlyTotal))
        doubt(first.row, totalsKind, matches ? Doubt::Split : Doubt::Slight);
}

void ExtraRowFinder::settleBreaks() {
    if (!breaks_.areBeyondChance())
        return;
    // The last row may have been skipped as the total of all.
    if (std::ranges::count(found_.numbers, breaks_.rows.back().number) > 0)
        breaks_.rows.pop_back();
    for (const Shown& row : breaks_.rows)
        doubt(row, totalsKind, breaks_.namesPeriod || breaks_.rows.size() > 1 ? Doubt::Split : Doubt::Slight);
}

/// The last row may be a total under a label in any words, or one that its rows do not add up to.
void ExtraRowFinder::settleLatest() {
    if (latest_.isTally)
        return skip(latest_.row, totalsKind);
    const SumMatch& match = latest_.match;
    if (latest_.row.text.empty() || (match.rows < 2 && !latest_.isSuspect))
        return;
    if (latest_.isLabelled) {
        if (latest_.isSuspect || latest_.outweighsOthers || match.digits > 2)
            doubt(latest_.row, totalsKind,
                  (latest_.isSuspect && match.isOutsized && match.rows > 0) || match.digits > 2
                      ? Doubt::Split
                      : Doubt::Slight);
        return;
    }
    // In 1, 1, 2, 4, 8 every row is the sum of those before it.
    if (match.matched == 0 || match.missed > 0 || latest_.followsMatch)
        return;
    const bool isBeyondChance =
        match.matched > 1 ? match.digits >= 6 && match.rows > 2 : match.digits >= 4 && match.rows >= 8;
    if (!latest_.hasCode && (isBeyondChance || (latest_.hasGap && match.digits > 2)))
        skip(latest_.row, totalsKind);
    else if (match.digits > 2)
        doubt(latest_.row, totalsKind, latest_.hasCode ? Doubt::Slight : Doubt::Split);
}

}
