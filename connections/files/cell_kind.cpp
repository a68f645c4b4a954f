#include "connections/files/cell_kind.h"

#include "connections/files/column_evidence.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

namespace rowflow {

CellKind kindOfCell(std::string_view cell) {
    cell = trimAscii(cell);
    if (isUsualNullWord(cell) || cell == "\\N")
        return CellKind::Empty;
    if (std::ranges::none_of(cell, isDigit))
        return isBoolWord(cell) ? CellKind::Bool : CellKind::Text;
    if (numberInCell(cell, '.') || numberInCell(cell, ','))
        return CellKind::Number;
    return parseTime(cell, {}) || isAmbiguousDate(cell) || isPlainlyDuration(cell) ? CellKind::Time
                                                                                   : CellKind::Text;
}

std::optional<Decimal> numberInCell(std::string_view cell, char decimalMark) {
    static const Spelling withPoint = anyAmount('.');
    static const Spelling withComma = anyAmount(',');
    Decimal number{};
    if (!parseDecimal(cell, decimalMark == '.' ? withPoint : withComma, number))
        return std::nullopt;
    return number;
}

}
