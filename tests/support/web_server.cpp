#include "tests/support/web_server.h"

#include <QSslConfiguration>
#include <QSslKey>
#include <QSslSocket>
#include <QTcpServer>
#include <QTimer>

namespace rowflow::test {

std::string WebRequest::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
}

std::string WebRequest::parameter(const std::string& name) const {
    const std::string all = target.substr(std::min(target.size(), path().size() + 1)) + '&' + body;
    for (QByteArray item : QByteArray::fromStdString(all).split('&')) {
        if (item.startsWith(name + '='))
            return QByteArray::fromPercentEncoding(item.replace('+', ' ').mid(std::ssize(name) + 1))
                .toStdString();
    }
    return "";
}

class WebServer::Listener : public QTcpServer {
public:
    Listener(WebServer& server, std::string certificate, std::string key, std::string clients)
        : server_(server), certificate_(std::move(certificate)), key_(std::move(key)),
          clients_(std::move(clients)) {}

private:
    void incomingConnection(qintptr descriptor) override {
        QSslSocket* secure = server_.isSecure_ ? new QSslSocket(this) : nullptr;
        QTcpSocket* socket = secure ? secure : new QTcpSocket(this);
        socket->setSocketDescriptor(descriptor);
        socket->setSocketOption(QAbstractSocket::LowDelayOption, 1);
        connect(socket, &QTcpSocket::disconnected, socket, &QObject::deleteLater);
        connect(socket, &QTcpSocket::readyRead, socket,
                [this, socket, buffer = QByteArray()]() mutable { server_.receive(socket, buffer); });
        if (secure) {
            if (!clients_.empty()) {
                QSslConfiguration tls = secure->sslConfiguration();
                tls.setCaCertificates(QSslCertificate::fromPath(QString::fromStdString(clients_)));
                tls.setPeerVerifyMode(QSslSocket::VerifyPeer);
                secure->setSslConfiguration(tls);
            }
            secure->setLocalCertificate(QString::fromStdString(certificate_));
            secure->setPrivateKey(QString::fromStdString(key_));
            secure->startServerEncryption();
        }
    }

    WebServer& server_;
    std::string certificate_;
    std::string key_;
    std::string clients_;
};

WebServer::WebServer(Handler handler, std::string certificate, std::string key, std::string clients)
    : handler_(std::move(handler)), isSecure_(!certificate.empty()) {
    auto* listener = new Listener(*this, std::move(certificate), std::move(key), std::move(clients));
    listener->setListenBacklogSize(512);
    if (!listener->listen(QHostAddress::LocalHost))
        qFatal("cannot listen on loopback");
    port_ = listener->serverPort();
    listener->moveToThread(&thread_);
    QObject::connect(&thread_, &QThread::finished, listener, &QObject::deleteLater);
    thread_.start();
}

WebServer::~WebServer() {
    thread_.quit();
    thread_.wait();
}

std::string WebServer::url() const {
    return (isSecure_ ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port_);
}

std::vector<WebRequest> WebServer::requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
}

std::string WebServer::targets() const {
    std::string all;
    for (const WebRequest& request : requests())
        all += (all.empty() ? "" : " ") + request.target;
    return all;
}

void WebServer::receive(QTcpSocket* socket, QByteArray& buffer) {
    buffer += socket->readAll();
    const qsizetype headSize = buffer.indexOf("\r\n\r\n") + 4;
    if (headSize < 4)
        return;
    const QStringList lines = QString::fromUtf8(buffer.left(headSize - 4)).split("\r\n");
    WebRequest request{lines[0].section(' ', 0, 0).toStdString(), lines[0].section(' ', 1, 1).toStdString()};
    for (const QString& line : lines.mid(1))
        request.headers[line.section(':', 0, 0).toLower().toStdString()] =
            line.section(':', 1).trimmed().toStdString();
    const qsizetype bodySize = QByteArray::fromStdString(request.header("content-length")).toInt();
    if (buffer.size() < headSize + bodySize)
        return;
    request.body = buffer.mid(headSize, bodySize).toStdString();
    request.headSize = headSize;
    buffer.remove(0, headSize + bodySize);
    {
        const std::lock_guard lock(mutex_);
        request.number = requests_.size();
        requests_.push_back(request);
    }
    mostAtOnce_ = std::max(mostAtOnce_.load(), ++open_);
    const WebReply reply = handler_(request);
    QTimer::singleShot(reply.delayMs, Qt::PreciseTimer, socket,
                       [this, socket, reply] { answer(socket, reply); });
}

void WebServer::answer(QTcpSocket* socket, const WebReply& reply) {
    using enum WebReply::Fault;
    if (mostAtOnce_ < heldUntil_)
        return QTimer::singleShot(10, socket, [this, socket, reply] { answer(socket, reply); });
    --open_;
    socket->write(QByteArray::fromStdString(reply.verbatim));
    if (reply.fault == Drop || !reply.verbatim.empty())
        return socket->disconnectFromHost();
    const size_t promised = reply.body.size() + (reply.fault == None ? 0 : 1'000'000);
    std::string text =
        "HTTP/1.1 " + std::to_string(reply.status) + " Status\r\nContent-Length: " + std::to_string(promised);
    for (const std::string& header : reply.headers)
        text += "\r\n" + header;
    socket->write(QByteArray::fromStdString(text + "\r\n\r\n" + reply.body));
    socket->flush();
    if (reply.fault == CutShort)
        socket->disconnectFromHost();
    if (reply.fault == Trickle) {
        auto* timer = new QTimer(socket);
        timer->callOnTimeout(socket, [socket] { socket->write(" "); });
        timer->start(20);
    }
}

}
