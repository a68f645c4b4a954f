#include "connections/files/column_evidence.h"

#include "runtime/values/number_text.h"
#include "runtime/values/time_pattern.h"

namespace rowflow {

bool isUsualNullWord(std::string_view cell) {
    cell = trimAscii(cell);
    return cell.empty() || cell == "-" || equalIgnoringAsciiCase(cell, "NA") ||
           equalIgnoringAsciiCase(cell, "N/A") || equalIgnoringAsciiCase(cell, "#N/A") ||
           equalIgnoringAsciiCase(cell, "null");
}

void ColumnEvidence::add(std::string_view cell) {
    ++cells_;
    cell = trimAscii(cell);
    const bool fitsFormat = !given_.dateFormat.empty() && parseWithPattern(cell, given_.dateFormat);
    if (isBoolWord(cell))
        ++bools_;
    else if (fitsFormat || cell.empty() || isAsciiLetter(cell[0]) || !addNumber(cell))
        addTime(cell);
}

void ColumnEvidence::addStoredNumber(std::string_view cell) {
    ++storedNumbers_;
    if (cell.find('.') == std::string_view::npos)
        return add(cell);
    ++cells_;
    ++numbers_;
    ++notInts_;
}

ColumnEvidence& ColumnEvidence::operator+=(const ColumnEvidence& other) {
    using Self = ColumnEvidence;
    for (size_t Self::*count :
         {&Self::cells_, &Self::bools_, &Self::failures_, &Self::formatted_, &Self::numbers_,
          &Self::storedNumbers_, &Self::codes_, &Self::notInts_, &Self::grouped_, &Self::spaced_,
          &Self::onlyWithPoint_, &Self::onlyWithComma_, &Self::openPoints_, &Self::openCommas_, &Self::times_,
          &Self::withClock_, &Self::withZone_, &Self::onlyDayFirst_, &Self::onlyMonthFirst_})
        this->*count += other.*count;
    return *this;
}

bool ColumnEvidence::addNumber(std::string_view cell) {
    static const Spelling pointSpelling{'.', true};
    static const Spelling commaSpelling{',', true};
    // The commonest number needs none of the attempts below.
    if (cell.size() <= 18 && std::ranges::all_of(cell, isDigit)) {
        ++numbers_;
        codes_ += isDigitCode(cell) ? 1 : 0;
        return true;
    }
    const size_t mark =
        std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; }) - cell.begin();
    const bool hasMark = mark < cell.size();
    Decimal value{};
    const bool withComma = hasMark && given_.decimalMark != '.' && parseDecimal(cell, commaSpelling, value);
    const bool withPoint =
        (!hasMark || given_.decimalMark != ',') && parseDecimal(cell, pointSpelling, value);
    // Four groups with points between them are far more often an IP address than some billions.
    if ((!withPoint && !withComma) ||
        (std::ranges::count(cell, '.') == 3 && cell.find(',') == std::string_view::npos))
        return false;
    spaced_ += !hasMark && cell.find(' ') != std::string_view::npos ? 1 : 0;
    ++numbers_;
    Decimal plain{};
    grouped_ += !hasMark && !parseDecimal(cell, {}, plain) ? 1 : 0;
    codes_ += isDigitCode(cell) ? 1 : 0;
    notInts_ += value.scale > 0 || !exactInt(value) ? 1 : 0;
    if (hasMark && withPoint && withComma)
        ++(cell[mark] == '.' ? openPoints_ : openCommas_);
    else if (hasMark)
        ++(withPoint ? onlyWithPoint_ : onlyWithComma_);
    return true;
}

