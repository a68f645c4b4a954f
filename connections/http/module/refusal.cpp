#include "connections/http/module/refusal.h"

#include <QDateTime>

namespace rowflow {
namespace {

std::optional<double> numberIn(std::string_view text) {
    bool isNumber = false;
    const double number = QByteArrayView(text).toDouble(&isNumber);
    return isNumber && number >= 0 && number < 1e15 ? std::optional(number) : std::nullopt;
}

std::optional<double> secondsSinceEpoch(std::string_view text) {
    // Qt 6.4 knows no zone by name.
    QDateTime date = QDateTime::fromString(QString::fromUtf8(text).replace("GMT", "+0000"), Qt::RFC2822Date);
    if (!date.isValid())
        date = QDateTime::fromString(QString::fromUtf8(text), Qt::ISODateWithMs);
    return date.isValid() ? std::optional(static_cast<double>(date.toMSecsSinceEpoch()) / 1000)
                          : std::nullopt;
}

/// From a number of seconds, or a time: as a date, or in seconds or milliseconds since 1970.
std::optional<double> secondsUntil(std::string_view text, const HttpReply& reply) {
    if (text.empty())
        return std::nullopt;
    std::optional<double> time = numberIn(text);
    if (time && *time < 1e9)
        return time;
    time = !time ? secondsSinceEpoch(text) : *time < 1e12 ? *time : *time / 1000;
    if (!time)
        return std::nullopt;
    // By the server's clock, where it tells it.
    const double now = static_cast<double>(QDateTime::currentMSecsSinceEpoch()) / 1000;
    return std::max(0.0, *time - secondsSinceEpoch(reply.header("date")).value_or(now));
}

std::optional<double> secondsUntilReset(const HttpReply& reply) {
    for (const std::string_view limit : {"x-ratelimit", "x-rate-limit", "ratelimit"}) {
        // Some services tell their limit in every reply, whatever they refuse it for.
        const std::optional<double> left = numberIn(reply.header(fmt::format("{}-remaining", limit)));
        const std::optional<double> seconds =
            secondsUntil(reply.header(fmt::format("{}-reset", limit)), reply);
        if (seconds && left.value_or(0) == 0)
            return seconds;
    }
    return std::nullopt;
}

}

Refusal usualRefusal(const HttpReply& reply) {
    const bool isThrottled = reply.status == 403 && requestedWait(reply);
    switch (isThrottled ? 429 : reply.status) {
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
    if (!refusal.mayPass)
        refusal.remedy = "Check the address and the credentials under \"auth\".";
    return refusal;
}

std::optional<std::chrono::milliseconds> requestedWait(const HttpReply& reply) {
    std::optional<double> seconds = secondsUntil(reply.header("retry-after"), reply);
    if (!seconds && (reply.status == 403 || reply.status == 429))
        seconds = secondsUntilReset(reply);
    if (!seconds)
        return std::nullopt;
    return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(*seconds));
}

bool mayHaveActed(const HttpReply& reply, Repetition repetition) {
    // 503 says that the request was not taken up. But some gateways also give it when they lose a reply.
    if (reply.status == 503)
        return repetition == Repetition::Harmful && !requestedWait(reply);
    return reply.status >= 500;
}

}
