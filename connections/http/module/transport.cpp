#include "connections/http/module/transport.h"

#include "connections/http/module/login.h"
#include "connections/http/module/urls.h"
#include "runtime/flow/settings.h"

#include <QCoreApplication>
#include <QFile>
#include <QMetaEnum>
#include <QNetworkAccessManager>
#include <QNetworkReply>

namespace rowflow {
namespace {

/// One QNetworkAccessManager opens no more to a host, and would queue the rest unseen.
constexpr int connectionsPerManager = 6;

/// A body that cannot be rewound, which keeps Qt from sending it again when a connection drops.
class OneTimeBody : public QIODevice {
public:
    explicit OneTimeBody(std::string bytes) : bytes_(std::move(bytes)) { open(ReadOnly | Unbuffered); }

    qint64 size() const override { return std::ssize(bytes_); }
    bool reset() override { return false; }

private:
    qint64 readData(char* into, qint64 room) override {
        return static_cast<qint64>(bytes_.copy(into, room, pos()));
    }
    qint64 writeData(const char*, qint64) override { return -1; }

    std::string bytes_;
};

/// Qt would wait to be asked and then send the request again, which a body here does not allow. With TLS it
/// is the tunnel that logs in.
bool logsInByHeader(const QNetworkProxy& proxy, const QUrl& url) {
    return url.scheme() == "http" && proxy.type() == QNetworkProxy::HttpProxy && !proxy.user().isEmpty();
}

class ProxyFactory : public QNetworkProxyFactory {
public:
    explicit ProxyFactory(std::function<QNetworkProxy(const QUrl&)> choose) : choose_(std::move(choose)) {}

