#include "app/serve/module/guarded_socket.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

constexpr qint64 mostBodyMegabytes = 64;
constexpr qint64 mostHeadBytes = 64 << 10;
constexpr qint64 mostBytesInAll = 512 << 20;
constexpr int mostSockets = 512;

/// A connection that moves less than this in that time is closed.
constexpr qint64 leastProgress = 16 << 10;
constexpr std::chrono::seconds longestStall{20};

double declaredLength(const QByteArray& start) {
    static const QRegularExpression length(R"(\ncontent-length: *(\d+))",
                                           QRegularExpression::CaseInsensitiveOption);
    return length.match(QString::fromLatin1(start.left(start.indexOf("\r\n\r\n")))).captured(1).toDouble();
}

}

GuardedSocket::GuardedSocket(qintptr descriptor, std::shared_ptr<SocketLoad> load, QObject* parent)
    : QSslSocket(parent), load_(std::move(load)) {
    setSocketDescriptor(descriptor);
    patience_.setSingleShot(true);
    patience_.callOnTimeout(this, &QObject::deleteLater);
    patience_.start(++load_->sockets > mostSockets ? std::chrono::seconds(0) : longestStall);
    // This comes before the server's own connection, and so sees the bytes first.
    connect(this, &QIODevice::readyRead, this, &GuardedSocket::checkArrived);
    connect(this, &QIODevice::bytesWritten, this, &GuardedSocket::noteProgress);
}

GuardedSocket::~GuardedSocket() {
    disconnect(this, nullptr, this, nullptr);
    --load_->sockets;
    load_->bytes -= received_;
}

void GuardedSocket::noteProgress(qint64 bytes) {
    progress_ += bytes;
    if (progress_ >= leastProgress && patience_.isActive()) {
        progress_ = 0;
        patience_.start();
    }
}

void GuardedSocket::checkArrived() {
    constexpr qint64 mostBodyBytes = mostBodyMegabytes << 20;
    const bool declaresTooMuch = received_ == 0 && declaredLength(peek(mostHeadBytes)) > mostBodyBytes;
    received_ += bytesAvailable();
    load_->bytes += bytesAvailable();
    noteProgress(bytesAvailable());
    if (declaresTooMuch || received_ > mostBodyBytes + mostHeadBytes)
        refuse({413,
                "The body is larger than {} MB. Post lookups one by one, or keep a large one in a table.",
                mostBodyMegabytes});
    else if (load_->bytes > mostBytesInAll && received_ > mostHeadBytes)
        refuse({503, "Too many large requests are arriving at once. Try again."});
}

void GuardedSocket::endRequest() {
    patience_.stop();
    disconnect(this, &QIODevice::readyRead, nullptr, nullptr);
    connect(this, &QIODevice::readyRead, this, [this] {
        if (isTransactionStarted())
            commitTransaction();
        skip(bytesAvailable());
    });
}

void GuardedSocket::refuse(const Refused& refusal) {
    endRequest();
    const std::string body = refusal.reply().body;
    write(fmt::format("HTTP/1.1 {} Refused\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
                      "Connection: close\r\n\r\n{}",
                      refusal.status, body.size(), body)
              .c_str());
    // It stays open, or a client that is still sending would get a reset in place of the reply.
    patience_.start(longestStall);
}

void GuardedSocket::closeOnceSent() {
    patience_.start(longestStall);
    disconnectFromHost();
}

}
