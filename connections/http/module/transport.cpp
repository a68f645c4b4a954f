#include "connections/http/module/transport.h"

#include "connections/http/module/login.h"
#include "connections/http/module/urls.h"

#include <QCoreApplication>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

/// It may be in the middle of a call of its own.
void discard(std::unique_ptr<Channel> channel) {
    channel->close();
    channel.release()->deleteLater();
}

void setHeader(HttpHeaders& headers, const std::string& name, const std::string& value) {
    std::erase_if(headers, [&](const auto& header) { return equalIgnoringAsciiCase(header.first, name); });
    headers.emplace_back(name, value);
}

}

Transport::Transport(const Json& settings)
    : timeout_(settings["timeoutMs"].toInt()), mostReplyBytes_(settings["maxReplyMb"].toInt() << 20),
      route_(settings) {}

std::string Transport::bytesOf(const HttpRequest& request) {
    const QUrl& url = request.url;
    HttpHeaders headers{{"Host", url.authority(QUrl::FullyEncoded).toStdString()},
                        {"User-Agent", "Rowflow/" + QCoreApplication::applicationVersion().toStdString()},
                        {"Accept", "application/json"},
                        {"Accept-Encoding", "gzip, deflate"},
                        {"Accept-Language", "*"}};
    if (request.method != "GET")
        headers.emplace_back("Content-Type", "application/json");
    const bool isRelayed = route_.isRelayed(url);
    if (const QNetworkProxy& proxy = route_.proxyFor(url); isRelayed && !proxy.user().isEmpty())
        headers.emplace_back("Proxy-Authorization",
                             basicCredentials(proxy.user().toStdString(), proxy.password().toStdString()));
    for (const auto& [name, value] : request.headers)
        setHeader(headers, name, value);
    if (request.method != "GET")
        setHeader(headers, "Content-Length", std::to_string(request.body.size()));

    const std::string path = url.path(QUrl::FullyEncoded).toStdString();
    std::string bytes = fmt::format("{} {}{}{}{} HTTP/1.1\r\n", request.method,
                                    isRelayed ? originOf(url) : "", path.empty() ? "/" : path,
                                    url.hasQuery() ? "?" : "", url.query(QUrl::FullyEncoded).toStdString());
    for (const auto& [name, value] : headers)
        bytes.append(name).append(": ").append(value).append("\r\n");
    return bytes.append("\r\n").append(request.body);
}

Transport::ChannelPtr Transport::takeIdle(const HttpRequest& request) {
    // Servers close a connection that has rested for some seconds, and what crosses with that is lost.
    const auto patience = request.repetition == Repetition::Harmless ? 60s : 1s;
    const std::string origin = originOf(request.url);
    for (size_t index = idle_.size(); index-- > 0;) {
        if (idle_[index]->origin() != origin)
            continue;
        ChannelPtr channel = std::move(idle_[index]);
        idle_.erase(idle_.begin() + static_cast<ptrdiff_t>(index));
        if (channel->isReusable(patience))
            return channel;
        discard(std::move(channel));
    }
    return nullptr;
}

void Transport::start(const HttpRequest& request, std::stop_token unwanted,
                      std::function<void(Attempt)> done) {
    const auto exchange =
        exchanges_.insert(exchanges_.end(), {request.url, bytesOf(request), HttpClock::now() + timeout_,
                                             std::move(unwanted), std::move(done), takeIdle(request)});
    exchange->mayTryAfresh = exchange->channel && request.repetition == Repetition::Harmless;
    transmit(exchange);
}

void Transport::transmit(Exchanges::iterator exchange) {
    if (!exchange->channel)
        exchange->channel = std::make_unique<Channel>(route_, exchange->url);
    exchange->channel->send(exchange->bytes, mostReplyBytes_, [this, exchange](Channel::Outcome outcome) {
        if (exchange->channel->hasHeard() || !std::exchange(exchange->mayTryAfresh, false))
            return finish(exchange, std::move(outcome));
        discard(std::move(exchange->channel));
        transmit(exchange);
    });
}

void Transport::sweep() {
    const HttpClock::time_point now = HttpClock::now();
    for (auto next = exchanges_.begin(); next != exchanges_.end();) {
        const auto exchange = next++;
        if (now < exchange->deadline && !exchange->unwanted.stop_requested())
            continue;
        finish(exchange, Breakdown{fmt::format("did not answer within {} ms", timeout_.count()),
                                   "Raise \"timeoutMs\" if it is only slow."});
    }
}

void Transport::finish(Exchanges::iterator exchange, Channel::Outcome outcome) {
    Attempt attempt{std::move(outcome), exchange->channel->hasSent()};
    if (std::holds_alternative<HttpReply>(attempt.outcome))
        idle_.push_back(std::move(exchange->channel));
    else
        discard(std::move(exchange->channel));
    const auto done = std::move(exchange->done);
    exchanges_.erase(exchange);
    done(std::move(attempt));
}

}
