#pragma once

#include "app/serve/module/exchange.h"

#include <QSslSocket>
#include <QTimer>

#include <memory>

namespace rowflow {

/// What all open connections hold together.
struct SocketLoad {
    int sockets = 0;
    qint64 bytes = 0;
};

/// A connection for one request. Qt HTTP Server reads a request of any size, for any time, before it shows
/// it to anyone, so the limits are kept here.
class GuardedSocket : public QSslSocket {
public:
    GuardedSocket(qintptr descriptor, std::shared_ptr<SocketLoad> load, QObject* parent);
    ~GuardedSocket() override;

    /// Whatever else the client sends is dropped.
    void endRequest();
    void closeOnceSent();

private:
    void checkArrived();
    void noteProgress(qint64 bytes);
    /// Before the request is whole, when the server has no responder for it yet.
    void refuse(const Refused& refusal);

    std::shared_ptr<SocketLoad> load_;
    QTimer patience_;
    qint64 received_ = 0;
    qint64 progress_ = 0;
};

}
