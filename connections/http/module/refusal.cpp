#include "connections/http/module/refusal.h"

#include "connections/http/module/json_reply.h"

#include <QDateTime>

namespace rowflow {

Refusal usualRefusal(const HttpReply& reply) {
    switch (reply.status) {
    case 401:
        return {"", "Check \"auth\" on the connection."};
    case 403:
        return {"", "Check that the account under \"auth\" may do this."};
    case 404:
    case 405:
    case 410:
        return {"", "Check the base URL, the path and the method."};
    case 407:
        return {"", "Check the user in \"proxy\", and \"proxyPassword\"."};
    case 413:
    case 414:
    case 431:
        return {"", "The request is too large: lower \"batchSize\"."};
    case 429:
        return {"", "Set \"requestsPerSecond\" or lower \"concurrency\" on the connection.", true};
    case 408:
    case 500:
    case 502:
    case 503:
    case 504:
        return {"", "Try again later, or raise \"retries\" on the connection.", true};
    default:
        return {"", "Check the request against the service's documentation."};
    }
}

Refusal loginRefusal(const HttpReply& reply) {
    Refusal refusal = usualRefusal(reply);
    if (refusal.mayPass)
        return refusal;
    refusal.remedy = "Check the address and the credentials under \"auth\".";
    const std::string error = JsonReply::textIfJson(reply, "error");
    for (const char* known :
         {"invalid_request", "invalid_client", "invalid_client_id", "invalid_grant", "invalid_scope",
          "unauthorized_client", "unsupported_grant_type", "access_denied"}) {
        if (error == known)
            refusal.reason = known;
    }
    return refusal;
}

std::optional<std::chrono::seconds> requestedWait(const std::string& retryAfter) {
    QString text = QString::fromStdString(retryAfter).trimmed();
    bool isNumber = false;
    if (const uint seconds = text.toUInt(&isNumber); isNumber)
        return std::chrono::seconds(seconds);
    // Qt 6.4 knows no zone by name.
    const QDateTime date = QDateTime::fromString(text.replace("GMT", "+0000"), Qt::RFC2822Date);
    if (!date.isValid())
        return std::nullopt;
    return std::chrono::ceil<std::chrono::seconds>(
        std::chrono::milliseconds(std::max<qint64>(0, QDateTime::currentDateTimeUtc().msecsTo(date))));
}

}
