#include "connections/formats/inference/extra_row_finder.h"

#include "connections/formats/inference/row_cells.h"
#include "runtime/text/ascii.h"

#include <cmath>
#include <utility>

namespace rowflow {
namespace {

/// How many rows show what the columns hold.
constexpr size_t rowsProfiled = 50;
constexpr size_t mostFooterRows = 50;
constexpr size_t mostLabels = 1000;

bool isRuledLine(RowCells cells) {
    return std::ranges::all_of(cells, [](std::string_view cell) { return cell.empty() || isRule(cell); });
}

}

ExtraRowFinder::ExtraRowFinder(std::vector<std::string> names, size_t columns, std::string rowWord,
                               const Json& skip)
    : names_(std::move(names)), rowWord_(std::move(rowWord)), skipsDoubtful_(skip.isTrue()),
      columns_(columns), sums_(columns), marks_{{sums_, true}},
      beforeGroup_(columns), breaks_{{}, sums_, sums_} {}

void ExtraRowFinder::add(const TableRow& row) {
    if (row.isDamaged)
        return takeNotesAsData();
    if (std::ranges::all_of(row.cells, isEmptyCell) || addRepeatedHeader(row))
        return;
    if (columns_.size() > 1 && isRuledLine(row.cells))
        return skip({row.number, shownRow(row.cells)}, ruleKind);
    const bool isEven = row.cells.size() == columns_.size();
    const auto [label, labelColumn] = labelIn(row.cells);
    readNumbers(row);
    if (isEven && label == RowLabel::Balance)
        noteBalance(row);
    if (isEven && addTotal(row, label, labelColumn))
        return;
    if (isEven)
        doubtSummary(row);

    // In a file with many blank lines, another one sets nothing apart.
    const bool isApart = followsTotal_ || (row.afterBlank && rowsAfterBlank_ * 2 < dataRows_);
    const bool continuesFooter =
        !notes_.empty() && (notes_.front().isApart || notes_.back().evidence == NoteEvidence::Strong);
    if (const NoteEvidence evidence = judgeNote(row, label, isApart || continuesFooter);
        evidence != NoteEvidence::None && notes_.size() < mostFooterRows) {
        notes_.push_back({{row.number, shownRow(row.cells)},
                          evidence,
                          isApart,
                          isEven,
                          isEven && startsAnotherTable(row),
                          numbers_});
        for (size_t column = 0; isEven && column < columns_.size(); ++column) {
            if (!row.cells[column].empty())
                notes_.back().filledColumns.push_back(column);
        }
        return;
    }
    takeNotesAsData();
    if (isEven && startsAnotherTable(row))
        doubtAsHeader({row.number, shownRow(row.cells)});
    if (isEven)
        addData(row, label, labelColumn);
}

bool ExtraRowFinder::addRepeatedHeader(const TableRow& row) {
    if (!repeatsHeader(row.cells, names_))
        return false;
    // What stands before it ends one page or file, and starts the next.
    settleNotes();
    skip({row.number, shownRow(row.cells)}, headerKind);
    addMark(false);
    return true;
}

bool ExtraRowFinder::startsAnotherTable(const TableRow& row) const {
    if (names_.size() > 1 && std::ranges::is_permutation(row.cells, names_))
        return true;
    return row.afterBlank && columns_.size() > 1 && std::ranges::all_of(row.cells, isTextCell) &&
           std::ranges::any_of(columns_, &ColumnProfile::holdsOnlyValues);
}

void ExtraRowFinder::readNumbers(const TableRow& row) {
    numbers_.clear();
    for (size_t column = 0; row.cells.size() == columns_.size() && column < columns_.size(); ++column) {
        const ColumnProfile& profile = columns_[column];
        if (row.cells[column].empty() || (profile.filled >= rowsProfiled && profile.numbers == 0))
            continue;
        if (const std::optional<CellNumber> number = CellNumber::of(row.cells[column], column))
            numbers_.push_back(*number);
    }
}

/// Whether it lacks a cell that all data has had.
bool ExtraRowFinder::hasGap(const TableRow& row) const {
    for (size_t column = 0; column < std::min(columns_.size(), row.cells.size()); ++column) {
        if (row.cells[column].empty() && dataRows_ > 0 && columns_[column].filled == dataRows_)
            return true;
    }
    return false;
}

bool ExtraRowFinder::holdsOnlyNumbers(const TableRow& row) const {
    return !numbers_.empty() &&
           std::ranges::count_if(row.cells, isEmptyCell) + numbers_.size() == columns_.size();
}

bool ExtraRowFinder::continuesCount(const CellNumber& number, bool anyStep) const {
    const ColumnProfile& profile = columns_[number.column];
    return profile.counts && profile.filled > 1 && plainValueOf(number) == profile.last + profile.step &&
           (anyStep || profile.step == 0 || profile.step == 1);
}

bool ExtraRowFinder::hasDate(const TableRow& row) const {
    for (size_t column = 0; column < columns_.size(); ++column) {
        if (columns_[column].times > 0 && kindOfCell(row.cells[column]) == CellKind::Time &&
            !CellNumber::of(row.cells[column], column))
            return true;
    }
    return false;
}

/// A row with a date or the next id is an entry like the others.
bool ExtraRowFinder::isEntry(const TableRow& row) const {
    return hasDate(row) || std::ranges::any_of(numbers_, [&](const CellNumber& number) {
               const long double step = columns_[number.column].step;
               return continuesCount(number, true) && (step == 1 || (step != 0 && number.column == 0));
           });
}

void ExtraRowFinder::addData(const TableRow& row, RowLabel label, size_t labelColumn) {
    const bool isLabelled = label == RowLabel::Total && !numbers_.empty();
    const bool gap = hasGap(row);
    const bool followsMatch = latest_.match.matched > 0 && latest_.match.missed == 0;
    latest_ = {{row.number},
               sums_.compare(numbers_, marks_.front().sums, Comparison::Exact),
               isLabelled,
               gap,
               followsMatch};
    if (isLabelled || latest_.match.matched > 0) {
        latest_.row.text = shownRow(row.cells);
        const bool hasOnlyLabel =
            std::ranges::count_if(row.cells, isEmptyCell) + numbers_.size() + 1 == columns_.size();
        latest_.isSuspect = isLabelled && ((gap && hasOnlyLabel) || isPlainlyTotal(row.cells[labelColumn]));
        latest_.match = sums_.compare(numbersToCompare(false), marks_.front().sums, Comparison::Exact);
        latest_.hasCode = isTextCell(row.cells[0]) && std::ranges::any_of(row.cells[0], isDigit) &&
                          std::ranges::any_of(group_, isDigit);
        latest_.outweighsOthers = isLabelled && outweighsOthers();
        if (isEntry(row))
            latest_.match = {};
    }
    if (isTally(row, label)) {
        latest_.row.text = shownRow(row.cells);
        latest_.isTally = true;
    }
    const bool isBreak = addBreak(row);
    if (isLabelled || (gap && holdsOnlyNumbers(row))) {
        const std::string key = isLabelled ? std::string(row.cells[labelColumn]) : "";
        if (labelsOfData_.size() < mostLabels || labelsOfData_.contains(key))
            ++labelsOfData_[key];
    }
    if (isLabelled)
        closeOpening();
    if (row.cells[0] != group_ && !row.cells[0].empty()) {
        group_ = row.cells[0];
        beforeGroup_ = sums_;
        ++groups_;
    }
    sums_.add(numbers_);
    if (isBreak)
        breaks_.sumsAfter = sums_;
    if (isLabelled)
        (dataRows_ == 0 ? firstOpening_ : opening_) =
            Opening{latest_.row, numbers_, sums_, isPlainlyTotal(row.cells[labelColumn])};
    else if (dataRows_ == 0 && !numbers_.empty())
        firstOpening_ = Opening{{row.number, shownRow(row.cells)},
                                numbers_,
                                sums_,
                                false,
                                false,
                                row.cells[0].empty() && holdsOnlyNumbers(row)};

    for (const CellNumber& number : numbers_) {
        ColumnProfile& profile = columns_[number.column];
        const long double step = plainValueOf(number) - std::exchange(profile.last, plainValueOf(number));
        profile.counts = profile.counts && (profile.filled < 2 || step == profile.step);
        profile.step = step;
        profile.largest = std::max(profile.largest, std::abs(plainValueOf(number)));
        ++profile.numbers;
    }
    for (size_t column = 0; column < columns_.size(); ++column) {
        const std::string_view cell = row.cells[column];
        ColumnProfile& profile = columns_[column];
        if (cell.empty() || profile.filled++ >= rowsProfiled)
            continue;
        const CellKind kind = kindOfCell(cell);
        profile.texts += kind == CellKind::Text ? 1 : 0;
        profile.times += kind == CellKind::Time ? 1 : 0;
        profile.mostWords = std::max(profile.mostWords, countWords(cell));
    }
    rowsAfterBlank_ += row.afterBlank && dataRows_ > 0 ? 1 : 0;
    ++dataRows_;
    followsTotal_ = false;
}

bool ExtraRowFinder::hasLeads() const {
    const auto isLead = [&](const Total& total) {
        return !total.mayBeData || !labelsOfData_.contains(total.label);
    };
    const bool mayStartWithTotal =
        firstOpening_ &&
        (firstOpening_->isLabelled || firstOpening_->isBare ||
         sums_.compare(firstOpening_->numbers, firstOpening_->sumsAfter, Comparison::Exact).isOutsized);
    return mayStartWithTotal || breaks_.areBeyondChance() || !found_.doubt.empty() ||
           !found_.refusal.empty() || !found_.numbers.empty() ||
           (!balances_.empty() && isBalance(balances_.front())) || std::ranges::any_of(totals_, isLead);
}

void ExtraRowFinder::skip(const Shown& row, const std::string& kind) {
    found_.numbers.push_back(row.number);
    if (kind != headerKind && kind != ruleKind)
        found_.firstSummary = std::min(found_.firstSummary, row.number);
    auto& [first, count] = kinds_[kind];
    if (count++ == 0 || row.number < first.number)
        first = row;
}

void ExtraRowFinder::doubt(const Shown& row, const std::string& kind, Doubt degree) {
    if (isBalance(row))
        return;
    if (skipsDoubtful_)
        return skip(row, kind);
    const bool isSplit = degree == Doubt::Split;
    if (std::string& sentence = isSplit ? found_.refusal : found_.doubt; sentence.empty())
        sentence = fmt::format(
            "{} {}: {} {} {}. Set \"skip\" to true to leave it out, or to false to keep it.", rowWord_,
            row.number, row.text, isSplit ? "may be data or" : "is read as data, but may be", kind);
}

void ExtraRowFinder::doubtAsHeader(const Shown& row) {
    if (found_.refusal.empty())
        found_.refusal = fmt::format("{} {}: {} may be data or the header of another table. Give "
                                     "each table its own file or sheet, or set \"skip\" to false to keep it.",
                                     rowWord_, row.number, row.text);
}

ExtraRows ExtraRowFinder::finish() {
    closeOpening();
    settleTotals();
    settleFirst();
    settleLatest();
    settleBreaks();
    settleNotes();
    settleBalances();
    std::ranges::sort(found_.numbers);
    found_.numbers.erase(std::unique(found_.numbers.begin(), found_.numbers.end()), found_.numbers.end());
    for (const auto& [kind, rows] : kinds_) {
        const auto& [first, count] = rows;
        found_.skipped.push_back(
            {kind, fmt::format("skips {} {}, {},{} as {}", rowWord_, first.number, first.text,
                               count > 1 ? fmt::format(" and {} more", count - 1) : "", kind)});
    }
    return std::move(found_);
}

}
