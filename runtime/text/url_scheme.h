#pragma once

#include <string_view>

namespace rowflow {

/// "s3" for s3://bucket/key. Empty for a path that is no URL.
inline std::string_view schemeOf(std::string_view path) {
    const std::string_view start =
        path.substr(0, path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+"));
    return path.substr(start.size()).starts_with("://") ? start : std::string_view();
}

}
