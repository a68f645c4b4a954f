#pragma once

#include "runtime/plan/registry.h"

namespace rowflow {

struct ServeOptions {
    /// With the server's connections and its state folder.
    Environment environment;
    /// An IP address. Empty for loopback, or for all of them where there is a token.
    std::string host;
    /// 0 takes any that is free.
    uint16_t port = 0;
    std::string token;
    /// PEM files. Empty for plain HTTP.
    std::string certificateFile;
    std::string keyFile;
    bool allowsSql = false;
    bool quiet = false;
};

/// What the module "serve" exports as `rowflowServe`. It returns only by throwing an Error.
using ServeFunction = void (*)(const ServeOptions& options, const Registry& registry);

}
