#pragma once

#include "runtime/columns/column_type.h"

namespace rowflow {

struct Field {
    std::string name;
    ColumnType type;
    bool operator==(const Field&) const = default;
};

/// The columns of a port, in order. Names are unique.
using Schema = std::vector<Field>;

std::vector<std::string> namesOf(const Schema& schema);
std::vector<ColumnType> typesOf(const Schema& schema);

/// The column with exactly this name, else the only one that differs just in letter case.
std::optional<size_t> findColumn(const Schema& schema, std::string_view name);

/// Throws a FlowError that gives the nearest name. `lead` is like "There is".
[[noreturn]] void refuseColumn(const Schema& schema, std::string_view name, std::string_view lead);

/// As `findColumn`, but throws a FlowError that gives the nearest name. `owner` is like "the input".
size_t requireColumn(const Schema& schema, std::string_view name, std::string_view owner = "the input");

}
