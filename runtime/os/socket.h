#pragma once

#include <sys/types.h>

#include <optional>

namespace rowflow {

/// Has the system notice within a minute that the other end of an idle TCP connection is gone.
void keepAlive(int connection);

/// The user who holds the other end of a TCP connection open. Nothing if that is not on this machine, or has
/// been closed.
std::optional<uid_t> userOfPeer(int connection);

}
