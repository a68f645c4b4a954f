#include "connections/http/module/channel.h"

#include "connections/http/module/urls.h"

#include <QMetaEnum>
#include <QSslSocket>
#include <QTimer>

#include <poll.h>

namespace rowflow {
namespace {

/// After this, IPv4 is tried beside a first address that does not answer, as where IPv6 is not routed.
constexpr std::chrono::milliseconds headStart{300};

/// In words of our own, since Qt's may hold the address.
Breakdown breakdownFor(QAbstractSocket::SocketError error) {
    switch (error) {
    case QAbstractSocket::ConnectionRefusedError:
        return {"refused the connection", "Check the address, and that the service is running."};
    case QAbstractSocket::HostNotFoundError:
        return {"was not found", "Check the address and the network."};
    case QAbstractSocket::SslHandshakeFailedError:
    case QAbstractSocket::SslInvalidUserDataError:
        return {"could not agree on TLS",
                "Check that the address serves https, and whether it wants a \"clientCertificate\".", false};
    case QAbstractSocket::SslInternalError:
        return {"broke off TLS", "Check the network, and whether it wants a \"clientCertificate\"."};
    case QAbstractSocket::ProxyAuthenticationRequiredError:
        return {"lies behind a proxy that wants a password", "Check \"proxyPassword\".", false};
    case QAbstractSocket::ProxyConnectionRefusedError:
    case QAbstractSocket::ProxyNotFoundError:
        return {"lies behind a proxy that does not answer", "Check \"proxy\" or the system's."};
    case QAbstractSocket::RemoteHostClosedError:
        return Breakdown::cutShort();
    default:
        return {fmt::format("gave no whole reply ({})",
                            QMetaEnum::fromType<QAbstractSocket::SocketError>().valueToKey(error))};
    }
}

}

Channel::Channel(Route& route, const QUrl& url) : route_(route), url_(url), origin_(originOf(url)) {
    connectBy(QAbstractSocket::AnyIPProtocol);
    if (route.proxyFor(url).type() != QNetworkProxy::NoProxy || !QHostAddress(url.host()).isNull())
        return;
    QTimer::singleShot(headStart, this, [this] {
        if (sockets_.size() == 1 && sockets_.first()->state() == QAbstractSocket::ConnectingState)
            connectBy(QAbstractSocket::IPv4Protocol);
    });
}

void Channel::connectBy(QAbstractSocket::NetworkLayerProtocol protocol) {
    QSslSocket* secure = url_.scheme() == "https" ? new QSslSocket(this) : nullptr;
    QTcpSocket* socket = secure ? secure : new QTcpSocket(this);
    sockets_.append(socket);
    // Queued, since connecting can fail before it returns.
    connect(
        socket, &QTcpSocket::errorOccurred, this,
        [this, socket](QAbstractSocket::SocketError error) { fail(socket, error); }, Qt::QueuedConnection);
    connect(socket, &QTcpSocket::connected, this,
            [socket] { socket->setSocketOption(QAbstractSocket::LowDelayOption, 1); });
    const QNetworkProxy& proxy = route_.proxyFor(url_);
    const bool isRelayed = route_.isRelayed(url_);
    socket->setProxy(isRelayed ? QNetworkProxy(QNetworkProxy::NoProxy) : proxy);
    const QString host = isRelayed ? proxy.hostName() : url_.host(QUrl::FullyEncoded);
    if (!secure) {
        connect(socket, &QTcpSocket::connected, this, [this, socket] { adopt(socket); });
        return socket->connectToHost(host, isRelayed ? proxy.port() : url_.port(80), QIODevice::ReadWrite,
                                     protocol);
    }
    connect(secure, &QSslSocket::encrypted, this, [this, socket] { adopt(socket); });
    connect(secure, &QSslSocket::sslErrors, this, [this](const QList<QSslError>& errors) {
        certificateProblem_ = errors.first().errorString().toStdString();
    });
    secure->setSslConfiguration(route_.tls());
    secure->connectToHostEncrypted(host, url_.port(443), QIODevice::ReadWrite, protocol);
}

void Channel::adopt(QTcpSocket* socket) {
    sockets_.removeOne(socket);
    close();
    sockets_ = {socket};
    isConnected_ = true;
    connect(socket, &QTcpSocket::readyRead, this, [this] { read(false); });
    write();
}

void Channel::close() {
    isConnected_ = false;
    for (QTcpSocket* socket : std::exchange(sockets_, {})) {
        socket->disconnect(this);
        socket->abort();
    }
}

void Channel::send(std::string request, size_t mostReplyBytes, std::function<void(Outcome)> done) {
    unsent_ = std::move(request);
    parser_ = ReplyParser(mostReplyBytes);
    done_ = std::move(done);
    if (isConnected_)
        write();
}

void Channel::write() {
    sockets_.first()->write(unsent_.data(), std::ssize(unsent_));
    unsent_.clear();
}

bool Channel::isReusable(HttpClock::duration patience) const {
    if (!isConnected_ || sockets_.first()->state() != QAbstractSocket::ConnectedState ||
        HttpClock::now() - idleSince_ > patience)
        return false;
    // The event loop may not have seen yet that the server has closed it.
    pollfd unread{static_cast<int>(sockets_.first()->socketDescriptor()), POLLIN, 0};
    return ::poll(&unread, 1, 0) == 0;
}

void Channel::read(bool hasEnded) {
    if (!done_)
        return close();
    Outcome outcome;
    try {
        if (QTcpSocket* socket = sockets_.first(); socket->bytesAvailable() > 0) {
            const QByteArray bytes = socket->readAll();
            parser_.add({bytes.data(), static_cast<size_t>(bytes.size())});
        }
        if (!parser_.isWhole() && !hasEnded)
            return;
        outcome = parser_.take();
    } catch (const Breakdown& breakdown) {
        outcome = breakdown;
    }
    // A server may answer before it has read all of the request.
    if (hasEnded || std::holds_alternative<Breakdown>(outcome) || !parser_.keepsConnection() ||
        sockets_.first()->bytesToWrite() > 0)
        close();
    finish(std::move(outcome));
}

void Channel::fail(QTcpSocket* socket, QAbstractSocket::SocketError error) {
    if (!sockets_.contains(socket))
        return;
    if (sockets_.size() > 1) {
        sockets_.removeOne(socket);
        return socket->abort();
    }
    if (isConnected_ && error == QAbstractSocket::RemoteHostClosedError)
        return read(true);
    close();
    if (!certificateProblem_.empty())
        return finish(
            Breakdown{fmt::format("has a certificate that is not trusted ({})", certificateProblem_),
                      "Check the address, or name its authority in \"caFile\".", false});
    const bool missesProxy = !hasSent() && route_.isRelayed(url_);
    finish(breakdownFor(missesProxy ? QAbstractSocket::ProxyNotFoundError : error));
}

void Channel::finish(Outcome outcome) {
    idleSince_ = HttpClock::now();
    if (const auto done = std::exchange(done_, nullptr))
        done(std::move(outcome));
}

}
