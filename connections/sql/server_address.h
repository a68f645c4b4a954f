#pragma once

#include "connections/sql/session_pool.h"

namespace rowflow {

/// What the settings of `serverSettings` and their `url` come to.
struct ServerAddress {
    enum class Tls : uint8_t { Off, IfRequired, Encrypt, Authority, Verify };

    /// The first of `schemes` is the connection's type. Throws FlowError, which never shows the URL.
    ServerAddress(const Json& settings, std::string_view product, const std::vector<std::string>& schemes,
                  int usualPort);

    bool isSocket() const { return host.starts_with('/'); }

    /// Throws FlowError if the URL has a parameter that is not among these.
    void refuseOptionsBut(const std::vector<std::string_view>& known) const;

    /// A server at this address.
    Server server(std::function<std::unique_ptr<Session>(Access)> connect) const;
    /// For a failure to connect, with what to do if TLS was the trouble.
    SqlError connectError(std::string_view given) const;

    std::string title;
    std::string resource;
    /// For PostgreSQL it may be a list with commas, and `ports` then has one port for all or one for each.
    std::string host;
    std::string ports;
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
    /// A URL gave a user and no password, which may therefore be in `user`.
    bool hidesUser = false;
};

/// Of libpq's `options`, those that can select rows: the search path and an application's own variables.
std::string variablesIn(std::string_view options);

}
