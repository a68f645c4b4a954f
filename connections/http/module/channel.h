#pragma once

#include "connections/http/module/reply_parser.h"
#include "connections/http/module/route.h"

#include <QTcpSocket>

#include <variant>

namespace rowflow {

/// One connection to an origin, which carries one request at a time.
class Channel : public QObject {
public:
    using Outcome = std::variant<HttpReply, Breakdown>;

    /// Starts to connect.
    Channel(Route& route, const QUrl& url);
    ~Channel() override { close(); }

    /// `done` is called once, from the event loop, unless the channel is closed first.
    void send(std::string request, size_t mostReplyBytes, std::function<void(Outcome)> done);
    void close();

    const std::string& origin() const { return origin_; }
    /// Whether any of the last request has left, and whether any of its reply has come.
    bool hasSent() const { return unsent_.empty(); }
    bool hasHeard() const { return parser_.hasBegun(); }
    /// Whether it is still open after its last reply, and that came within `patience`.
    bool isReusable(HttpClock::duration patience) const;

private:
    void connectBy(QAbstractSocket::NetworkLayerProtocol protocol);
    void adopt(QTcpSocket* socket);
    void write();
    void read(bool hasEnded);
    void fail(QTcpSocket* socket, QAbstractSocket::SocketError error);
    void finish(Outcome outcome);

    Route& route_;
    QUrl url_;
    std::string origin_;
    /// Those that race to connect, and then only the winner.
    QList<QTcpSocket*> sockets_;
    bool isConnected_ = false;
    std::string unsent_;
    ReplyParser parser_{0};
    std::function<void(Outcome)> done_;
    HttpClock::time_point idleSince_;
    std::string certificateProblem_;
};

}
