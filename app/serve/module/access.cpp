#include "app/serve/module/access.h"

#include "app/serve/module/exchange.h"
#include "runtime/os/socket.h"

#include <QCryptographicHash>
#include <QHttpServerRequest>
#include <QRegularExpression>

#include <unistd.h>

namespace rowflow {
namespace {

/// A page whose own name has been pointed at 127.0.0.1 still sends that name.
bool namesLoopback(const QByteArray& host) {
    static const QRegularExpression loopback(R"(\A(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?\z)",
                                             QRegularExpression::CaseInsensitiveOption);
    return loopback.match(QString::fromLatin1(host)).hasMatch();
}

/// Scripts for Druid often send a user and password, so the token may be the password.
QByteArray tokenIn(const QByteArray& authorization) {
    const qsizetype space = authorization.indexOf(' ');
    const QByteArray scheme = authorization.left(space).toLower();
    const QByteArray value = authorization.mid(space + 1).trimmed();
    if (scheme != "basic")
        return scheme == "bearer" ? value : QByteArray();
    const QByteArray credentials = QByteArray::fromBase64(value);
    return credentials.mid(credentials.indexOf(':') + 1);
}

/// By their hashes, so that the time taken says nothing about the token.
bool isSameToken(QByteArrayView given, QByteArrayView token) {
    return QCryptographicHash::hash(given, QCryptographicHash::Sha256) ==
           QCryptographicHash::hash(token, QCryptographicHash::Sha256);
}

void checkIsOwnUser(int connection) {
    if (const std::optional<uid_t> user = userOfPeer(connection); user != ::geteuid())
        throw Refused(403,
                      "Without a token, only the user who runs the server can change its lookups, and {}. "
                      "Start it with --token-file, and send the token.",
                      user ? "this request is from another"
                           : "the system does not say who sent this request");
}

}

void checkAccess(const QHttpServerRequest& request, int connection, const std::string& token) {
    // The site is "none" where the user has typed the address.
    const QByteArray site = request.value("Sec-Fetch-Site");
    if (!request.value("Origin").isEmpty() || (!site.isEmpty() && site != "none"))
        throw Refused(403, "Requests from web pages are not served.");
    if (token.empty() && !namesLoopback(request.value("Host")))
        throw Refused(403, "Without a token, the server answers only to the names localhost, 127.0.0.1 and "
                           "[::1].");
    if (!token.empty() && !isSameToken(tokenIn(request.value("Authorization")), token))
        throw Refused(401, "Send the server's token in the header Authorization: Bearer TOKEN.");
    if (token.empty() && request.method() != QHttpServerRequest::Method::Get)
        checkIsOwnUser(connection);
    // A page can post a form anywhere without asking first, but not JSON.
    if (request.method() == QHttpServerRequest::Method::Post &&
        request.value("Content-Type").split(';').front().trimmed().toLower() != "application/json")
        throw Refused(415, "Send the header Content-Type: application/json.");
}

}
