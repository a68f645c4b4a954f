#include "connections/formats/inference/column_sums.h"

#include "connections/formats/inference/cell_kind.h"

#include <algorithm>
#include <cmath>

namespace rowflow {
namespace {

std::optional<CellNumber::Reading> readingOf(std::string_view cell, char decimalMark) {
    const std::optional<Decimal> number = numberInCell(cell, decimalMark);
    if (!number || number->scale < 0 || number->scale > Decimal::maxDigits)
        return std::nullopt;
    const auto divisor = static_cast<long double>(powersOfTen[number->scale]);
    return CellNumber::Reading{static_cast<long double>(number->units) / divisor, 1 / divisor};
}

unsigned significantDigits(const CellNumber::Reading& reading) {
    constexpr long double most = 1e15;
    auto units =
        static_cast<uint64_t>(std::llround(std::min(std::abs(reading.value / reading.step), most - 1)));
    while (units != 0 && units % 10 == 0)
        units /= 10;
    unsigned digits = 0;
    for (; units != 0; units /= 10)
        ++digits;
    return digits;
}

}

std::optional<CellNumber> CellNumber::of(std::string_view cell, size_t column) {
    const std::optional<Reading> withPoint = readingOf(cell, '.');
    const bool hasMark = std::ranges::any_of(cell, [](char c) { return c == '.' || c == ','; });
    const std::optional<Reading> withComma = hasMark ? readingOf(cell, ',') : withPoint;
    if (!withPoint && !withComma)
        return std::nullopt;
    return CellNumber{column, {withPoint, withComma}};
}

void ColumnSums::add(std::span<const CellNumber> row) {
    ++rows_;
    for (const CellNumber& number : row) {
        for (const size_t mark : {0, 1})
            sums_[number.column][mark] += number.readings[mark].value_or(CellNumber::Reading()).value;
    }
}

SumMatch ColumnSums::compare(std::span<const CellNumber> row, const ColumnSums& earlier,
                             Comparison comparison) const {
    SumMatch match{rows_ - earlier.rows_};
    match.isOutsized = !row.empty();
    const auto rows = static_cast<long double>(match.rows);
    for (const CellNumber& number : match.rows == 0 ? row.first(0) : row) {
        std::optional<unsigned> digits;
        bool isOutsized = false;
        for (const size_t mark : {0, 1}) {
            const std::optional<CellNumber::Reading>& reading = number.readings[mark];
            if (!reading || digits)
                continue;
            const long double all = sums_[number.column][mark];
            const long double sum = all - earlier.sums_[number.column][mark];
            const long double size = std::abs(reading->value);
            // A workbook's sums are binary fractions, cut to 15 digits.
            long double tolerance = (size + std::abs(all)) * 1e-13L + 1e-9L;
            if (comparison == Comparison::Rounded)
                tolerance += std::min(reading->step * (rows + 1) / 2, size / 500);
            else if (comparison == Comparison::Mean)
                tolerance += reading->step / 2;
            if (std::abs((comparison == Comparison::Mean ? sum / rows : sum) - reading->value) <= tolerance)
                digits = significantDigits(*reading);
            isOutsized = isOutsized || (sum != 0 && reading->value / sum > 0.9L);
        }
        match.isOutsized = match.isOutsized && isOutsized;
        match.missed += digits ? 0 : 1;
        match.matched += digits.value_or(0) > 0 ? 1 : 0;
        match.digits += digits.value_or(0);
    }
    return match;
}

}
