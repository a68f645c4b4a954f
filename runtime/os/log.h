#pragma once

#include "runtime/os/descriptor.h"

#include <fmt/format.h>

namespace rowflow {

/// Writes to standard error. A log that cannot be written does not change the outcome of the work.
template <class... Args>
void printLog(fmt::format_string<Args...> format, Args&&... args) {
    constexpr int standardError = 2;
    writeAll(standardError, fmt::format(format, std::forward<Args>(args)...));
}

}
