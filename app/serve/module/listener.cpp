#include "app/serve/module/listener.h"

#include "app/serve/module/access.h"
#include "app/serve/module/guarded_socket.h"
#include "runtime/flow/document.h"
#include "runtime/text/utf8.h"

#include <QPointer>
#include <QSslConfiguration>
#include <QSslKey>
#include <QTcpServer>

#include <optional>

namespace rowflow {
namespace {

class Gate : public QTcpServer {
public:
    explicit Gate(std::optional<QSslConfiguration> tls) : tls_(std::move(tls)) {}

protected:
    void incomingConnection(qintptr descriptor) override {
        auto* socket = new GuardedSocket(descriptor, load_, this);
        if (tls_) {
            socket->setSslConfiguration(*tls_);
            socket->startServerEncryption();
        }
        addPendingConnection(socket);
    }

private:
    std::optional<QSslConfiguration> tls_;
    std::shared_ptr<SocketLoad> load_ = std::make_shared<SocketLoad>();
};

std::optional<QSslConfiguration> tlsOf(const ServeOptions& options) {
    if (options.certificateFile.empty())
        return std::nullopt;
    const QList<QSslCertificate> chain =
        QSslCertificate::fromData(QByteArray::fromStdString(readJsonText(options.certificateFile)));
    if (chain.isEmpty())
        throw FlowError("{} holds no PEM certificate. Check --tls-cert.", options.certificateFile);
    const QSslKey key(QByteArray::fromStdString(readJsonText(options.keyFile)),
                      chain.front().publicKey().algorithm());
    if (key.isNull())
        throw FlowError(
            "{} holds no PEM key for that certificate, or one with a passphrase. Check --tls-key.",
            options.keyFile);
    QSslConfiguration tls = QSslConfiguration::defaultConfiguration();
    tls.setLocalCertificateChain(chain);
    tls.setPrivateKey(key);
    tls.setPeerVerifyMode(QSslSocket::VerifyNone);
    return tls;
}

QHostAddress addressOf(const ServeOptions& options) {
    if (options.host.empty() || options.host == "localhost")
        return options.host.empty() && !options.token.empty() ? QHostAddress::Any : QHostAddress::LocalHost;
    QHostAddress address(QString::fromStdString(options.host));
    if (address.isNull())
        throw FlowError("--host takes an IP address, such as 127.0.0.1, not {}.", inQuotes(options.host));
    if (!address.isLoopback() && options.token.empty())
        throw FlowError(
            "Other machines could reach {}, so the server needs a token. Give --token-file, or set "
            "ROWFLOW_SERVE_TOKEN.",
            options.host);
    return address;
}

ApiRequest::Method methodOf(const QHttpServerRequest& request) {
    switch (request.method()) {
    case QHttpServerRequest::Method::Get:
        return ApiRequest::Method::Get;
    case QHttpServerRequest::Method::Post:
        return ApiRequest::Method::Post;
    case QHttpServerRequest::Method::Delete:
        return ApiRequest::Method::Delete;
    default:
        return ApiRequest::Method::Other;
    }
}

void answer(QHttpServerResponder& responder, ApiReply reply) {
    auto& socket = *static_cast<GuardedSocket*>(responder.socket());
    std::vector<SharedText> body = reply.body.takeParts();
    // The reply to a change is its only receipt, and is no larger than its request.
    if (reply.status == 200 && !socket.hasRoomFor(body)) {
        reply = Refused(503, "Too many large replies are being sent at once. Try again.").reply();
        body = reply.body.takeParts();
    }
    size_t size = 0;
    for (const SharedText& part : body)
        size += part->size();
    responder.writeStatusLine(static_cast<QHttpServerResponder::StatusCode>(reply.status));
    responder.writeHeaders({{"Content-Type", "application/json"},
                            {"Cache-Control", "no-store"},
                            {"X-Content-Type-Options", "nosniff"},
                            {"Cross-Origin-Resource-Policy", "same-origin"},
                            {"Connection", "close"},
                            {"Content-Length", QByteArray::number(size)}});
    responder.writeBody("");
    socket.sendAndClose(body);
}

}

Listener::Listener(const ServeOptions& options, Handler handler)
    : token_(options.token), handler_(std::move(handler)) {
    const QHostAddress address = addressOf(options);
    auto gate = std::make_unique<Gate>(tlsOf(options));
    gate->setListenBacklogSize(512);
    if (!gate->listen(address, options.port))
        throw RunError("Cannot listen on port {} of {}: {}. Choose another --port or --host.", options.port,
                       address.toString().toStdString(), gate->errorString().toStdString());
    QUrl url(options.certificateFile.empty() ? "http://" : "https://");
    url.setHost(address.toString());
    url.setPort(gate->serverPort());
    address_ = url.toString().toStdString();

    readers_.setMaxThreadCount(32);
    changers_.setMaxThreadCount(32);
    // Qt's router takes "%2F" in a name for a slash, so all requests come here.
    server_.setMissingHandler([this](const QHttpServerRequest& request, QHttpServerResponder&& responder) {
        take(request, std::move(responder));
    });
    server_.bind(gate.release());
}

void Listener::take(const QHttpServerRequest& request, QHttpServerResponder&& responder) {
    const QPointer<GuardedSocket> socket = static_cast<GuardedSocket*>(responder.socket());
    socket->endRequest();
    try {
        checkAccess(request, static_cast<int>(socket->socketDescriptor()), token_);
    } catch (const Refused& refusal) {
        return answer(responder, refusal.reply());
    }
    QThreadPool& workers = methodOf(request) == ApiRequest::Method::Get ? readers_ : changers_;
    workers.start([this, socket, later = std::make_shared<QHttpServerResponder>(std::move(responder)),
                   taken = ApiRequest{methodOf(request), request.url(), request.body()}] {
        const auto send = [socket, later, reply = std::make_shared<ApiReply>(handler_(taken))] {
            if (socket && socket->state() == QAbstractSocket::ConnectedState)
                answer(*later, std::move(*reply));
        };
        QMetaObject::invokeMethod(&server_, send, Qt::QueuedConnection);
    });
}

}
