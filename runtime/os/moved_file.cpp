#include "runtime/os/moved_file.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/os/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace rowflow {
namespace {

/// False if the name is taken.
bool tryToMove(const std::filesystem::path& from, const std::filesystem::path& to) {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0)
        return true;
    std::error_code problem(errno, std::generic_category());
    // NFS does not know that flag.
    if ((problem == std::errc::cross_device_link || problem == std::errc::invalid_argument) &&
        std::filesystem::copy_file(from, to, problem)) {
        const Descriptor copy(::open(to.c_str(), O_RDONLY | O_CLOEXEC));
        if (::fsync(copy.number()) == 0 && ::unlink(from.c_str()) == 0)
            return true;
        problem = {errno, std::generic_category()};
    }
    if (problem != std::errc::file_exists)
        throw RunError("cannot move {} to {}: {}. Move it by hand, or the next run reads it again.",
                       from.string(), to.string(), problem.message());
    return false;
}

}

void moveWithoutReplacing(const std::filesystem::path& from, const std::filesystem::path& to) {
    const std::string name = to.filename();
    const size_t ending = std::min(name.find('.', 1), name.size());
    std::filesystem::path free = to;
    for (int number = 2; !tryToMove(from, free); ++number)
        free.replace_filename(fmt::format("{} ({}){}", name.substr(0, ending), number, name.substr(ending)));
}

bool mayChangeFolder(const std::filesystem::path& folder) {
    return ::access(folder.empty() ? "." : folder.c_str(), W_OK | X_OK) == 0;
}

}
