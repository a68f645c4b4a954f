#pragma once

#include "runtime/columns/column_type.h"

#include <limits>

namespace rowflow {

struct TableName {
    std::string schema;
    std::string name;
    /// The name finds it without the schema.
    bool isVisible = true;
    auto operator<=>(const TableName&) const = default;
};

/// A column as its server describes it.
struct SqlColumn {
    std::string name;
    Type type = Type::Text;
    /// The server's own name for the type, with no length or precision.
    std::string typeName;
    /// The table and column that it comes straight from, if it does.
    TableName originTable;
    std::string originColumn;

    /// Text that the server compares under a collation, unlike an array or a time of day.
    bool isString = false;
    /// CHAR(n).
    bool isPadded = false;
    bool isUuid = false;
    /// A float of four bytes.
    bool isSingle = false;
    /// Bytes that arrive as \x and hexadecimal digits.
    bool isHex = false;

    // What it can hold.
    int64_t least = std::numeric_limits<int64_t>::min();
    int64_t most = std::numeric_limits<int64_t>::max();
    /// Digits after the point of a number or of the seconds. Below 0, a number ends in that many zeros.
    std::optional<int> scale;
    /// For a decimal: no number in it has more digits than Rowflow's decimal.
    bool hasFewDigits = false;
    /// The most characters of a text, or the exact size of bytes.
    std::optional<size_t> length;
    char32_t lastCharacter = 0x10FFFF;
    bool holdsNul = true;

    // As a key.
    /// Comparing it on the server finds every row that Rowflow would match.
    bool canFetch = false;
    bool isIndexed = false;
    const Collation* collation = nullptr;
    /// What stands for one key in a list of them.
    std::string keyMark = "?";

    /// A decimal whose scale is the widest, so that the zeros at its end say nothing.
    bool hasPaddedFraction = false;
    /// MySQL's client library can read it only as plain bytes.
    bool needsCast = false;

    /// For text: whether it is ordered by the values that it spells, and how it spells them.
    ColumnType textType;
    /// MySQL's ZEROFILL: a whole number has zeros in front up to this many digits.
    size_t filledDigits = 0;

    /// Time or Interval, for a column that travels as text.
    std::optional<Type> clockType;

    // What it takes, from `Session::addLimits`.
    /// The server would make something else of a text in another form.
    enum class Shape : uint8_t { Any, TimeOfDay, TimeWithZone, Duration, Year, Label, LabelSet };
    Shape shape = Shape::Any;
    /// Sorted. None where the server itself refuses all other texts.
    std::vector<std::string> labels;
    /// The decimal mark of PostgreSQL's money.
    char moneyMark = 0;
    /// Its currency.
    std::string moneyUnit;
    bool roundsJsonNumbers = false;
    /// For MySQL: the most bytes of a text or of bytes, and whether an index can have only their start.
    uint64_t mostBytes = 0;
    bool isLargeObject = false;
    /// For PostgreSQL: its whole type; a condition that holds if it keeps all of the text `v`; and the oid
    /// of the sequence that numbers it.
    std::string declaration;
    std::string keepsSql;
    std::string sequence;

    /// Numbers and times stay text, which is exact and keeps values such as NaN and zero dates.
    ColumnType columnType() const {
        if (clockType)
            return {*clockType, Encoding::Spelled};
        const bool isValue = isStoredAsView(type) || type == Type::Float;
        ColumnType own =
            type == Type::Text ? textType : ColumnType{type, isValue ? Encoding::Value : Encoding::Spelled};
        own.collation = collation;
        return own;
    }

    /// For a signed whole number.
    void setBits(int bits) {
        most = std::numeric_limits<int64_t>::max() >> (64 - bits);
        least = -most - 1;
    }
};

}
