#include "connections/http/module/route.h"

#include "connections/http/module/urls.h"
#include "runtime/flow/settings.h"

#include <QDir>
#include <QSslKey>

namespace rowflow {
namespace {

std::optional<QNetworkProxy> proxyIn(const Json& settings) {
    const std::string& text = settings["proxy"].text();
    if (text.empty())
        return std::nullopt;
    if (text == "none")
        return QNetworkProxy(QNetworkProxy::NoProxy);
    const QUrl url(QString::fromStdString(text));
    if (url.scheme() != "http" || url.host().isEmpty() || !url.password().isEmpty())
        throw SettingError(
            "proxy", "it must be like http://user@host:port, or none. A password goes in \"proxyPassword\".");
    return QNetworkProxy(QNetworkProxy::HttpProxy, url.host(), url.port(80), url.userName(),
                         QString::fromStdString(settings["proxyPassword"].text()));
}

/// Empty if it cannot be read.
QByteArray contentOf(const QString& path) {
    QFile file(path);
    return !path.isEmpty() && file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QList<QSslCertificate> certificatesIn(const Json& settings, const char* key) {
    const std::string& path = settings[key].text();
    QList<QSslCertificate> certificates = QSslCertificate::fromData(contentOf(path.c_str()));
    if (certificates.isEmpty())
        throw SettingError(key, fmt::format("{} is not a readable PEM file of certificates.", path));
    return certificates;
}

/// The system's authorities, and those of the variables that OpenSSL's other users obey.
QSslConfiguration usualTls() {
    QSslConfiguration tls = QSslConfiguration::defaultConfiguration();
    QList<QSslCertificate> added =
        QSslCertificate::fromData(contentOf(qEnvironmentVariable("SSL_CERT_FILE")));
    for (const QString& folder : qEnvironmentVariable("SSL_CERT_DIR").split(':', Qt::SkipEmptyParts)) {
        for (const QFileInfo& file : QDir(folder).entryInfoList({"*.[0-9]"}, QDir::Files))
            added += QSslCertificate::fromData(contentOf(file.filePath()));
    }
    if (!added.isEmpty())
        tls.setCaCertificates(added + QSslConfiguration::systemCaCertificates());
    return tls;
}

QSslKey clientKeyIn(const Json& settings, const QSslCertificate& certificate) {
    const std::string& given = settings["clientKey"].text();
    QSslKey key(given.empty() ? contentOf(settings["clientCertificate"].text().c_str())
                              : QByteArray::fromStdString(given),
                certificate.publicKey().algorithm());
    if (key.isNull())
        throw SettingError("clientKey", "it must be the certificate's RSA or EC key in PEM without a "
                                        "passphrase, as from ${file:client.key}.");
    return key;
}

}

Route::Route(const Json& settings) : proxy_(proxyIn(settings)) {
    const bool hasAuthorities = !settings["caFile"].text().empty();
    const bool hasCertificate = !settings["clientCertificate"].text().empty();
    if (!hasCertificate && !settings["clientKey"].text().empty())
        throw SettingError("clientCertificate",
                           "\"clientKey\" needs it. Name the PEM file of the certificate.");
    if (!hasAuthorities && !hasCertificate)
        return;
    QSslConfiguration& tls =
        tls_.emplace(hasAuthorities ? QSslConfiguration::defaultConfiguration() : usualTls());
    if (hasAuthorities)
        tls.setCaCertificates(certificatesIn(settings, "caFile"));
    if (hasCertificate) {
        const QList<QSslCertificate> chain = certificatesIn(settings, "clientCertificate");
        tls.setLocalCertificateChain(chain);
        tls.setPrivateKey(clientKeyIn(settings, chain.first()));
    }
}

const QNetworkProxy& Route::proxyFor(const QUrl& url) {
    const auto [known, isNew] = proxiesByOrigin_.try_emplace(originOf(url), QNetworkProxy::NoProxy);
    if (isNew && !isLoopback(url))
        known->second =
            proxy_
                ? *proxy_
                : QNetworkProxyFactory::systemProxyForQuery(QNetworkProxyQuery(url)).value(0, known->second);
    return known->second;
}

bool Route::isRelayed(const QUrl& url) {
    const QNetworkProxy::ProxyType type = proxyFor(url).type();
    return url.scheme() == "http" &&
           (type == QNetworkProxy::HttpProxy || type == QNetworkProxy::HttpCachingProxy);
}

const QSslConfiguration& Route::tls() {
    return tls_ ? *tls_ : tls_.emplace(usualTls());
}

}
