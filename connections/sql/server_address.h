#pragma once

#include "connections/sql/session_pool.h"

namespace rowflow {

/// What the settings of `serverSettings` and their `url` come to.
struct ServerAddress {
    enum class Tls : uint8_t { Off, IfRequired, Encrypt, Verify };

    /// The first of `schemes` is the connection's type. Throws FlowError, which never shows the URL.
    ServerAddress(const Json& settings, std::string_view product, const std::vector<std::string>& schemes,
                  int usualPort);

    bool isSocket() const { return host.starts_with('/'); }

    /// A server at this address.
    Server server(std::function<std::unique_ptr<Session>(Access)> connect) const;
    /// For a failure to connect, with what to do if TLS was the trouble.
    SqlError connectError(std::string_view reason) const;

    std::string title;
    std::string resource;
    std::string host;
    int port = 0;
    std::string database;
    std::string user;
    std::string password;
    Tls tls = Tls::Verify;
    std::string caFile;
    std::string certificateFile;
    std::string keyFile;
    int connectSeconds = 0;
    /// The URL's other parameters.
    std::map<std::string, std::string> options;
};

/// Of libpq's `options`, those that can select rows: the search path and an application's own variables.
std::string variablesIn(std::string_view options);

}
