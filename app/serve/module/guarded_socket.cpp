#include "app/serve/module/guarded_socket.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

constexpr qint64 mostBodyMegabytes = 64;
constexpr qint64 mostHeadBytes = 64 << 10;
constexpr qint64 mostBytesInAll = 512 << 20;
constexpr int mostSockets = 512;
constexpr size_t mostBytesForReplies = 256 << 20;
/// What is handed to Qt at once, which copies it.
constexpr qint64 stepBytes = 128 << 10;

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
    connect(this, &QSslSocket::encryptedBytesWritten, this, &GuardedSocket::noteProgress);
}

GuardedSocket::~GuardedSocket() {
    disconnect(this, nullptr, this, nullptr);
    --load_->sockets;
    load_->bytes -= received_;
    while (!unsent_.empty())
        dropFirstUnsent();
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
    const std::string body = refusal.body();
    write(fmt::format("HTTP/1.1 {} Refused\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
                      "Connection: close\r\n\r\n{}",
                      refusal.status, body.size(), body)
              .c_str());
    // It stays open, or a client that is still sending would get a reset in place of the reply.
    patience_.start(longestStall);
}

bool GuardedSocket::hasRoomFor(const std::vector<SharedText>& body) const {
    size_t added = 0;
    for (const SharedText& part : body)
        added += load_->texts.contains(part.get()) ? 0 : part->size();
    if (added <= stepBytes)
        return true;
    // Those that were made for a reply, or that the server has replaced since.
    size_t kept = 0;
    for (const auto& [text, uses] : load_->texts)
        kept += uses.first.use_count() == 1 ? text->size() : 0;
    return kept <= mostBytesForReplies;
}

void GuardedSocket::sendAndClose(const std::vector<SharedText>& body) {
    for (const SharedText& part : body) {
        ++load_->texts.try_emplace(part.get(), part, 0).first->second.second;
        unsent_.push_back(part.get());
    }
    patience_.start(longestStall);
    connect(this, &QIODevice::bytesWritten, this, &GuardedSocket::sendMore);
    connect(this, &QSslSocket::encryptedBytesWritten, this, &GuardedSocket::sendMore);
    sendMore();
}

void GuardedSocket::sendMore() {
    if (state() != ConnectedState)
        return;
    while (!unsent_.empty() && bytesToWrite() + encryptedBytesToWrite() < stepBytes) {
        const std::string_view step = std::string_view(*unsent_.front()).substr(sentOfFirst_, stepBytes);
        if (write(step.data(), std::ssize(step)) < 0)
            return;
        sentOfFirst_ += step.size();
        if (sentOfFirst_ == unsent_.front()->size())
            dropFirstUnsent();
    }
    if (unsent_.empty()) {
        disconnect(this, &QIODevice::bytesWritten, this, &GuardedSocket::sendMore);
        disconnect(this, &QSslSocket::encryptedBytesWritten, this, &GuardedSocket::sendMore);
        disconnectFromHost();
    }
}

void GuardedSocket::dropFirstUnsent() {
    if (const auto text = load_->texts.find(unsent_.front()); --text->second.second == 0)
        load_->texts.erase(text);
    unsent_.pop_front();
    sentOfFirst_ = 0;
}

}
