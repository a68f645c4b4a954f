#pragma once

#include <QThread>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

class QTcpSocket;

namespace rowflow::test {

struct WebRequest {
    std::string method;
    /// The path and query, as they were sent.
    std::string target;
    /// By names in lower case.
    std::map<std::string, std::string> headers;
    std::string body;
    size_t headSize = 0;
    /// How many came before it.
    size_t number = 0;

    std::string path() const { return target.substr(0, target.find('?')); }
    std::string header(const std::string& name) const;
    /// Decoded, from the query or from a form in the body.
    std::string parameter(const std::string& name) const;
};

struct WebReply {
    enum class Fault : uint8_t { None, Drop, CutShort, Trickle };

    int status = 200;
    std::string body;
    /// Lines without their ends.
    std::vector<std::string> headers;
    int delayMs = 0;
    Fault fault = Fault::None;
    /// If set, it is sent as it is in place of all the above, and the connection is closed.
    std::string verbatim;
};

/// An HTTP/1.1 server on loopback, on a thread of its own.
class WebServer {
public:
    using Handler = std::function<WebReply(const WebRequest&)>;

    /// With the PEM files of a certificate and its key, it speaks TLS. With `clients`, it wants a client
    /// certificate from that authority.
    explicit WebServer(Handler handler, std::string certificate = {}, std::string key = {},
                       std::string clients = {});
    ~WebServer();

    std::string url() const;
    std::vector<WebRequest> requests() const;
    /// The targets of all requests, with a space between them.
    std::string targets() const;
    size_t mostAtOnce() const { return mostAtOnce_; }
    /// Answers nothing until so many requests have been open at once.
    void holdUntil(size_t open) { heldUntil_ = open; }

private:
    class Listener;

    void receive(QTcpSocket* socket, QByteArray& buffer);
    void answer(QTcpSocket* socket, const WebReply& reply);

    Handler handler_;
    bool isSecure_;
    quint16 port_ = 0;
    size_t open_ = 0;
    std::atomic<size_t> mostAtOnce_ = 0;
    std::atomic<size_t> heldUntil_ = 0;
    mutable std::mutex mutex_;
    std::vector<WebRequest> requests_;
    QThread thread_;
};

}
