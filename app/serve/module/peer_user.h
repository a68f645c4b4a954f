#pragma once

#include <sys/types.h>

#include <optional>

namespace rowflow {

/// The user who holds the other end of a TCP connection open. Nothing if that is not on this machine, or has
/// been closed.
std::optional<uid_t> userOfPeer(int connection);

}
