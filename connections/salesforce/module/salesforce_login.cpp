#include "connections/salesforce/module/salesforce_login.h"

#include "connections/http/module/urls.h"
#include "runtime/flow/settings.h"

#include <QDateTime>
#include <QRegularExpression>
#include <openssl/pem.h>

namespace rowflow {
namespace {

using PrivateKey = std::shared_ptr<EVP_PKEY>;

PrivateKey readKey(const std::string& pem) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> text(
        BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
    const auto noPassphrase = [](char*, int, int, void*) { return -1; };
    PrivateKey key(PEM_read_bio_PrivateKey(text.get(), nullptr, noPassphrase, nullptr), EVP_PKEY_free);
    if (!key || EVP_PKEY_base_id(key.get()) != EVP_PKEY_RSA)
        throw SettingError("auth.privateKey",
                           "it must be an RSA key in PEM without a passphrase, as from ${file:app.key}.");
    return key;
}

std::string base64Url(const std::string& bytes) {
    return QByteArray::fromStdString(bytes)
        .toBase64(QByteArray::Base64UrlEncoding | QByteArray::OmitTrailingEquals)
        .toStdString();
}

/// Empty where the key cannot sign.
std::string signature(const PrivateKey& key, const std::string& text) {
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    size_t size = EVP_PKEY_size(key.get());
    std::string bytes(size, '\0');
    const bool isSigned =
        EVP_DigestSignInit(digest.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
        EVP_DigestSign(digest.get(), reinterpret_cast<unsigned char*>(bytes.data()), &size,
                       reinterpret_cast<const unsigned char*>(text.data()), text.size()) == 1;
    return bytes.substr(0, isSigned ? size : 0);
}

/// An org's own domain is no audience, even where it takes the log-in. A site of Experience Cloud is.
std::string usualAudience(const QUrl& tokenUrl) {
    static const QRegularExpression sandbox(R"(^(test|cs\d+)\.salesforce\.com$|\.(sandbox|scratch)\.|--)");
    const QString host = tokenUrl.host();
    if (host.endsWith(".site.com") || host.endsWith(".force.com"))
        return originOf(tokenUrl);
    return sandbox.match(host).hasMatch() ? "https://test.salesforce.com" : "https://login.salesforce.com";
}

std::function<HttpRequest(const AccessToken&)> jwtFlow(const QUrl& tokenUrl, const Json& auth) {
    const PrivateKey key = readKey(auth["privateKey"].text());
    if (signature(key, "").empty())
        throw SettingError("auth.privateKey", "it cannot sign with SHA-256. Use a key of 2048 bits.");
    return [=](const AccessToken&) {
        constexpr int lifetimeSeconds = 180;
        const Json claims = Json::object(
            {{"iss", auth["clientId"]},
             {"sub", auth["user"]},
             {"aud", auth["audience"].text().empty() ? usualAudience(tokenUrl) : auth["audience"].text()},
             {"exp", QDateTime::currentSecsSinceEpoch() + lifetimeSeconds}});
        const std::string content = base64Url(R"({"alg":"RS256"})") + '.' + base64Url(claims.compact());
        return formRequest(tokenUrl, {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                                      {"assertion", content + '.' + base64Url(signature(key, content))}});
    };
}

std::function<HttpRequest(const AccessToken&)> secretFlow(const QUrl& tokenUrl, const Json& auth) {
    const bool refreshes = auth["type"].text() == "refreshToken";
    if (!refreshes && auth["clientSecret"].text().empty())
        throw SettingError("auth.clientSecret", "client credentials need it.");
    if (!refreshes && (tokenUrl.host() == "login.salesforce.com" || tokenUrl.host() == "test.salesforce.com"))
        throw SettingError(
            "loginUrl",
            "client credentials work only on the org's own domain, such as https://acme.my.salesforce.com.");
    return [=](const AccessToken& last) {
        // Where refresh tokens rotate, using an old one again would revoke the new.
        const std::string& latest =
            last.refreshToken.empty() ? auth["refreshToken"].text() : last.refreshToken;
        HttpRequest request =
            formRequest(tokenUrl, {{"grant_type", refreshes ? "refresh_token" : "client_credentials"},
                                   {"client_id", auth["clientId"].text()},
                                   {"client_secret", auth["clientSecret"].text()},
                                   {"refresh_token", refreshes ? latest : ""}});
        request.repetition = refreshes ? Repetition::Unknown : Repetition::Harmless;
        return request;
    };
}

}

Login salesforceLogin(const QUrl& loginUrl, const Json& auth) {
    if (loginUrl.scheme() != "https" && !isLoopback(loginUrl))
        throw SettingError("loginUrl", "it must start with https://.");
    const QUrl tokenUrl = loginUrl.resolved(QUrl("/services/oauth2/token"));
    return {originOf(loginUrl) + auth.compact(),
            auth["type"].text() == "jwt" ? jwtFlow(tokenUrl, auth) : secretFlow(tokenUrl, auth), true};
}

}
