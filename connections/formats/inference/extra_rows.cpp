#include "connections/formats/inference/extra_rows.h"

#include "connections/formats/inference/cell_kind.h"
#include "connections/formats/inference/table_header.h"
#include "runtime/text/ascii.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rowflow {
namespace {

using Cells = std::span<const std::string_view>;
using Comparison = ColumnSums::Comparison;

/// How many rows show what the columns hold.
constexpr size_t rowsProfiled = 50;
constexpr size_t mostFooterRows = 50;
constexpr size_t mostMarks = 64;
constexpr size_t mostLabels = 1000;

const std::string totalsKind = "totals";
const std::string footerKind = "a footer";
const std::string ruleKind = "a ruled line";
const std::string headerKind = "a repeated header";

bool isEmptyCell(std::string_view cell) {
    return cell.empty();
}

bool isText(std::string_view cell) {
    return kindOfCell(cell) == CellKind::Text;
}

/// The label among the first cells that have anything in them, and its column.
std::pair<RowLabel, size_t> labelIn(Cells cells) {
    constexpr size_t mostTried = 3;
    for (size_t column = 0, tried = 0; column < cells.size() && tried < mostTried; ++column) {
        if (const RowLabel label = labelOf(cells[column]); label != RowLabel::None)
            return {label, column};
        tried += cells[column].empty() ? 0 : 1;
    }
    return {RowLabel::None, 0};
}

std::string shownText(Cells cells) {
    constexpr size_t mostShown = 8;
    std::vector<std::string> filled;
    for (const std::string_view cell : cells) {
        if (!cell.empty() && filled.size() < mostShown)
            filled.emplace_back(cell.substr(0, 200));
    }
    return rowInQuotes(filled);
}

bool isRuledLine(Cells cells) {
    return std::ranges::all_of(cells, [](std::string_view cell) { return cell.empty() || isRule(cell); });
}

long double valueOf(const CellNumber& number) {
    return number.readings[number.readings[0] ? 0 : 1].value_or(CellNumber::Reading()).value;
}

}

Setting skipSetting() {
    return {
        .key = "skip",
        .kind = SettingKind::Bool,
        .label = "Skip totals and footers",
        .help =
            "By default totals, footers, rows of units and repeated headers are skipped where the evidence "
            "is strong. `false` keeps them all, and `true` also skips those in doubt.",
        .advanced = true};
}

