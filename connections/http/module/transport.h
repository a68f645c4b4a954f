#pragma once

#include "connections/http/module/channel.h"

#include <list>
#include <stop_token>

namespace rowflow {

/// What came of sending a request once.
struct Attempt {
    Channel::Outcome outcome;
    bool mayHaveArrived = true;
};

/// Sends each request once and at once: it has no queue, follows no redirect and keeps no cookie.
/// After its construction only one thread, with an event loop, may use it.
///
/// QNetworkAccessManager will not do in Qt 6.4: it sends requests again unasked, takes a packed reply that is
/// cut short for a whole one, and after a 103 leaves the real reply on the connection.
class Transport {
public:
    /// `settings` has those of `trafficSettings`. Throws SettingError.
    explicit Transport(const Json& settings);

    size_t active() const { return exchanges_.size(); }
    void start(const HttpRequest& request, std::stop_token unwanted, std::function<void(Attempt)> done);
    /// Ends the exchanges that are past their deadline or no longer wanted.
    void sweep();

private:
    using ChannelPtr = std::unique_ptr<Channel>;

    struct Exchange {
        QUrl url;
        std::string bytes;
        HttpClock::time_point deadline;
        std::stop_token unwanted;
        std::function<void(Attempt)> done;
        ChannelPtr channel;
        /// It is harmless, and its channel is one that the server may just have been closing.
        bool mayTryAfresh = false;
    };
    using Exchanges = std::list<Exchange>;

    std::string bytesOf(const HttpRequest& request);
    ChannelPtr takeIdle(const HttpRequest& request);
    void transmit(Exchanges::iterator exchange);
    void finish(Exchanges::iterator exchange, Channel::Outcome outcome);

    std::chrono::milliseconds timeout_;
    size_t mostReplyBytes_;
    Route route_;
    Exchanges exchanges_;
    /// The latest last. Some may have closed.
    std::vector<ChannelPtr> idle_;
};

}
