#pragma once

#include "runtime/values/calendar.h"
#include "runtime/values/decimal.h"
#include "runtime/values/spelling.h"
#include "runtime/values/type.h"

#include <string_view>
#include <type_traits>

namespace rowflow {

/// How a column holds its cells.
enum class Encoding : uint8_t {
    /// As values of its type.
    Value,
    /// As text, converted only where a value is needed. A cell may stray from the type, as in SQLite.
    Spelled,
};

/// What the first rows of a source showed of a column. Later rows may differ.
struct SampleFacts {
    /// Nobody declared the type, so the cells, which are Spelled, may really be codes.
    bool isGuess = false;
    /// Some cells are not of the type.
    bool hasStrays = false;
    /// Every number was whole.
    bool isWhole = false;
    /// Its numbers are quantities and no codes.
    bool isQuantity = false;
    /// Text that nobody declared, whose cells may be numbers or times. See `looks.h` for their order.
    bool looksOrdered = false;

    bool operator==(const SampleFacts&) const = default;
};

/// Which texts a database takes for one key: those that `write` makes equal.
struct Collation {
    /// To follow "as text, ", such as "ignoring case". Cache stores file answers under it.
    std::string_view description;
    /// Writes at most `text.size() * 2 + 64` bytes, and returns their end.
    char* (*write)(std::string_view text, char* out);
};

/// SQLite's NOCASE, and the same for all of Unicode.
extern const Collation ignoringAsciiCase;
extern const Collation ignoringCase;

/// Three things: the logical type, how the cells are encoded, and what a sample showed.
struct ColumnType {
    Type type = Type::Text;
    Encoding encoding = Encoding::Value;
    /// How a cell that is held as text gives its value.
    Spelling spelling;
    SampleFacts sample;
    /// For text that its database does not compare byte by byte.
    const Collation* collation = nullptr;

    /// The type of the cells as they are stored.
    Type storage() const { return encoding == Encoding::Value ? type : Type::Text; }
    /// The sample had no value, so the cells take the type of whatever they meet.
    bool isUnknown() const { return type == Type::Text && sample.isGuess; }
    /// Its source declared the type, and gives the cells as text.
    bool isSpelledAsDeclared() const { return encoding == Encoding::Spelled && !sample.isGuess; }
    /// Whether a new table needs a column of text to keep the cells as they are.
    bool needsTextColumn() const;

    bool operator==(const ColumnType&) const = default;
};

ColumnType guessedType(Type type, Spelling spelling = {});
ColumnType unknownType(Spelling spelling = {});

/// Calls `visit(std::type_identity<T>())` with the C++ type that stores a value of `type`.
/// Text, JSON (as compact text) and bytes are all `std::string_view`.
template <class Visitor>
decltype(auto) visitStorage(Type type, Visitor&& visit) {
    switch (type) {
    case Type::Bool:
        return visit(std::type_identity<bool>());
    case Type::Int:
        return visit(std::type_identity<int64_t>());
    case Type::Decimal:
        return visit(std::type_identity<Decimal>());
    case Type::Float:
        return visit(std::type_identity<double>());
    case Type::Date:
        return visit(std::type_identity<Date>());
    case Type::Timestamp:
        return visit(std::type_identity<Timestamp>());
    case Type::Instant:
        return visit(std::type_identity<Instant>());
    case Type::Time:
        return visit(std::type_identity<TimeOfDay>());
    case Type::Interval:
        return visit(std::type_identity<Interval>());
    default:
        return visit(std::type_identity<std::string_view>());
    }
}

constexpr bool isStoredAsView(Type type) {
    return type == Type::Text || type == Type::Json || type == Type::Bytes;
}

/// The type of a column that takes cells from both: the wider number or time, else text.
ColumnType commonType(const ColumnType& a, const ColumnType& b);

}
