#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

namespace rowflow {

/// In nanoseconds, or 0 where there is no such file. Unlike the time of modification, `cp -p` cannot set it
/// back; but it also moves with the file's rights and names.
inline int64_t changeTimeOf(const std::string& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 ? status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec
                                              : 0;
}

}
