#pragma once

#include "app/serve/module/exchange.h"
#include "app/serve/serve_options.h"

#include <QHttpServer>
#include <QThreadPool>

namespace rowflow {

/// Takes requests over HTTP, one to a connection, within limits of size, number and time.
class Listener {
public:
    /// Called on other threads, for many requests at once.
    using Handler = std::function<ApiReply(const ApiRequest&)>;

    /// Throws an Error if it cannot listen.
    Listener(const ServeOptions& options, Handler handler);

    /// Such as "http://127.0.0.1:8081".
    const std::string& address() const { return address_; }

private:
    void take(const QHttpServerRequest& request, QHttpServerResponder&& responder);

    const std::string token_;
    const Handler handler_;
    std::string address_;
    QHttpServer server_;
    QThreadPool readers_;
    /// Apart, since a POST may wait for its table to load.
    QThreadPool changers_;
};

}
