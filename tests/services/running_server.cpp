#include "tests/services/running_server.h"

#include <QRegularExpression>
#include <QTcpSocket>

namespace rowflow::test {

RunningServer::RunningServer(const FlowFolder& folder, QStringList options, std::string token)
    : options_(std::move(options)), token_(std::move(token)) {
    QProcessEnvironment environment;
    environment.insert("ROWFLOW_SECRET_KEY", "hunter2");
    if (!token_.empty()) {
        environment.insert("ROWFLOW_SERVE_TOKEN", token_.c_str());
        options_ << "--host=127.0.0.1";
    }
    process_.setProcessEnvironment(environment);
    process_.setProcessChannelMode(QProcess::MergedChannels);
    process_.setWorkingDirectory(folder.path("").c_str());
    start();
}

void RunningServer::start() {
    log_.clear();
    process_.start(QCoreApplication::applicationDirPath() + "/../bin/flowrun",
                   QStringList{"serve", "--state-dir", "served", "--port", QString::number(port_)} +
                       options_);
    static const QRegularExpression listening("Listening on https?://127.0.0.1:(\\d+),");
    while (!QString(log().c_str()).contains(listening)) {
        if (!process_.waitForReadyRead())
            throw std::runtime_error(log());
    }
    port_ = listening.match(log_.c_str()).captured(1).toInt();
}

void RunningServer::kill() {
    process_.kill();
    process_.waitForFinished();
}

std::string RunningServer::log() {
    process_.waitForReadyRead(0);
    return log_ += process_.readAll().toStdString();
}

std::string RunningServer::askWith(const std::string& start, const std::string& headers,
                                   const std::string& body) const {
    QTcpSocket socket;
    socket.connectToHost(QHostAddress::LocalHost, port_);
    const std::string length = body.empty() ? "" : fmt::format("Content-Length: {}\r\n", body.size());
    socket.write(QByteArray::fromStdString(start + " HTTP/1.1\r\n" + headers + length + "\r\n" + body));
    QByteArray reply;
    // A refusal of a request that is not whole leaves the connection open.
    while (!reply.startsWith("HTTP/1.1 413") && socket.waitForReadyRead())
        reply += socket.readAll();
    const QByteArray text = reply.mid(9, 3) + ' ' + reply.mid(reply.indexOf("\r\n\r\n") + 4);
    return text.trimmed().replace('"', '\'').toStdString();
}

std::string RunningServer::ask(const std::string& method, const std::string& path,
                               const std::string& body) const {
    return askWith(method + ' ' + path,
                   "Host: localhost\r\nContent-Type: application/json\r\n" +
                       (token_.empty() ? "" : "Authorization: Bearer " + token_ + "\r\n"),
                   json(body));
}

std::string RunningServer::post(const std::string& place, const std::string& version,
                                const std::string& factory) const {
    return ask("POST", config + ('/' + place),
               "{'version': '" + version + "', 'lookupExtractorFactory': {" + factory + "}}");
}

}