void ColumnEvidence::addTime(std::string_view cell) {
    // Most cells that come here are plain text, on which the attempts below are slow.
    const auto partsDate = [](char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; };
    if (given_.dateFormat.empty() &&
        (std::ranges::none_of(cell, isDigit) || std::ranges::none_of(cell, partsDate) ||
         cell.find('@') != std::string_view::npos))
        return;
    Spelling spelling = given_;
    spelling.dateOrder = DateOrder::DayFirst;
    const auto dayFirst = parseTime(cell, spelling);
    spelling.dateOrder = DateOrder::MonthFirst;
    const auto monthFirst = parseTime(cell, spelling);
    const auto time = dayFirst ? dayFirst : monthFirst;
    if (!time && !isAmbiguousDate(cell))
        return;
    ++times_;
    onlyDayFirst_ += dayFirst && !monthFirst ? 1 : 0;
    onlyMonthFirst_ += monthFirst && !dayFirst ? 1 : 0;
    withClock_ += time && time->hasTime ? 1 : 0;
    withZone_ += time && time->hasZone ? 1 : 0;
}

Type ColumnEvidence::likelyType() const {
    if (numbers_ * 2 > cells_)
        // 612 345 678 all the way down is a column of telephone or account numbers.
        return codes_ > 0 || spaced_ == numbers_ ? Type::Text : Type::Decimal;
    if (times_ * 2 > cells_)
        return withZone_ * 2 > times_ ? Type::Instant : withClock_ > withZone_ ? Type::Timestamp : Type::Date;
    return cells_ > 0 && bools_ == cells_ ? Type::Bool : Type::Text;
}

char ColumnEvidence::provenMark() const {
    if ((onlyWithPoint_ > 0) == (onlyWithComma_ > 0))
        return 0;
    return onlyWithPoint_ > 0 ? '.' : ',';
}

DateOrder ColumnEvidence::provenOrder() const {
    if ((onlyDayFirst_ > 0) == (onlyMonthFirst_ > 0))
        return DateOrder::Unknown;
    return onlyDayFirst_ > 0 ? DateOrder::DayFirst : DateOrder::MonthFirst;
}

bool ColumnEvidence::hasOnlyStoredMarks() const {
    return storedNumbers_ > 0 && onlyWithPoint_ + onlyWithComma_ + openPoints_ + openCommas_ == 0;
}

char ColumnEvidence::markFor(char fileMark, bool semicolons) const {
    if (hasOnlyStoredMarks())
        return '.';
    if (given_.decimalMark != 0)
        return given_.decimalMark;
    if (onlyWithPoint_ + onlyWithComma_ > 0)
        return provenMark();
    // Other columns settle it only where they agree with the custom that goes with the separator.
    if (openPoints_ + openCommas_ > 0 && (semicolons || openCommas_ > 0))
        return fileMark == (semicolons ? ',' : '.') ? fileMark : '\0';
    if (semicolons)
        return fileMark;
    // 1.234 is a standard spelling, which another column's commas put in doubt but do not overrule.
    return fileMark == ',' ? 0 : '.';
}

ColumnType ColumnEvidence::typeFor(Type type, char fileMark, bool semicolons) const {
    ColumnType result{type, Form::Guessed};
    if (isNumber(type)) {
        result.spelling.decimalMark = markFor(fileMark, semicolons);
        // Where nothing speaks for the mark, a late "1,234" must not quietly become a thousand.
        result.spelling.grouped = result.spelling.decimalMark != '.' || given_.decimalMark != 0 ||
                                  (fileMark != 0 && !hasOnlyStoredMarks()) ||
                                  grouped_ + onlyWithPoint_ + openPoints_ > 0;
        result.hasStrays = numbers_ < cells_;
        // 1,234 was counted as a whole number, which it is not beside decimal commas.
        result.whole = notInts_ == 0 && (openCommas_ == 0 || result.spelling.decimalMark == '.');
        // 5 and 5.00 are then one number in two formats, and not two codes.
        if (hasStoredNumbers() && storedNumbers_ == numbers_)
            result.form = Form::Spelled;
    } else if (isTime(type)) {
        result.spelling.dateFormat = given_.dateFormat;
        result.spelling.dateOrder = provenOrder();
        if (formatted_ > 0)
            result.form = Form::Spelled;
        result.hasStrays = times_ < cells_ || (withZone_ > 0 && withZone_ < times_);
    }
    result.hasStrays = result.hasStrays || failures_ > 0;
    return result;
}

}
