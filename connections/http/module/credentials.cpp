#include "connections/http/module/credentials.h"

namespace rowflow {

Credentials::Credentials(const Json& settings) {
    for (const char* key : {"password", "token", "key", "clientSecret", "refreshToken"})
        add(settings["auth"][key].text());
    add(settings["proxyPassword"].text());
    addPartsOf(settings["baseUrl"].text());
    addPartsOf(settings["auth"]["tokenUrl"].text());
}

void Credentials::add(std::string_view secret) {
    // Blotting out such as "1" would spoil a message and hide nothing.
    constexpr size_t leastSize = 4;
    if (secret.size() < leastSize)
        return;
    const QByteArray bytes(secret.data(), std::ssize(secret));
    for (const std::string& spelling :
         {std::string(secret), QByteArray::fromPercentEncoding(bytes).toStdString()}) {
        if (std::ranges::count(secrets_, spelling) == 0)
            secrets_.push_back(spelling);
    }
    std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

void Credentials::addValuesOf(const HttpHeaders& headers) {
    for (const auto& [name, value] : headers) {
        add(value);
        if (equalIgnoringAsciiCase(name, "Authorization"))
            add(std::string_view(value).substr(value.find(' ') + 1));
    }
}

void Credentials::addValuesOf(const QByteArray& parameters) {
    for (const QByteArray& item : parameters.split('&')) {
        if (!item.startsWith("grant_type=") && !item.startsWith("scope="))
            add(item.mid(item.indexOf('=') + 1).toStdString());
    }
}

/// The address of a webhook is its password.
void Credentials::addPartsOf(const std::string& address) {
    constexpr qsizetype longestWord = 11;
    const QUrl url(QString::fromStdString(address).trimmed());
    addValuesOf(url.query(QUrl::FullyEncoded).toLatin1());
    add(url.path().toStdString());
    for (const QString& segment : url.path().split('/')) {
        if (segment.size() > longestWord)
            add(segment.toStdString());
    }
}

std::string Credentials::blotOut(std::string text) const {
    for (const std::string& secret : secrets_) {
        for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += 3)
            text.replace(at, secret.size(), "***");
    }
    return text;
}

}
