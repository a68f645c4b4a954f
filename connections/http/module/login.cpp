#include "connections/http/module/login.h"

#include "connections/http/module/reply_errors.h"
#include "connections/http/module/urls.h"

#include <map>
#include <mutex>

namespace rowflow {
namespace {

std::mutex tokensMutex;
std::map<std::string, AccessToken> tokens;

HttpClock::time_point renewalTime(const std::string& expiresIn) {
    bool isKnown = false;
    const double seconds = QByteArray::fromStdString(expiresIn).toDouble(&isKnown);
    if (!isKnown || !(seconds < 1e8))
        return HttpClock::time_point::max();
    const double usable = std::max({seconds - 60, seconds / 2, 0.5});
    return HttpClock::now() + std::chrono::milliseconds(static_cast<int64_t>(usable * 1000));
}

}

AccessToken Login::token() const {
    const std::lock_guard lock(tokensMutex);
    return tokens[identity];
}

void Login::accept(const HttpReply& reply) const {
    const JsonReply json(reply);
    AccessToken fresh{json.textAt("access_token"),
                      renewalTime(json.textAt("expires_in")),
                      {},
                      json.textAt("refresh_token")};
    if (fresh.value.empty() || !fitsInHeader(fresh.value)) {
        const std::string reason = reasonIn(reply);
        throw BackendError(
            "{} gave no usable \"access_token\"{}. Check the address and the credentials under \"auth\".",
            originOf(reply.url), reason.empty() ? "" : " (" + reason + ")");
    }
    if (namesInstance) {
        fresh.instanceUrl = urlFromEncoded(json.textAt("instance_url"));
        if (fresh.instanceUrl.scheme() != "https" &&
            !(isLoopback(fresh.instanceUrl) && isLoopback(reply.url)))
            throw BackendError("{} gave no https \"instance_url\". Check \"loginUrl\".", originOf(reply.url));
    }
    const std::lock_guard lock(tokensMutex);
    AccessToken& kept = tokens[identity];
    if (fresh.refreshToken.empty())
        fresh.refreshToken = kept.refreshToken;
    kept = std::move(fresh);
}

void Login::reject(const std::string& value) const {
    const std::lock_guard lock(tokensMutex);
    if (AccessToken& kept = tokens[identity]; kept.value == value)
        kept.value.clear();
}

HttpRequest formRequest(const QUrl& url, const HttpHeaders& fields) {
    HttpRequest request{"POST", url, "", {{"Content-Type", "application/x-www-form-urlencoded"}}};
    for (const auto& [name, value] : fields) {
        if (!value.empty())
            request.body +=
                fmt::format("{}{}={}", request.body.empty() ? "" : "&", name, percentEncoded(value));
    }
    return request;
}

std::string basicCredentials(const std::string& user, const std::string& password) {
    return "Basic " + QByteArray::fromStdString(user + ':' + password).toBase64().toStdString();
}

bool fitsInHeader(std::string_view value) {
    return std::ranges::none_of(value, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; });
}

}
