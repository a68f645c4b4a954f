#include "runtime/os/descriptor.h"

#include "runtime/os/staged_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>

namespace rowflow {

Descriptor::~Descriptor() {
    if (number_ >= 0)
        ::close(number_);
}

bool writeAll(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (errno == EAGAIN) {
            pollfd waiting{descriptor, POLLOUT, 0};
            ::poll(&waiting, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

std::string pathOfDescriptor(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

std::optional<int> descriptorNamed(const std::string& path) {
    for (const std::filesystem::path& name : linkChain(path)) {
        const std::string digits = name.filename().string();
        int number = 0;
        std::error_code absent;
        if (!digits.empty() &&
            std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr ==
                digits.data() + digits.size() &&
            std::filesystem::equivalent(name.parent_path(), "/proc/self/fd", absent))
            return number;
    }
    return std::nullopt;
}

bool dependsOnProcess(std::string_view path) {
    return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

void raiseDescriptorLimit() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void reserveStandardStreams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        // A new descriptor gets the lowest free number.
        if (::fcntl(stream, F_GETFD) < 0)
            ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

}
