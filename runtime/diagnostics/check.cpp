#include "runtime/diagnostics/check.h"

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

namespace rowflow {

void failCheck(const char* condition, const char* file, int line) {
    throw std::logic_error(fmt::format("internal error: {} does not hold at line {} of {}. This is a bug in "
                                       "Rowflow or a plugin, and not in the flow.",
                                       condition, line, std::filesystem::path(file).filename().string()));
}

}
