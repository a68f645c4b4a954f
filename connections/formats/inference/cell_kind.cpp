#include "connections/formats/inference/cell_kind.h"

#include "connections/formats/inference/column_evidence.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/intervals.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

namespace rowflow {
namespace {

std::optional<Decimal> amountIn(std::string_view cell, char decimalMark) {
    static const Spelling withPoint = anyAmount('.');
    static const Spelling withComma = anyAmount(',');
    Decimal number{};
    if (!parseDecimal(cell, decimalMark == '.' ? withPoint : withComma, number))
        return std::nullopt;
    return number;
}

}

CellKind kindOfCell(std::string_view cell) {
    cell = trimAscii(cell);
    if (isUsualNullWord(cell) || cell == "\\N")
        return CellKind::Empty;
    if (std::ranges::none_of(cell, isDigit))
        return isBoolWord(cell) ? CellKind::Bool : CellKind::Text;
    if (amountIn(cell, '.') || amountIn(cell, ','))
        return CellKind::Number;
    const Look::Kind kind = lookOf(cell, {}).kind;
    return kind == Look::Time || kind == Look::Clock || isAmbiguousDate(cell) ? CellKind::Time
                                                                              : CellKind::Text;
}

std::optional<Decimal> numberInCell(std::string_view cell, char decimalMark) {
    if (const std::optional<Decimal> amount = amountIn(cell, decimalMark))
        return amount;
    const std::optional<Interval> duration = isPlainlyDuration(cell) ? parseDuration(cell, {}) : std::nullopt;
    return duration ? std::optional(Decimal{nominalMicros(*duration), 6}) : std::nullopt;
}

}
