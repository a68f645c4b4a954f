// How an ExtraRowFinder tells a footer from data.

#include "connections/formats/inference/extra_row_finder.h"

#include "connections/formats/inference/row_cells.h"

#include "runtime/text/ascii.h"

#include <utility>

namespace rowflow {
namespace {

/// Rows under such a heading repeat the amounts above it.
bool announcesSummary(std::string_view row) {
    const std::string text = lowerAscii(row.substr(std::min(row.find_first_not_of('"'), row.size())));
    return std::ranges::any_of(
        std::array{"summary", "totals", "total by", "recap", "zusammenfassung", "resumen"},
        [&](const char* word) { return text.starts_with(word); });
}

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
    if (!isTextCell(first))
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
    } else if (label != RowLabel::None && !isWeak(label) && followsTotal_ && labelOf(first) == label) {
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
        if (note.startsTable || (note.isApart && note.numbers.empty() && announcesSummary(note.row.text)))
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
            doubt(note->row, footerKind, note->numbers.empty() ? Doubt::Slight : Doubt::Split);
    }
    notes_.clear();
}

}