bool repeatsHeader(Cells cells, std::span<const std::string> names) {
    return names.size() > 1 &&
           std::ranges::equal(cells, names, [](std::string_view cell, std::string_view name) {
               return equalIgnoringAsciiCase(cell, trimAscii(name));
           });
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
        return skip({row.number, shownText(row.cells)}, ruleKind);
    const bool isEven = row.cells.size() == columns_.size();
    const auto [label, labelColumn] = labelIn(row.cells);
    readNumbers(row);
    if (isEven && addTotal(row, label, labelColumn))
        return;

    // In a file with many blank lines, another one sets nothing apart.
    const bool isApart = followsTotal_ || (row.afterBlank && rowsAfterBlank_ * 2 < dataRows_);
    const bool continuesFooter =
        !notes_.empty() && (notes_.front().isApart || notes_.back().evidence == NoteEvidence::Strong);
    if (const NoteEvidence evidence = judgeNote(row, label, isApart || continuesFooter);
        evidence != NoteEvidence::None && notes_.size() < mostFooterRows) {
        notes_.push_back({{row.number, shownText(row.cells)},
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
        doubtAsHeader({row.number, shownText(row.cells)});
    if (isEven)
        addData(row, label, labelColumn);
}

bool ExtraRowFinder::addRepeatedHeader(const TableRow& row) {
    if (!repeatsHeader(row.cells, names_))
        return false;
    // What stands before it ends one page or file, and starts the next.
    settleNotes();
    skip({row.number, shownText(row.cells)}, headerKind);
    addMark(false);
    return true;
}

bool ExtraRowFinder::startsAnotherTable(const TableRow& row) const {
    if (names_.size() > 1 && std::ranges::is_permutation(row.cells, names_))
        return true;
    return row.afterBlank && columns_.size() > 1 && std::ranges::all_of(row.cells, isText) &&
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
    return profile.counts && profile.filled > 1 && valueOf(number) == profile.last + profile.step &&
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

/// Whether its first cell, which is no label, is neither its group's nor a sum.
bool ExtraRowFinder::hasOwnKey(const TableRow& row, const SumMatch& match) const {
    if (row.cells[0].empty() || row.cells[0] == group_)
        return false;
    if (numbers_.empty() || numbers_[0].column > 0)
        return kindOfCell(row.cells[0]) != CellKind::Empty;
    return match.missed > 0 || continuesCount(numbers_[0], true);
}

/// The id 3 after 1 and 2 is no sum, and a year that stays the same is none that fails.
std::vector<CellNumber> ExtraRowFinder::numbersToCompare(bool isLabelled) const {
    std::vector<CellNumber> numbers = numbers_;
    std::erase_if(numbers, [&](const CellNumber& number) { return continuesCount(number, !isLabelled); });
    return numbers.empty() && isLabelled && !numbers_.empty() && numbers_[0].column > 0 ? numbers_ : numbers;
}

bool ExtraRowFinder::addTotal(const TableRow& row, RowLabel label, size_t labelColumn) {
    const bool isLabelled = label == RowLabel::Total || label == RowLabel::Average;
    const bool gap = hasGap(row);
    const bool isBare = !isLabelled && gap && holdsOnlyNumbers(row);
    if (!isLabelled && !isBare && !row.isDeclaredTotal)
        return false;

    // Headings within the table hold no numbers, but a row such as "Closing stock" does.
    ColumnSums sums = sums_;
    for (const Note& note : notes_)
        sums.add(note.numbers);
    const std::vector<CellNumber> numbers = numbersToCompare(isLabelled);
    const Comparison comparison = label == RowLabel::Average ? Comparison::Mean
                                  : isLabelled               ? Comparison::Rounded
                                                             : Comparison::Exact;
    SumMatch match;
    const auto matches = [&](const ColumnSums& earlier) {
        match = sums.compare(numbers, earlier, comparison);
        if (isBare)
            return match.matched > 0 && match.missed == 0 && match.rows > 1;
        // A group may add up to nothing.
        if (match.matched == 0)
            return match.rows > 0 && match.missed == 0 && !numbers.empty() && !totals_.empty();
        return match.matched >= match.missed || match.digits > 2 || gap;
    };
    // A subtotal may follow groups that have none, such as those of one row.
    const bool endsGroup =
        isLabelled && !group_.empty() &&
        (labelColumn == 0 ? row.cells[0].find(group_) != std::string_view::npos && row.cells[0] != group_
                          : row.cells[0].empty() || row.cells[0] == group_);
    size_t mark = marks_.size();
    while (mark > 0 && !matches(marks_[mark - 1].sums))
        --mark;
    const bool isMajor = mark > 0 && mark < marks_.size();
    if (mark == 0 && !row.isDeclaredTotal && !(endsGroup && matches(beforeGroup_)))
        return false;
    const std::string labelText(isLabelled ? row.cells[labelColumn] : "");
    if (!skipsDoubtful_ && !row.isDeclaredTotal &&
        (isBare || (labelColumn > 0 && !isPlainlyTotal(labelText))) && hasOwnKey(row, match)) {
        if (!labelsOfData_.contains(labelText))
            doubt({row.number, shownText(row.cells)}, totalsKind);
        return false;
    }
    if (mark > 0)
        marks_.erase(marks_.begin() + static_cast<ptrdiff_t>(mark), marks_.end());
    takeNotesAsData();
    closeOpening();
    const bool mayBeData =
        !row.isDeclaredTotal && !(isLabelled && (gap || columns_[labelColumn].holdsOnlyValues() ||
                                                 isPlainlyTotal(row.cells[labelColumn])));
    totals_.push_back({{row.number, shownText(row.cells)},
                       labelText,
                       match,
                       mayBeData,
                       std::ranges::count_if(row.cells, isEmptyCell) + numbers_.size() + 1 >= columns_.size(),
                       dataRows_,
                       hasDate(row)});
    addMark(isMajor);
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

ExtraRowFinder::NoteEvidence ExtraRowFinder::judgeNote(const TableRow& row, RowLabel label,
                                                       bool isApart) const {
    const size_t column = std::ranges::find_if_not(row.cells, isEmptyCell) - row.cells.begin();
    const std::string_view first = row.cells[column];
    const size_t filled = row.cells.size() - std::ranges::count_if(row.cells, isEmptyCell);
    const bool isEven = row.cells.size() == columns_.size();
    const ColumnProfile& profile = columns_[std::min(column, columns_.size() - 1)];
    const bool isMisshapen = !isEven || hasGap(row);
    if (dataRows_ == 0 || (!isMisshapen && !isApart && !profile.holdsOnlyValues()))
        return NoteEvidence::None;
    if (!isText(first))
        return filled == 1 && !notes_.empty() && isMisshapen ? NoteEvidence::Weak : NoteEvidence::None;

    const bool clashes = profile.holdsOnlyValues();
    const NoteSigns signs = noteSignsOf(first);
    const bool isMarked = signs != NoteSigns::None;
    const size_t words = countWords(first);
    // Other statistics may follow a total. One that matches no sum is still no entry under dates or ids.
    if (label == RowLabel::Total && labelOf(first) == label && columns_.size() > 1) {
        if (!isEven || clashes || (followsTotal_ && isMisshapen) ||
            (isPlainlyTotal(first) && (followsTotal_ || filled == 1)))
            return NoteEvidence::Strong;
    } else if (label != RowLabel::None && followsTotal_ && labelOf(first) == label) {
        return NoteEvidence::Strong;
    }
    if (filled == 1) {
        if (columns_.size() == 1 && isEven)
            return clashes && isMarked ? NoteEvidence::Strong : NoteEvidence::None;
        const bool isProse = words > (isEven ? profile.mostWords : 1);
        if (signs == NoteSigns::Plain || (isMarked && (isApart || clashes || !isEven)) ||
            (clashes && words > 2) || (isApart && (clashes || (isMisshapen && (isProse || followsTotal_)))))
            return NoteEvidence::Strong;
        return isMarked ? NoteEvidence::Split : NoteEvidence::Weak;
    }
    // Such as "Closing balance" under the dates, or "Exported:" beside one.
    const bool hasValues = std::ranges::any_of(row.cells, readsAsValue);
    const bool clashesLater =
        isEven && !hasValues && std::ranges::any_of(columns_, &ColumnProfile::holdsOnlyValues);
    if (isMarked &&
        (!isEven || clashes || (isApart && (isMisshapen || clashesLater || (hasValues && numbers_.empty())))))
        return NoteEvidence::Strong;
    if (isApart && clashes && isMisshapen && profile.times > 0)
        return NoteEvidence::Strong;
    // A sentence that its commas have cut into cells.
    return isApart && !hasValues && words > 1 && (!isEven || clashesLater) ? NoteEvidence::Weak
                                                                           : NoteEvidence::None;
}

void ExtraRowFinder::takeNotesAsData() {
    for (const Note& note : std::exchange(notes_, {})) {
        if (note.startsTable)
            doubtAsHeader(note.row);
        if (!note.numbers.empty())
            sums_.add(note.numbers);
        // Its empty cells are now ones that data has, unless it is a heading, which stands apart.
        if (!note.isEven || note.isApart)
            continue;
        ++dataRows_;
        for (const size_t column : note.filledColumns)
            ++columns_[column].filled;
    }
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
        latest_.row.text = shownText(row.cells);
        const bool hasOnlyLabel =
            std::ranges::count_if(row.cells, isEmptyCell) + numbers_.size() + 1 == columns_.size();
        latest_.isSuspect = isLabelled && ((gap && hasOnlyLabel) || isPlainlyTotal(row.cells[labelColumn]));
        latest_.match = sums_.compare(numbersToCompare(false), marks_.front().sums, Comparison::Exact);
        latest_.hasCode = isText(row.cells[0]) && std::ranges::any_of(row.cells[0], isDigit) &&
                          std::ranges::any_of(group_, isDigit);
        if (isEntry(row))
            latest_.match = {};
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
    }
    sums_.add(numbers_);
    if (isBreak)
        breaks_.sumsAfter = sums_;
    if (isLabelled)
        (dataRows_ == 0 ? firstOpening_ : opening_) =
            Opening{latest_.row, numbers_, sums_, isPlainlyTotal(row.cells[labelColumn])};
    else if (dataRows_ == 0 && !numbers_.empty())
        firstOpening_ = Opening{{row.number, shownText(row.cells)},           numbers_, sums_, false, false,
                                row.cells[0].empty() && holdsOnlyNumbers(row)};

    for (const CellNumber& number : numbers_) {
        ColumnProfile& profile = columns_[number.column];
        const long double step = valueOf(number) - std::exchange(profile.last, valueOf(number));
        profile.counts = profile.counts && (profile.filled < 2 || step == profile.step);
        profile.step = step;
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
    breaks_.rows.push_back({row.number, shownText(row.cells)});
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
    const SumMatch match = sums_.compare(opening->numbers, opening->sumsAfter, Comparison::Rounded);
    if ((match.rows > 0 && opening->isPlainlyTotal) ||
        (match.rows > 1 && match.matched > match.missed && match.digits > 1))
        doubt(opening->row, totalsKind);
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
           !found_.numbers.empty() || std::ranges::any_of(totals_, isLead);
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
        const bool isLoneEntry = total.hasDate && hits[total.label] == 1;
        if (!total.mayBeData ||
            (!isLoneEntry && (totals_.size() > 1 || isPlaced ||
                              (isUnlikely && !total.label.empty() && total.hasNoOtherText))))
            skip(total.row, totalsKind);
        else
            doubt(total.row, totalsKind);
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
        doubt(first.row, totalsKind);
}

void ExtraRowFinder::settleBreaks() {
    if (!breaks_.areBeyondChance())
        return;
    // The last row may have been skipped as the total of all.
    if (std::ranges::count(found_.numbers, breaks_.rows.back().number) > 0)
        breaks_.rows.pop_back();
    for (const Shown& row : breaks_.rows)
        doubt(row, totalsKind);
}

/// The last row may be a total under a label in any words, or one that its rows do not add up to.
void ExtraRowFinder::settleLatest() {
    const SumMatch& match = latest_.match;
    if (latest_.row.text.empty() || (match.rows < 2 && !latest_.isSuspect))
        return;
    if (latest_.isLabelled) {
        if (latest_.isSuspect || (match.isOutsized && match.rows > 2) || match.digits > 2)
            doubt(latest_.row, totalsKind);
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
        doubt(latest_.row, totalsKind);
}

void ExtraRowFinder::settleNotes() {
    const auto strong = std::ranges::find(notes_, NoteEvidence::Strong, &Note::evidence);
    const auto footer =
        strong == notes_.end() ? strong : std::find_if(notes_.begin(), strong, std::mem_fn(&Note::isApart));
    // An uneven row will be an error, and needs no warning.
    const bool standApart =
        !notes_.empty() && notes_.front().isApart && (notes_.front().isEven || skipsDoubtful_);
    for (auto note = notes_.begin(); note != notes_.end(); ++note) {
        if (note >= footer)
            skip(note->row, footerKind);
        else if (standApart || note->evidence == NoteEvidence::Split)
            doubt(note->row, footerKind);
    }
    notes_.clear();
}

void ExtraRowFinder::skip(const Shown& row, const std::string& kind) {
    found_.numbers.push_back(row.number);
    if (kind != headerKind && kind != ruleKind)
        found_.firstSummary = std::min(found_.firstSummary, row.number);
    auto& [first, count] = kinds_[kind];
    if (count++ == 0 || row.number < first.number)
        first = row;
}

void ExtraRowFinder::doubt(const Shown& row, const std::string& kind) {
    if (skipsDoubtful_)
        skip(row, kind);
    else if (found_.doubt.empty())
        found_.doubt =
            fmt::format("{} {}: {} is read as data, but may be {}. Set \"skip\" to true to leave it "
                        "out, or to false to keep it.",
                        rowWord_, row.number, row.text, kind);
}

void ExtraRowFinder::doubtAsHeader(const Shown& row) {
    if (found_.doubt.empty())
        found_.doubt = fmt::format("{} {}: {} is read as data, but may be the header of another table. Give "
                                   "each table its own file or sheet.",
                                   rowWord_, row.number, row.text);
}

ExtraRows ExtraRowFinder::finish() {
    closeOpening();
    settleTotals();
    settleFirst();
    settleLatest();
    settleBreaks();
    settleNotes();
    std::ranges::sort(found_.numbers);
    for (const auto& [kind, rows] : kinds_) {
        const auto& [first, count] = rows;
        found_.skipped.push_back(
            {kind, fmt::format("skips {} {}, {},{} as {}", rowWord_, first.number, first.text,
                               count > 1 ? fmt::format(" and {} more", count - 1) : "", kind)});
    }
    return std::move(found_);
}

bool endsUnusually(size_t rows, size_t columns, const RowFromEnd& rowAt) {
    if (rows == 0)
        return false;
    const Cells last = rowAt(0);
    if (last.size() != columns || labelIn(last).first != RowLabel::None)
        return true;
    const size_t first = std::ranges::find_if_not(last, isEmptyCell) - last.begin();
    if (first == columns)
        return false;
    const auto holdsForOthers = [&](size_t column, const auto& test) {
        for (size_t back = 1; back < rows; ++back) {
            if (const Cells row = rowAt(back); row.size() == columns && !test(row[column]))
                return false;
        }
        return rows > 1;
    };
    const size_t filled = columns - std::ranges::count_if(last, isEmptyCell);
    if (isText(last[first]) &&
        ((filled == 1 && columns > 1) ||
         ((filled < columns || columns == 2) && noteSignsOf(last[first]) != NoteSigns::None) ||
         holdsForOthers(first, [](std::string_view cell) { return !isText(cell); })))
        return true;
    if (first > 0 && std::ranges::none_of(last, isText) &&
        holdsForOthers(0, [](std::string_view cell) { return !cell.empty(); }))
        return true;

    // A total outweighs the rows just above it together, in every column.
    bool hasNumber = false;
    for (size_t column = 0; column < columns; ++column) {
        const std::optional<CellNumber> total = CellNumber::of(last[column], column);
        long double sum = 0;
        const auto staysBelow = [&](std::string_view cell) {
            const std::optional<CellNumber> number = CellNumber::of(cell, column);
            sum += number ? valueOf(*number) : 0;
            return std::abs(sum) <= std::abs(valueOf(*total)) * 1.001L;
        };
        if (total && !holdsForOthers(column, staysBelow))
            return false;
        hasNumber = hasNumber || (total && valueOf(*total) != 0);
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
        const Cells cells = rowAt(row);
        numbers.clear();
        for (size_t column = 0; cells.size() == columns && column < columns; ++column) {
            if (textsInARow[column] == enoughTexts || cells[column].empty())
                continue;
            const std::optional<CellNumber> number = CellNumber::of(cells[column], column);
            textsInARow[column] = number ? 0 : textsInARow[column] + 1;
            if (number)
                numbers.push_back(*number);
        }
        const SumMatch match = sums.compare(numbers, none, Comparison::Exact);
        if (match.rows > 1 && match.matched >= match.missed && match.digits > match.matched)
            return true;
        sums.add(numbers);
    }
    return false;
}

}
