#include "runtime/columns/column_type.h"

#include "runtime/values/amount_text.h"

#include "runtime/text/ascii.h"
#include "runtime/values/amount_text.h"

#include <QList>
#include <QString>

#include <algorithm>

namespace rowflow {
namespace {

/// The first's spelling stays, so that a row's own cells keep their text. An open mark stays open.
Spelling commonSpelling(Spelling a, const Spelling& b) {
    a.decimalMark = b.decimalMark == 0 ? '\0' : a.decimalMark;
    a.grouped |= b.grouped;
    addUnits(a.units, b.units);
    a.plusIsSign |= b.plusIsSign;
    a.shortYears |= b.shortYears;
    a.hasOffsets |= b.hasOffsets;
    a.americanZones |= b.americanZones;
    a.hasGivenNulls |= b.hasGivenNulls;
    a.textCells = std::max(a.textCells, b.textCells);
    return a;
}

/// Text is never respelled, so what its sources spell differently is left open.
ColumnType commonText(const ColumnType& a, const ColumnType& b) {
    const auto hasValues = [](const ColumnType& type) {
        return type.sample.looksOrdered || isNumber(type.type) || isTime(type.type) || isClock(type.type);
    };
    ColumnType common{.spelling = commonSpelling(a.spelling, b.spelling),
                      .sample = {.looksOrdered = hasValues(a) || hasValues(b)}};
    Spelling& spelling = common.spelling;
    spelling.textCells = TextCells::None;
    if (a.spelling.decimalMark != b.spelling.decimalMark)
        spelling.decimalMark = 0;
    if (a.spelling.dateOrder != b.spelling.dateOrder)
        spelling.dateOrder = DateOrder::Unknown;
    if (a.spelling.dateFormat != b.spelling.dateFormat)
        spelling.dateFormat.clear();
    return common;
}

}

const Collation ignoringAsciiCase{
    "ignoring ASCII case", [](std::string_view text, char* out) {
        return std::ranges::transform(text, out, [](char c) { return lowerAscii(c); }).out;
    }};

const Collation ignoringCase{"ignoring case", [](std::string_view text, char* out) {
                                 if (isAllAscii(text))
                                     return ignoringAsciiCase.write(text, out);
                                 // Character by character, as databases do, so that the lower case of a
                                 // letter never depends on its place.
                                 const QList<uint> characters = QString::fromUtf8(text).toUcs4();
                                 std::u32string lower;
                                 for (const uint character : characters)
                                     lower += QChar::toLower(static_cast<char32_t>(character));
                                 return std::ranges::copy(QString::fromStdU32String(lower).toUtf8(), out).out;
                             }};

bool ColumnType::needsTextColumn() const {
    return sample.hasStrays || spelling.textCells == TextCells::All || areSeveralUnits(spelling.units);
}

ColumnType guessedType(Type type, Spelling spelling) {
    return {type, Encoding::Spelled, std::move(spelling), {.isGuess = true}};
}

ColumnType unknownType(Spelling spelling) {
    return guessedType(Type::Text, std::move(spelling));
}

ColumnType commonType(const ColumnType& a, const ColumnType& b) {
    if (a == b)
        return a;
    if (a.isUnknown() && !isStoredAsView(b.type)) {
        ColumnType common = guessedType(b.type, b.spelling);
        common.sample.hasStrays = b.sample.hasStrays;
        common.sample.isWhole = b.sample.isWhole || b.type == Type::Int;
        common.sample.isQuantity = b.sample.isQuantity;
        return common;
    }
    if (b.isUnknown() && !isStoredAsView(a.type))
        return commonType(b, a);
    const auto isLocalTime = [](Type type) { return type == Type::Date || type == Type::Timestamp; };
    ColumnType common;
    if (a.type == b.type || (isLocalTime(a.type) && isLocalTime(b.type)))
        common.type = std::max(a.type, b.type);
    else if (isNumber(a.type) && isNumber(b.type))
        common.type = Type::Decimal;
    else if (isClock(a.type) && isClock(b.type))
        common.type = Type::Interval;
    if (common.type == Type::Text)
        return commonText(a, b);

    // Spellings keep every cell as it is, which a conversion to one type of value might not.
    const bool floatsMix = (a.type == Type::Float) != (b.type == Type::Float);
    common.encoding = std::max({a.encoding, b.encoding, floatsMix ? Encoding::Spelled : Encoding::Value});
    common.sample.isGuess = a.sample.isGuess || b.sample.isGuess;
    common.sample.hasStrays = a.sample.hasStrays || b.sample.hasStrays;
    common.sample.isWhole = (a.sample.isWhole || a.type == Type::Int) &&
                            (b.sample.isWhole || b.type == Type::Int) && common.encoding != Encoding::Value;
    common.sample.isQuantity = a.sample.isQuantity || b.sample.isQuantity;
    common.spelling = commonSpelling(a.spelling, b.spelling);
    return common;
}

}
