#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace rowflow {

/// "1,200".
inline std::string digitsOf(uint64_t count) {
    return fmt::format("{}", fmt::group_digits(count));
}

/// "1 row", "1,200 rows".
inline std::string countOf(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", digitsOf(count), noun, count == 1 ? "" : "s");
}

}
