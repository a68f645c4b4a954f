#pragma once

#include "runtime/values/json.h"

#include <QNetworkProxy>
#include <QSslConfiguration>
#include <QUrl>

#include <map>
#include <optional>

namespace rowflow {

/// How a connection reaches its servers: through which proxy, and with which certificates.
class Route {
public:
    /// `settings` has those of `trafficSettings`. Throws SettingError.
    explicit Route(const Json& settings);

    const QNetworkProxy& proxyFor(const QUrl& url);
    /// Whether the proxy takes the requests themselves. Otherwise there is none, or it makes a tunnel.
    bool isRelayed(const QUrl& url);
    const QSslConfiguration& tls();

private:
    std::optional<QNetworkProxy> proxy_;
    std::map<std::string, QNetworkProxy> proxiesByOrigin_;
    /// Made on first use, since that loads OpenSSL.
    std::optional<QSslConfiguration> tls_;
};

}
