#pragma once

#include "runtime/values/decimal.h"

#include <string_view>

namespace rowflow {

/// What one cell may be in any spelling, before its column's type is known.
enum class CellKind : uint8_t { Empty, Text, Number, Time, Bool };

/// A word that may mean NULL counts as empty.
CellKind kindOfCell(std::string_view cell);

/// Whether the cell is a number, time or bool.
inline bool readsAsValue(std::string_view cell) {
    return kindOfCell(cell) > CellKind::Text;
}

/// The cell's number, if it has one with this decimal mark. That of a duration is its seconds.
std::optional<Decimal> numberInCell(std::string_view cell, char decimalMark);

}
