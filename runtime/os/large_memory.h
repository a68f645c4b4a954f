#pragma once

#include <memory>

namespace rowflow {

/// Zeroed memory, followed by `textPadding`. A large block is on huge pages where the system has them,
/// which makes filling it, and probing it at random, several times quicker.
std::shared_ptr<char[]> allocateLarge(size_t size);

}
