#pragma once

#include "runtime/os/descriptor.h"

#include <sys/types.h>

#include <span>

namespace rowflow {

/// Both ends are closed on exec.
struct Pipe {
    Descriptor reader;
    Descriptor writer;
};

/// Gives none and sets `errno` if it fails.
std::optional<Pipe> makePipe();

/// Asks that the pipe hold this many bytes, which the system may refuse.
void resizePipe(int descriptor, int bytes);

/// As `read`, but it leaves the bytes in the pipe and does not wait: an empty pipe gives 0.
ssize_t peekPipe(int descriptor, std::span<char> bytes);

}
