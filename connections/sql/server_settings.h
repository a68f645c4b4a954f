#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

/// `connectTimeoutMs`, `retries` and `maxConnections`.
Settings sessionSettings();

/// Where a server is and how to log in, and then `sessionSettings`.
Settings serverSettings(std::string_view scheme, int usualPort);

/// `connectTimeoutMs`, rounded up.
int connectSeconds(const Json& settings);

}
