#pragma once

#include "connections/http/module/http_message.h"
#include "runtime/values/json.h"

#include <QNetworkProxy>
#include <QSslConfiguration>

#include <list>
#include <optional>
#include <stop_token>

class QNetworkAccessManager;
class QNetworkReply;

namespace rowflow {

/// What came of sending a request once.
struct Attempt {
    HttpReply reply;
    /// Why there is no whole reply, to follow the service's name. Empty if there is one.
    std::string problem;
    std::string remedy;
    bool mayPass = true;
    bool mayHaveArrived = true;
};

/// Sends each request once and at once: it has no queue, follows no redirect and keeps no cookie.
/// After its construction only one thread, with an event loop, may use it.
class Transport {
public:
    /// Throws an Error for a bad `proxy` or `caFile`.
    explicit Transport(const Json& settings);
    ~Transport();

    size_t active() const { return exchanges_.size(); }
    void start(const HttpRequest& request, std::stop_token unwanted, std::function<void(Attempt)> done);
    /// Ends the exchanges that are past their deadline or no longer wanted.
    void sweep();

private:
    struct Lane {
        std::unique_ptr<QNetworkAccessManager> manager;
        int active = 0;
    };

    struct Exchange {
        QNetworkReply* reply;
        Lane* lane;
        HttpClock::time_point deadline;
        std::stop_token unwanted;
        std::function<void(Attempt)> done;
        Attempt attempt;
    };

    Lane& freeLane();
    const QNetworkProxy& proxyFor(const QUrl& url);
    QNetworkRequest prepare(const HttpRequest& request);
    void receive(Exchange& exchange) const;
    void finish(std::list<Exchange>::iterator exchange);

    std::chrono::milliseconds timeout_;
    size_t mostReplyBytes_;
    std::optional<QNetworkProxy> proxy_;
    std::map<std::string, QNetworkProxy> proxiesByOrigin_;
    std::optional<QSslConfiguration> tls_;
    std::list<Exchange> exchanges_;
    std::list<Lane> lanes_;
};

}
