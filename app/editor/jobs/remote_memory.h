#pragma once

#include "runtime/tables/connection.h"

#include <mutex>

namespace rowflow {

/// What servers have answered to previews, so that no preview asks the same again. Any thread may use it.
class RemoteMemory {
public:
    /// The same object for the same settings. It reads through `connection`, and cannot write.
    ConnectionPtr wrap(ConnectionPtr connection, const Json& settings);

private:
    std::mutex mutex_;
    std::map<std::string, ConnectionPtr> connections_;
};

}
