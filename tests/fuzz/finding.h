#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

namespace rowflow::test {

/// Stops the fuzzer, which then saves its input, unless the two are the same.
inline void requireSame(std::string_view what, std::string_view first, std::string_view second) {
    if (first == second)
        return;
    fmt::print(stderr, "{} differ:\n{}\n---\n{}\n", what, first, second);
    std::abort();
}

}
