#pragma once

#include "app/serve/module/exchange.h"

#include <QSslSocket>
#include <QTimer>

#include <deque>
#include <map>

namespace rowflow {

/// What all open connections hold together.
struct SocketLoad {
    int sockets = 0;
    qint64 bytes = 0;
    /// The texts that are being sent, each with the number of times. Only this holds them for the sockets.
    std::map<const std::string*, std::pair<SharedText, int>> texts;
};

/// A connection for one request. Qt HTTP Server reads a request of any size, for any time, before it shows
/// it to anyone, so the limits are kept here.
class GuardedSocket : public QSslSocket {
public:
    GuardedSocket(qintptr descriptor, std::shared_ptr<SocketLoad> load, QObject* parent);
    ~GuardedSocket() override;

    /// Whatever else the client sends is dropped.
    void endRequest();
    /// False if the replies under way already keep too much memory from being freed to add this one.
    bool hasRoomFor(const std::vector<SharedText>& body) const;
    /// Writes the parts as fast as the client takes them, and then closes.
    void sendAndClose(const std::vector<SharedText>& body);

private:
    void checkArrived();
    void sendMore();
    void dropFirstUnsent();
    void noteProgress(qint64 bytes);
    /// Before the request is whole, when the server has no responder for it yet.
    void refuse(const Refused& refusal);

    std::shared_ptr<SocketLoad> load_;
    QTimer patience_;
    qint64 received_ = 0;
    qint64 progress_ = 0;
    std::deque<const std::string*> unsent_;
    size_t sentOfFirst_ = 0;
};

}
