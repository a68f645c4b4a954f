#pragma once

#include "connections/formats/inference/cell_kind.h"
#include "connections/formats/inference/column_sums.h"
#include "connections/formats/inference/table_words.h"

namespace rowflow {

using RowCells = std::span<const std::string_view>;

inline bool isEmptyCell(std::string_view cell) {
    return cell.empty();
}

inline bool isTextCell(std::string_view cell) {
    return kindOfCell(cell) == CellKind::Text;
}

inline long double plainValueOf(const CellNumber& number) {
    return number.readings[number.readings[0] ? 0 : 1].value_or(CellNumber::Reading()).value;
}

/// The label among the first cells that have anything in them, and its column.
std::pair<RowLabel, size_t> labelIn(RowCells cells);

/// Its first cells that have anything in them, for a message.
std::string shownRow(RowCells cells);

}
