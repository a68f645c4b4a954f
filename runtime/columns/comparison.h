#pragma once

#include "runtime/columns/column_type.h"

// How two types compare, for expressions and keys alike. Both go by one table.

namespace rowflow {

enum class Comparing : uint8_t { ForEquality, ForOrder };

/// Files and SQLite write flags as 0 and 1.
inline bool mayBeFlag(const ColumnType& number, Type wanted) {
    return wanted == Type::Bool && isNumber(number.type) && number.encoding != Encoding::Value;
}

/// The type to which both sides are converted; none if they cannot be compared.
std::optional<Type> typeToCompare(const ColumnType& a, const ColumnType& b, Comparing purpose);

/// The `comparedType` of a part of a key. Keys never refuse each other: where an expression would, the probe
/// is read as the target's type.
Type typeToCompareKeys(const ColumnType& probe, const ColumnType& target, Comparing purpose);

/// The type in whose spelling keys and groups write cells of `type`: Decimal for all numbers, Timestamp for
/// all dates, and Text for what has only a spelling.
Type comparedType(Type type);

}
