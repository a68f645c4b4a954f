#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace rowflow {

/// Both are followed by padding, so they are compared in whole words, with no call.
inline bool isSameKey(std::string_view a, std::string_view b) {
    if (a.size() != b.size() || a.empty())
        return a.size() == b.size();
    const auto difference = [&](size_t at) {
        uint64_t first = 0;
        uint64_t second = 0;
        std::memcpy(&first, a.data() + at, 8);
        std::memcpy(&second, b.data() + at, 8);
        return first ^ second;
    };
    if (a.size() <= 8)
        return difference(0) << (64 - 8 * a.size()) == 0;
    if (a.size() > 32)
        return a == b;
    // The words overlap, which saves a branch on the length.
    const size_t last = a.size() - 8;
    return (difference(0) | difference(last / 3) | difference(last - last / 3) | difference(last)) == 0;
}

}
