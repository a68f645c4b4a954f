#include "connections/formats/inference/number_evidence.h"

#include "runtime/values/amount_text.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"

#include <charconv>

namespace rowflow {
namespace {

/// From this many digits on, a number with a plus or a zero in front is most likely one to dial.
constexpr size_t telephoneDigits = 7;

bool isMark(char c) {
    return c == '.' || c == ',';
}

/// Currencies that have no fractions in use, and a point between their thousands at home.
bool isWholeCurrency(std::string_view unit) {
    constexpr std::string_view units[] = {"₫", "VND", "Rp", "Rp.", "IDR", "CLP", "ISK", "₲", "PYG"};
    return std::ranges::find(units, unit) != std::end(units);
}

}

void NumberEvidence::Range::add(const Range& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
}

bool NumberEvidence::add(std::string_view cell, char givenMark) {
    // The commonest number needs none of the attempts below.
    if (cell.size() <= 18 && std::ranges::all_of(cell, isDigit)) {
        addDigits(cell);
        return true;
    }
    const std::optional<Amount> amount = splitAmount(cell);
    if (!amount)
        return false;
    // "5." is a number too.
    const std::string_view unit = amount->unit == "." ? "" : amount->unit;
    const bool isAmount = unit.empty() || hasAmountUnit(*amount);
    const std::string_view digits = amount->digits;
    const bool hasMark = std::ranges::any_of(digits, isMark);
    if (!isAmount && (!hasMark || amount->unitIsFirst))
        return false;

    static const Spelling pointSpelling{'.', true};
    static const Spelling commaSpelling{',', true};
    Decimal value{};
    Decimal commaValue{};
    const bool fitsPoint = parseDecimal(digits, pointSpelling, value);
    const bool fitsComma = hasMark && parseDecimal(digits, commaSpelling, commaValue);
    bool withPoint = fitsPoint && (!hasMark || givenMark != ',');
    bool withComma = fitsComma && givenMark != '.';
    if (withPoint && withComma && isWholeCurrency(unit)) {
        withPoint = value.scale == 0;
        withComma = !withPoint;
    }
    // Four groups with points between them are far more often an IP address than some billions.
    if (unit.empty() && std::ranges::count(digits, '.') == 3 && digits.find(',') == std::string_view::npos)
        return false;
    if (!withPoint && !withComma) {
        tally(Lists, isListOfNumbers(cell));
        if ((fitsPoint || fitsComma) && isAmount && misfit_.empty())
            misfit_ = cell;
        return false;
    }
    // 2,5 kg is no number, but shows the mark of the 3.000 kg below it.
    if (hasMark)
        addMarks(digits, withPoint,
                 withComma &&
                     !(withPoint && impliesDecimalPoint(*amount) && digits.find(',') < digits.size()));
    if (!isAmount)
        return false;

    value = withPoint ? value : commaValue;
    const bool hasExponent = digits.find_first_of("eE") != std::string_view::npos;
    const bool isGrouped =
        !hasExponent && !std::ranges::all_of(digits, [](char c) { return isDigit(c) || c == '.'; });
    const bool isLong = digits.size() >= telephoneDigits;
    const bool isBarePlus = amount->hasPlus && !hasMark && unit.empty();
    ++counts_[Numbers];
    addUnits(units_, unit);
    widths_.add({cell.size(), cell.size()});
    if (!hasMark && digits != "0")
        wholeDigits_.add({digits.size(), digits.size()});
    addMonth(cell);
    versions_.add(cell);
    tally(NotInts, value.scale > 0 || !exactInt(value) || unit == "%");
    tally(ZeroCodes,
          isDigitCode(amount->hasPlus && !hasMark ? digits : cell) && !(amount->hasPlus && !isBarePlus));
    tally(Pluses, isBarePlus);
    tally(LongPluses, isBarePlus && isLong);
    tally(LongCodes, isLong && !hasMark && isDigitCode(cell));
    tally(BareExponents, hasBareExponent(cell));
    tally(Negatives, amount->isNegative);
    tally(LongNegatives, amount->isNegative && digits.size() + 2 >= telephoneDigits);
    tally(SignedFractions, amount->hasPlus && !isBarePlus);
    tally(Enclosed, amount->isEnclosed);
    tally(WideMinuses, amount->isNegative && !cell.starts_with('-'));
    tally(Grouped, !hasMark && isGrouped);
    tally(Spaced,
          !hasMark && unit.empty() && !amount->isNegative && digits.find(' ') != std::string_view::npos);
    // A -1 is a common filler among codes.
    tally(Quantities, (amount->isNegative && hasMark) || amount->isEnclosed || !unit.empty() || isGrouped ||
                          digits.find('-') != std::string_view::npos);
    if (value.scale > 0 && !hasExponent) {
        const auto size = static_cast<size_t>(value.scale);
        fractions_.add({size, size});
        tally(ZeroFractions, digits[digits.size() - size] == '0');
    }
    return true;
}

void NumberEvidence::addDigits(std::string_view cell) {
    ++counts_[Numbers];
    widths_.add({cell.size(), cell.size()});
    if (cell != "0")
        wholeDigits_.add({cell.size(), cell.size()});
    tally(ZeroCodes, isDigitCode(cell));
    tally(LongCodes, isDigitCode(cell) && cell.size() >= telephoneDigits);
}

void NumberEvidence::addMarks(std::string_view digits, bool withPoint, bool withComma) {
    const bool hasPoint = digits.find('.') != std::string_view::npos;
    ++counts_[withPoint && withComma ? (hasPoint ? OpenPoints : OpenCommas)
              : withPoint            ? OnlyWithPoint
                                     : OnlyWithComma];
    tally(SeveralCommas, !hasPoint && std::ranges::count(digits, ',') > 1);
    tally(LoneCommas, !hasPoint && !withPoint);
    tally(PaddedOpenPoints, withPoint && withComma && hasPoint && digits.ends_with('0'));
}

void NumberEvidence::addMonth(std::string_view cell) {
    const size_t point = cell.find('.');
    if ((point != 1 && point != 2) || cell.size() != point + 5 || !isDigit(cell[0]))
        return;
    const std::string_view year = cell.substr(point + 1);
    size_t month = 0;
    if (std::from_chars(cell.data(), cell.data() + point, month).ptr != cell.data() + point || month < 1 ||
        month > 12 || year < "1950" || year > "2059" || !std::ranges::all_of(year, isDigit))
        return;
    ++counts_[Months];
    tally(WideMonths, point == 2);
    months_.add({month, month});
}

void NumberEvidence::addStored(std::string_view cell) {
    ++counts_[Numbers];
    ++counts_[Stored];
    widths_.add({cell.size(), cell.size()});
    Decimal value{};
    tally(NotInts, !parseDecimal(cell, {}, value) || value.scale > 0 || !exactInt(value));
    tally(Negatives, cell.starts_with('-'));
}

NumberEvidence& NumberEvidence::operator+=(const NumberEvidence& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
    widths_.add(other.widths_);
    fractions_.add(other.fractions_);
    wholeDigits_.add(other.wholeDigits_);
    months_.add(other.months_);
    versions_ += other.versions_;
    addUnits(units_, other.units_);
    if (misfit_.empty())
        misfit_ = other.misfit_;
    return *this;
}

size_t NumberEvidence::lists() const {
    // 101,102,103 is a number among thousands, but not beside 5,7.
    return counts_[Lists] + (counts_[LoneCommas] > 0 ? counts_[SeveralCommas] : 0);
}

bool NumberEvidence::hasMarks() const {
    return counts_[OnlyWithPoint] + counts_[OnlyWithComma] + counts_[OpenPoints] + counts_[OpenCommas] > 0;
}

char NumberEvidence::provenMark() const {
    if ((counts_[OnlyWithPoint] > 0) == (counts_[OnlyWithComma] > 0))
        return 0;
    return counts_[OnlyWithPoint] > 0 ? '.' : ',';
}

/// A -1 for "unknown" does not make numbers of a column of telephone numbers.
bool NumberEvidence::plusIsSign() const {
    return counts_[SignedFractions] > 0 || !units_.empty() ||
           (counts_[Negatives] > 0 && (counts_[LongPluses] < counts_[Pluses] || counts_[LongPluses] == 0 ||
                                       counts_[LongNegatives] > 0));
}

bool NumberEvidence::areCodes(bool isDeclaredText) const {
    // 612 345 678 all the way down is a column of telephone or account numbers.
    const bool areSpacedAlike =
        counts_[Spaced] == count() && widths_.least > telephoneDigits && widths_.least == widths_.most;
    return counts_[ZeroCodes] > 0 || (counts_[Pluses] > 0 && !plusIsSign()) || areSpacedAlike ||
           (isDeclaredText && counts_[BareExponents] > 0);
}

/// 1.2015 and 1.2031 are rates of exchange, and so may a lone 10.2020 be.
bool NumberEvidence::areMonths() const {
    return counts_[Months] == count() &&
           (counts_[WideMonths] > 1 || counts_[ZeroCodes] > 0 || months_.least < months_.most);
}

bool NumberEvidence::sortAsText() const {
    return size_t{counts_[LongCodes]} * 2 > count() ||
           (widths_.least == widths_.most && counts_[NotInts] + counts_[Negatives] == 0);
}

bool NumberEvidence::areQuantities() const {
    return counts_[Quantities] > 0 ||
           (fractions_.least == fractions_.most && fractions_.most > 1 && counts_[ZeroFractions] > 0);
}

bool NumberEvidence::areAllEnclosed() const {
    return counts_[Enclosed] == count() && count() > 0 && !hasMarks() && units_.empty();
}

bool NumberEvidence::areWhole(char mark) const {
    // 1,234 was counted as a whole number, which it is not beside decimal commas.
    return counts_[NotInts] == 0 && (counts_[OpenCommas] == 0 || mark == '.');
}

/// Whether numbers like 1.200 stand beside whole ones, all below a thousand. Prices have their decimals in
/// every cell. Measurements may not, but whoever writes 950 for one does not pad the next to 1.200.
/// Nor does a price in dollars have a third decimal that is mostly 0, as one in pesos has.
bool NumberEvidence::pointsMayGroup() const {
    if (units_ == "$" && counts_[PaddedOpenPoints] * 2 > counts_[OpenPoints])
        return true;
    if (counts_[OpenPoints] == 0 || wholeDigits_.most == 0 || wholeDigits_.most > 3 || units_ == "%")
        return false;
    return !units_.empty() || (wholeDigits_.most == 3 && counts_[PaddedOpenPoints] > 0);
}

char NumberEvidence::markFor(char fileMark, bool semicolons) const {
    if (counts_[OnlyWithPoint] + counts_[OnlyWithComma] > 0)
        return provenMark();
    // Other columns settle it only where they agree with the custom that goes with the separator.
    if (counts_[OpenPoints] + counts_[OpenCommas] > 0 && (semicolons || counts_[OpenCommas] > 0))
        return fileMark == (semicolons ? ',' : '.') ? fileMark : '\0';
    if (semicolons)
        return fileMark;
    // 3.000 € is no standard spelling, and $3.459 is a price of fuel.
    if (counts_[OpenPoints] > 0 && !units_.empty() && units_ != "%" &&
        !impliesDecimalPoint({.unit = units_, .unitIsFirst = true}))
        return fileMark;
    if (pointsMayGroup())
        return fileMark == '.' ? '.' : '\0';
    // 1.234 is a standard spelling, which another column's commas put in doubt but do not overrule.
    return fileMark == ',' ? 0 : '.';
}

Spelling NumberEvidence::spelling(char givenMark, char fileMark, bool semicolons) const {
    Spelling spelling{.decimalMark = givenMark != 0 ? givenMark : markFor(fileMark, semicolons),
                      .units = units_,
                      .plusIsSign = counts_[Pluses] + counts_[SignedFractions] > 0 && plusIsSign()};
    // Where nothing speaks for the mark, a late "1,234" must not quietly become a thousand.
    spelling.grouped = spelling.decimalMark != '.' || givenMark != 0 || fileMark != 0 || !units_.empty() ||
                       hasMarks() || counts_[Grouped] + counts_[Enclosed] + counts_[WideMinuses] > 0;
    return spelling;
}

}
