#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// The logical type. Users know Interval as `duration`. Time is a time of day, and Json holds whatever is
/// nested. A new type needs a name, a storage in `visitStorage` and a row in the table of comparisons.
enum class Type : uint8_t {
    Text,
    Bool,
    Int,
    Decimal,
    Float,
    Date,
    Timestamp,
    Instant,
    Json,
    Bytes,
    Interval,
    Time
};
inline constexpr size_t typeCount = static_cast<size_t>(Type::Time) + 1;

std::string_view typeName(Type type);
std::optional<Type> typeNamed(std::string_view name);

/// The names of the types that a column can have.
std::vector<std::string> columnTypeNames();

constexpr bool isNumber(Type type) {
    return type == Type::Int || type == Type::Decimal || type == Type::Float;
}

/// A point in the calendar, which a time of day is not.
constexpr bool isTime(Type type) {
    return type == Type::Date || type == Type::Timestamp || type == Type::Instant;
}

/// A time of day or a duration, both of which are written like 9:57:00.
constexpr bool isClock(Type type) {
    return type == Type::Time || type == Type::Interval;
}

}
