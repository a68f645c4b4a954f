#include "runtime/os/pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace rowflow {

std::optional<Pipe> makePipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        return std::nullopt;
    return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

void resizePipe(int descriptor, int bytes) {
    ::fcntl(descriptor, F_SETPIPE_SZ, bytes);
}

ssize_t peekPipe(int descriptor, std::span<char> bytes) {
    const std::optional<Pipe> copy = makePipe();
    if (!copy)
        return -1;
    const bool isCopied = ::tee(descriptor, copy->writer.number(), bytes.size(), SPLICE_F_NONBLOCK) > 0;
    return isCopied ? ::read(copy->reader.number(), bytes.data(), bytes.size()) : 0;
}

}
