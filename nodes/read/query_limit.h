#pragma once

#include "runtime/values/json.h"

#include <optional>

namespace rowflow {

/// A query's own LIMIT, TOP or FETCH FIRST, which counts the rows of earlier runs too.
struct QueryLimit {
    uint64_t rows = 0;
    /// It takes the last rows of some order, which may well be the newest.
    bool isDescending = false;
};

std::optional<QueryLimit> limitOf(std::string_view query, const std::vector<Json>& parameters);

}
