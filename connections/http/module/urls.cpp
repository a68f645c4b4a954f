#include "connections/http/module/urls.h"

#include "runtime/flow/settings.h"

#include <QHostAddress>
#include <QRegularExpression>

namespace rowflow {

QUrl webAddress(const std::string& text, const std::string& setting) {
    QUrl url(QString::fromStdString(text).trimmed());
    if (!url.isValid() || url.host().isEmpty() || (url.scheme() != "http" && url.scheme() != "https"))
        throw SettingError(setting, "it must be an address that starts with https:// or http://.");
    if (!url.userInfo().isEmpty())
        throw SettingError(setting, "it must not hold a user or password. Put them under \"auth\".");
    url.setFragment({});
    return url;
}

std::string originOf(const QUrl& url) {
    QUrl origin =
        url.adjusted(QUrl::RemoveUserInfo | QUrl::RemovePath | QUrl::RemoveQuery | QUrl::RemoveFragment);
    if (origin.port() == (origin.scheme() == "https" ? 443 : 80))
        origin.setPort(-1);
    return origin.toEncoded().toStdString();
}

bool isLoopback(const QUrl& url) {
    const QString host = url.host();
    return host == "localhost" || host.endsWith(".localhost") || QHostAddress(host).isLoopback();
}

std::string percentEncoded(std::string_view text, const char* kept) {
    return QByteArray(text.data(), std::ssize(text)).toPercentEncoding(kept).toStdString();
}

std::string looselyEncoded(std::string_view text) {
    static const QRegularExpression encodedTwice("%25(?=[0-9A-Fa-f]{2})");
    return QString::fromStdString(percentEncoded(text, "/?&=+,;:@!$'()*"))
        .replace(encodedTwice, "%")
        .toStdString();
}

QUrl urlFromEncoded(std::string_view text) {
    return QUrl::fromEncoded(QByteArray(text.data(), std::ssize(text)));
}

QUrl withParameter(const QUrl& url, std::string_view name, std::string_view value) {
    QStringList items = url.query(QUrl::FullyEncoded).split('&', Qt::SkipEmptyParts);
    items.removeIf([&](const QString& item) {
        return QUrl::fromPercentEncoding(item.section('=', 0, 0).toLatin1()).toStdString() == name;
    });
    items.append(QString::fromStdString(percentEncoded(name) + '=' + percentEncoded(value)));
    QUrl result = url;
    result.setQuery(items.join('&'));
    return result;
}

}
