#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// Interval exists only inside expressions: no column of a port has it.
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
    Interval
};

std::string_view typeName(Type type);
std::optional<Type> typeNamed(std::string_view name);

/// The names of the types that a column can have.
std::vector<std::string> columnTypeNames();

constexpr bool isNumber(Type type) {
    return type == Type::Int || type == Type::Decimal || type == Type::Float;
}

constexpr bool isTime(Type type) {
    return type == Type::Date || type == Type::Timestamp || type == Type::Instant;
}

}
