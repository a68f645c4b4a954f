#pragma once

#include "connections/http/module/http_message.h"

namespace rowflow {

struct AccessToken {
    std::string value;
    HttpClock::time_point renewAt;
    /// The address of the service, where the issuer names it.
    QUrl instanceUrl;
    /// The latest one that the issuer gave.
    std::string refreshToken;

    bool isFresh() const { return !value.empty() && HttpClock::now() < renewAt; }
};

/// An OAuth 2 flow. Its token lasts as long as the process, so that no later plan logs in again.
struct Login {
    /// Equal for log-ins that may share a token.
    std::string identity;
    std::function<HttpRequest(const AccessToken& last)> request;
    bool namesInstance = false;

    AccessToken token() const;
    /// Keeps the token in the issuer's reply. Throws BackendError.
    void accept(const HttpReply& reply) const;
    /// Forgets the token, unless it has been replaced already.
    void reject(const std::string& value) const;
};

/// A POST of the fields that have a value.
HttpRequest formRequest(const QUrl& url, const HttpHeaders& fields);

/// The value of an Authorization header.
std::string basicCredentials(const std::string& user, const std::string& password);

/// Whether the text can stand in a header without ending it.
bool fitsInHeader(std::string_view value);

}
