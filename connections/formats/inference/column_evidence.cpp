#include "connections/formats/inference/column_evidence.h"

#include "runtime/values/amount_text.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/looks.h"

namespace rowflow {
namespace {

/// A quick test that spares most text the attempts to read it.
bool isPlainlyWord(std::string_view cell) {
    const auto isLetterOrDigit = [](char c) { return isAsciiLetter(c) || isDigit(c); };
    return (cell[0] >= 'a' && std::ranges::all_of(cell, isLetterOrDigit)) ||
           (std::ranges::none_of(cell, isDigit) && !cell.ends_with('-')) ||
           cell.find('@') != std::string_view::npos;
}

/// What statistical offices and programs write where there is no value.
bool isMissingMark(std::string_view cell) {
    constexpr size_t longestMark = 5;
    if (cell.size() > longestMark)
        return false;
    const auto isSame = [cell](std::string_view mark) { return equalIgnoringAsciiCase(cell, mark); };
    constexpr std::string_view marks[] = {"x", "nan", "nat", "n.a.", "n.d.", "(x)", "[x]", "…", "–", "—"};
    // Eurostat puts a flag after its colon.
    return cell.find_first_not_of(".:-?*/") == std::string_view::npos || cell.starts_with(": ") ||
           std::ranges::any_of(marks, isSame);
}

}

void ColumnEvidence::addWord(std::string_view word) {
    constexpr size_t mostWords = 4;
    if (isMissingMark(word))
        ++missingMarks_;
    else if (std::ranges::find(words_, word) != words_.end())
        ++repeatedWords_;
    else if (words_.size() < mostWords)
        words_.emplace_back(word);
}

bool ColumnEvidence::count(std::string_view cell) {
    constexpr size_t mostExamples = 8;
    constexpr size_t longestValue = 100;
    ++cells_;
    cell = trimAscii(cell);
    if (examples_.size() < mostExamples && (examples_.empty() || cell.size() <= longestValue))
        examples_.emplace_back(cell);
    if (isBoolWord(cell)) {
        ++bools_;
        return true;
    }
    if (cell.empty() || cell.size() > longestValue)
        return false;
    if (isPlainlyWord(cell)) {
        addWord(cell);
        return false;
    }
    if (!given_.dateFormat.empty() && times_.addByFormat(cell, given_))
        return true;
    const bool isLikeIsoDate = cell.size() >= 10 && cell[4] == '-' && cell[7] == '-';
    if ((!isLikeIsoDate && numbers_.add(cell, given_.decimalMark)) || times_.add(cell))
        return true;
    if (std::ranges::none_of(cell, isDigit)) {
        addWord(cell);
        return false;
    }
    // This test is slow, and matters only in a column that may yet be mostly values.
    const size_t others = cells_ - missingMarks_ - repeatedWords_;
    if (others < 200 || (numbers_.count() + times_.dates() + times_.clocks() + lookalikes_) * 10 > others)
        lookalikes_ += resemblesValue(cell) ? 1 : 0;
    return false;
}

void ColumnEvidence::add(std::string_view cell) {
    ++(count(cell) ? bareValues_ : bareWords_);
}

void ColumnEvidence::addQuoted(std::string_view cell) {
    if (!count(cell))
        return;
    ++quotedValues_;
    needlessQuotes_ += cell.find_first_of(",;\t| \"'") == std::string_view::npos ? 1 : 0;
}

void ColumnEvidence::addString(std::string_view cell) {
    strings_ += count(cell) ? 1 : 0;
}

void ColumnEvidence::addStoredNumber(std::string_view cell) {
    ++cells_;
    ++bareValues_;
    if (examples_.empty())
        examples_.emplace_back(cell);
    // A format such as YYYYMMDD makes dates of them.
    if (given_.dateFormat.empty() || !times_.addByFormat(cell, given_))
        numbers_.addStored(cell);
}

void ColumnEvidence::addFormatted(std::string_view cell) {
    ++formatted_;
    add(cell);
}

ColumnEvidence& ColumnEvidence::operator+=(const ColumnEvidence& other) {
    using Self = ColumnEvidence;
    for (size_t Self::*counter :
         {&Self::cells_, &Self::bools_, &Self::failures_, &Self::formatted_, &Self::lookalikes_,
          &Self::bareValues_, &Self::bareWords_, &Self::quotedValues_, &Self::needlessQuotes_,
          &Self::strings_, &Self::missingMarks_, &Self::repeatedWords_})
        this->*counter += other.*counter;
    numbers_ += other.numbers_;
    times_ += other.times_;
    if (examples_.empty())
        examples_ = other.examples_;
    return *this;
}

void ColumnEvidence::heedQuotes(std::span<ColumnEvidence> file) {
    if (std::ranges::any_of(file, [](const ColumnEvidence& column) { return column.bareWords_ > 0; }) ||
        std::ranges::none_of(file, [](const ColumnEvidence& column) { return column.bareValues_ > 0; }))
        return;
    for (ColumnEvidence& column : file)
        column.strings_ += column.needlessQuotes_ > 0 ? column.quotedValues_ : 0;
}

size_t ColumnEvidence::voters() const {
    // A lone number among crosses is as likely to be the odd one.
    return numbers_.count() + times_.dates() + times_.clocks() > 1 ? cells_ - missingMarks_ : cells_;
}

Type ColumnEvidence::likelyType() const {
    if (numbers_.count() * 2 > voters()) {
        if (numbers_.areMonths() || numbers_.areVersions())
            return Type::Text;
        // One slip among thousands of numbers is a stray.
        const bool areLists = numbers_.lists() * 100 > cells_;
        return areLists || numbers_.areCodes(strings_ > 0 && !hasStoredNumbers()) ? Type::Text
                                                                                  : Type::Decimal;
    }
    if (times_.dates() * 2 > voters())
        return times_.dateType();
    if (times_.clocks() * 2 > voters())
        return times_.clockType();
    return cells_ > 0 && bools_ == cells_ ? Type::Bool : Type::Text;
}

/// Text is read as a number or a date where one is needed, as after REPLACE, so it has a spelling too.
ColumnType ColumnEvidence::typeOfText(char fileMark, bool semicolons) const {
    ColumnType text{.spelling = times_.spelling(given_)};
    const bool hasLists = numbers_.lists() > 0;
    const Spelling ofNumbers = numbers_.spelling(given_.decimalMark, fileMark, semicolons);
    // A lone 1,234 among text is no reason to doubt the standard spelling.
    const bool isSettled = ofNumbers.decimalMark != 0 || !ofNumbers.units.empty();
    if (!hasLists && isSettled &&
        (given_.decimalMark != 0 || numbers_.hasMarks() || numbers_.count() * 2 > voters())) {
        text.spelling.decimalMark = hasStoredNumbers() ? '.' : ofNumbers.decimalMark;
        text.spelling.grouped = ofNumbers.grouped;
        text.spelling.units = ofNumbers.units;
    } else if (!hasLists && !hasStoredNumbers() && (fileMark == ',' || (semicolons && fileMark == 0))) {
        text.spelling.decimalMark = 0;
        text.spelling.grouped = true;
    }
    const size_t others = times_.dates() + times_.clocks() + lookalikes_;
    const bool sortsAsText = numbers_.count() > others * 100 && numbers_.sortAsText();
    // However often a word such as "absent" comes, it counts once against the values.
    const size_t values = numbers_.count() + others;
    text.sample.looksOrdered =
        values > 0 && values * 2 >= cells_ - missingMarks_ - repeatedWords_ && !sortsAsText;
    if (numbers_.areMonths() && numbers_.count() * 2 > voters())
        text.spelling.dateFormat = dottedMonthFormat;
    else if (numbers_.areVersions() && text.sample.looksOrdered)
        text.spelling.dateFormat = versionFormat;
    return text;
}

ColumnType ColumnEvidence::typeFor(Type type, char fileMark, bool semicolons) const {
    if (type == Type::Text)
        return typeOfText(fileMark, semicolons);
    ColumnType result = guessedType(type);
    if (isNumber(type)) {
        result.spelling = numbers_.spelling(given_.decimalMark, fileMark, semicolons);
        result.sample.hasStrays = numbers_.count() < cells_ || areSeveralUnits(result.spelling.units);
        result.sample.isWhole = numbers_.areWhole(result.spelling.decimalMark);
        result.sample.isQuantity = numbers_.areQuantities();
        // 5 and 5.00 are then one number in two formats, and not two codes.
        if (hasStoredNumbers() && numbers_.stored() == numbers_.count())
            result.sample.isGuess = false;
    } else if (isTime(type) || isClock(type)) {
        result.spelling = times_.spelling(given_);
        if (formatted_ > 0)
            result.sample.isGuess = false;
        result.sample.hasStrays = (isTime(type) ? times_.dates() : times_.clocks()) < cells_ ||
                                  times_.mixesZones() || times_.leavesClocksOpen();
    }
    if ((strings_ > 0 && bareValues_ == 0) || (isNumber(type) && numbers_.areAllEnclosed()))
        result.spelling.textCells = TextCells::All;
    else if (isNumber(type) && (strings_ > 0 || hasStoredNumbers()))
        result.spelling.textCells = TextCells::Some;
    result.sample.hasStrays = result.sample.hasStrays || failures_ > 0;
    return result;
}

}