    QList<QNetworkProxy> queryProxy(const QNetworkProxyQuery& query) override {
        QNetworkProxy proxy = choose_(query.url());
        if (logsInByHeader(proxy, query.url()))
            proxy = {proxy.type(), proxy.hostName(), proxy.port()};
        return {proxy};
    }

private:
    std::function<QNetworkProxy(const QUrl&)> choose_;
};

std::optional<QNetworkProxy> proxyIn(const Json& settings) {
    const std::string& text = settings["proxy"].text();
    if (text.empty())
        return std::nullopt;
    if (text == "none")
        return QNetworkProxy(QNetworkProxy::NoProxy);
    const QUrl url(QString::fromStdString(text));
    if (url.scheme() != "http" || url.host().isEmpty() || !url.password().isEmpty())
        throw SettingError(
            "proxy", "it must be like http://user@host:port, or none. A password goes in \"proxyPassword\".");
    return QNetworkProxy(QNetworkProxy::HttpProxy, url.host(), url.port(80), url.userName(),
                         QString::fromStdString(settings["proxyPassword"].text()));
}

std::optional<QSslConfiguration> trusting(const std::string& caFile) {
    if (caFile.empty())
        return std::nullopt;
    QFile file(QString::fromStdString(caFile));
    const QList<QSslCertificate> authorities =
        file.open(QIODevice::ReadOnly) ? QSslCertificate::fromDevice(&file) : QList<QSslCertificate>();
    if (authorities.isEmpty())
        throw SettingError("caFile", fmt::format("{} is not a readable PEM file of certificates.", caFile));
    QSslConfiguration tls = QSslConfiguration::defaultConfiguration();
    tls.setCaCertificates(authorities);
    return tls;
}

/// Qt misses this where the last bytes and the end of the connection arrive together.
bool isShorterThanPromised(const QNetworkReply& source, const HttpReply& reply) {
    return reply.status != 204 && !source.hasRawHeader("Content-Encoding") &&
           !source.hasRawHeader("Transfer-Encoding") &&
           std::ssize(reply.body) < source.header(QNetworkRequest::ContentLengthHeader).toLongLong();
}

/// In words of our own, since Qt's may hold the URL.
void explain(QNetworkReply::NetworkError error, Attempt& attempt) {
    const auto neverArrived = [&](const char* problem, const char* remedy, bool mayPass) {
        attempt = {{}, problem, remedy, mayPass, false};
    };
    switch (error) {
    case QNetworkReply::ConnectionRefusedError:
        return neverArrived("refused the connection", "Check the address, and that the service is running.",
                            true);
    case QNetworkReply::HostNotFoundError:
        return neverArrived("was not found", "Check the address and the network.", true);
    case QNetworkReply::SslHandshakeFailedError:
        return neverArrived("could not agree on TLS", "Check that the address serves https.", false);
    case QNetworkReply::ProxyAuthenticationRequiredError:
        return neverArrived("lies behind a proxy that wants a password", "Check \"proxyPassword\".", false);
    case QNetworkReply::ProxyConnectionRefusedError:
    case QNetworkReply::ProxyNotFoundError:
        return neverArrived("lies behind a proxy that does not answer", "Check \"proxy\" or the system's.",
                            true);
    case QNetworkReply::RemoteHostClosedError:
    case QNetworkReply::ContentReSendError:
        attempt.problem = "closed the connection before its reply was complete";
        break;
    default:
        attempt.problem = fmt::format("gave no whole reply ({})",
                                      QMetaEnum::fromType<QNetworkReply::NetworkError>().valueToKey(error));
    }
    attempt.remedy = "Check the service and the network.";
}

}

Transport::Transport(const Json& settings)
    : timeout_(settings["timeoutMs"].toInt()), mostReplyBytes_(settings["maxReplyMb"].toInt() << 20),
      proxy_(proxyIn(settings)), tls_(trusting(settings["caFile"].text())) {}

Transport::~Transport() {
    for (const Exchange& exchange : exchanges_) {
        QObject::disconnect(exchange.reply, nullptr, exchange.lane->manager.get(), nullptr);
        exchange.reply->abort();
    }
}

Transport::Lane& Transport::freeLane() {
    for (Lane& lane : lanes_) {
        if (lane.active < connectionsPerManager)
            return lane;
    }
    Lane& lane = lanes_.emplace_back(Lane{std::make_unique<QNetworkAccessManager>()});
    lane.manager->setProxyFactory(new ProxyFactory([this](const QUrl& url) { return proxyFor(url); }));
    return lane;
}

const QNetworkProxy& Transport::proxyFor(const QUrl& url) {
    const auto [known, isNew] = proxiesByOrigin_.try_emplace(originOf(url), QNetworkProxy::NoProxy);
    if (isNew && !isLoopback(url))
        known->second =
            proxy_
                ? *proxy_
                : QNetworkProxyFactory::systemProxyForQuery(QNetworkProxyQuery(url)).value(0, known->second);
    return known->second;
}

QNetworkRequest Transport::prepare(const HttpRequest& request) {
    QNetworkRequest prepared(request.url);
    prepared.setAttribute(QNetworkRequest::RedirectPolicyAttribute, QNetworkRequest::ManualRedirectPolicy);
    prepared.setAttribute(QNetworkRequest::CookieLoadControlAttribute, QNetworkRequest::Manual);
    prepared.setAttribute(QNetworkRequest::CookieSaveControlAttribute, QNetworkRequest::Manual);
    prepared.setAttribute(QNetworkRequest::Http2AllowedAttribute, false);
    // Qt's guess at a compression bomb also hits honest, repetitive JSON; `maxReplyMb` is the bound.
    prepared.setDecompressedSafetyCheckThreshold(-1);
    if (tls_)
        prepared.setSslConfiguration(*tls_);
    prepared.setRawHeader("User-Agent", "Rowflow/" + QCoreApplication::applicationVersion().toLatin1());
    prepared.setRawHeader("Accept", "application/json");
    prepared.setRawHeader("Accept-Language", "*");
    if (request.method != "GET")
        prepared.setRawHeader("Content-Type", "application/json");
    if (const QNetworkProxy& proxy = proxyFor(request.url); logsInByHeader(proxy, request.url))
        prepared.setRawHeader(
            "Proxy-Authorization",
            basicCredentials(proxy.user().toStdString(), proxy.password().toStdString()).c_str());
    for (const auto& [name, value] : request.headers)
        prepared.setRawHeader(QByteArray::fromStdString(name), QByteArray::fromStdString(value));
    return prepared;
}

void Transport::start(const HttpRequest& request, std::stop_token unwanted,
                      std::function<void(Attempt)> done) {
    Lane& lane = freeLane();
    ++lane.active;
    QNetworkAccessManager* manager = lane.manager.get();
    QNetworkReply* reply = nullptr;
    if (request.method == "GET") {
        reply = manager->get(prepare(request));
    } else {
        auto* body = new OneTimeBody(request.body);
        reply = manager->sendCustomRequest(prepare(request), request.method.c_str(), body);
        body->setParent(reply);
    }
    const auto exchange = exchanges_.insert(
        exchanges_.end(), {reply, &lane, HttpClock::now() + timeout_, std::move(unwanted), std::move(done)});
    QObject::connect(reply, &QNetworkReply::readyRead, manager, [this, exchange] { receive(*exchange); });
    QObject::connect(reply, &QNetworkReply::finished, manager, [this, exchange] { finish(exchange); });
    QObject::connect(reply, &QNetworkReply::sslErrors, manager, [exchange](const QList<QSslError>& errors) {
        exchange->attempt = {{},
                             fmt::format("has a certificate that is not trusted ({})",
                                         errors.first().errorString().toStdString()),
                             "Check the address, or name its authority in \"caFile\".",
                             false,
                             false};
    });
}

void Transport::receive(Exchange& exchange) const {
    Attempt& attempt = exchange.attempt;
    std::array<char, 64 << 10> piece;
    while (attempt.problem.empty() && exchange.reply->isOpen()) {
        const qint64 size = exchange.reply->read(piece.data(), piece.size());
        if (size <= 0)
            return;
        attempt.reply.body.append(piece.data(), size);
        if (attempt.reply.body.size() > mostReplyBytes_) {
            attempt = {{},
                       fmt::format("sent a reply of more than {} MB", mostReplyBytes_ >> 20),
                       "Ask for less at a time, or raise \"maxReplyMb\".",
                       false};
        }
    }
}

void Transport::sweep() {
    const HttpClock::time_point now = HttpClock::now();
    for (auto next = exchanges_.begin(); next != exchanges_.end();) {
        const auto exchange = next++;
        if (exchange->attempt.problem.empty() &&
            (now >= exchange->deadline || exchange->unwanted.stop_requested())) {
            exchange->attempt = {{},
                                 fmt::format("did not answer within {} ms", timeout_.count()),
                                 "Raise \"timeoutMs\" if it is only slow."};
        }
        if (!exchange->attempt.problem.empty())
            finish(exchange);
    }
}

void Transport::finish(std::list<Exchange>::iterator exchange) {
    QNetworkReply* reply = exchange->reply;
    QObject::disconnect(reply, nullptr, exchange->lane->manager.get(), nullptr);
    receive(*exchange);
    Attempt attempt = std::move(exchange->attempt);
    if (attempt.problem.empty()) {
        attempt.reply.status = reply->attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
        attempt.reply.link = reply->rawHeader("Link").toStdString();
        attempt.reply.location = reply->rawHeader("Location").toStdString();
        attempt.reply.retryAfter = reply->rawHeader("Retry-After").toStdString();
        // A body that was cut short still has its status of 200.
        if (attempt.reply.status < 300 && reply->error() != QNetworkReply::NoError)
            explain(reply->error(), attempt);
        else if (attempt.reply.status < 300 && isShorterThanPromised(*reply, attempt.reply))
            explain(QNetworkReply::RemoteHostClosedError, attempt);
    }
    if (reply->isRunning())
        reply->abort();
    reply->deleteLater();
    --exchange->lane->active;
    const auto done = std::move(exchange->done);
    exchanges_.erase(exchange);
    done(std::move(attempt));
}

}
