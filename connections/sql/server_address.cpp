#include "connections/sql/server_address.h"

#include "connections/sql/server_settings.h"
#include "runtime/text/ascii.h"

#include <QRegularExpression>
#include <QUrlQuery>

#include <arpa/inet.h>

#include <set>

namespace rowflow {
namespace {

using Tls = ServerAddress::Tls;

bool isLoopback(const std::string& host) {
    in_addr four{};
    in6_addr six{};
    return equalIgnoringAsciiCase(host, "localhost") ||
           (::inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (::inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

/// For a choice of `tls`, or a URL's mode in the words of either client.
std::optional<Tls> tlsNamed(const std::string& mode) {
    if (mode == "off" || mode.starts_with("disable"))
        return Tls::Off;
    if (mode == "encrypt" || mode.starts_with("require"))
        return Tls::Encrypt;
    if (mode == "authority" || mode == "verify-ca" || mode == "verify_ca")
        return Tls::Authority;
    return mode.starts_with("verify") ? std::optional(Tls::Verify) : std::nullopt;
}

/// The URL once for each of its hosts, which libpq lets be a list.
QList<QUrl> urlForEachHost(const QString& text) {
    static const QRegularExpression parts("^(\\w+://(?:[^/?#]*@)?)([^/?#]*)(.*)$");
    const QRegularExpressionMatch match = parts.match(text);
    if (!match.hasMatch())
        return {QUrl(text)};
    QList<QUrl> urls;
    for (const QString& host : match.captured(2).split(','))
        urls += QUrl(match.captured(1) + host + match.captured(3));
    return urls;
}

/// A wrong separator, or a sign in a password that is not encoded, moves the password into parts that
/// messages show.
bool isWellFormed(const QUrl& url) {
    static const QRegularExpression stray("[@=&;:]");
    if (!url.isValid() || url.hasFragment() || url.path(QUrl::FullyEncoded).contains(stray) ||
        (url.userName().isEmpty() && url.query().contains('@')) ||
        url.userName(QUrl::FullyEncoded).contains('='))
        return false;
    static const QRegularExpression parameter(
        R"(^((ssl)?password=.*|options=(?!.*password).*|[\w-]+=(?!.*password[:%])[^=]*)$)",
        QRegularExpression::CaseInsensitiveOption);
    return std::ranges::all_of(url.query(QUrl::FullyEncoded).split('&', Qt::SkipEmptyParts),
                               [](const QString& item) { return parameter.match(item).hasMatch(); });
}

}

ServerAddress::ServerAddress(const Json& settings, std::string_view product,
                             const std::vector<std::string>& schemes, int usualPort)
    : connectSeconds(rowflow::connectSeconds(settings)) {
    const QList<QUrl> urls = urlForEachHost(QString::fromStdString(settings["url"].text()));
    const QUrl& url = urls.front();
    if (!settings["url"].text().empty() && (!std::ranges::all_of(urls, isWellFormed) ||
                                            std::ranges::count(schemes, url.scheme().toStdString()) == 0))
        throw SettingError(
            "url",
            fmt::format("it must look like {}://user:password@host:port/database?name=value&name=value, "
                        "with signs such as / ? # @ : ; & and = inside a part percent-encoded.",
                        schemes.front()));
    QStringList urlHosts;
    QStringList urlPorts;
    for (const QUrl& each : urls) {
        urlHosts += each.host().isEmpty() ? "localhost" : each.host();
        urlPorts += QString::number(each.port(usualPort));
    }
    for (const auto& [name, value] : QUrlQuery(url).queryItems(QUrl::FullyDecoded))
        options[name.toStdString()] = value.toStdString();
    const auto take = [&](std::string_view setting, std::initializer_list<const char*> names,
                          const QString& part) {
        std::string value = part.toStdString();
        for (const char* name : names) {
            if (const auto option = options.extract(name))
                value = option.mapped();
        }
        return settings[setting].text().empty() ? value : settings[setting].text();
    };
    host = take("host", {"host", "socket"}, urlHosts.join(','));
    const QStringList portList =
        QString::fromStdString(take("port", {"port"}, urlPorts.join(','))).split(',');
    // Only as numbers do they reach a message.
    for (const QString& each : portList)
        ports += fmt::format("{}{}", ports.empty() ? "" : ",", each.toInt());
    port = portList.front().toInt();
    database = take("database", {"dbname"}, url.path().mid(1));
    user = take("user", {"user"}, url.userName());
    password = take("password", {"password"}, url.password());
    hidesUser = settings["user"].text().empty() && !user.empty() && password.empty();
    caFile = take("tlsCaFile", {"sslrootcert", "ssl-ca"}, {});
    certificateFile = take("tlsCertificateFile", {"sslcert", "ssl-cert"}, {});
    keyFile = take("tlsKeyFile", {"sslkey", "ssl-key"}, {});

    const std::optional<Tls> inUrl = tlsNamed(lowerAscii(take("", {"sslmode", "ssl-mode"}, {})));
    const QStringList hosts = QString::fromStdString(host).split(',');
    const bool isNear =
        std::ranges::all_of(hosts, [](const QString& each) { return isLoopback(each.toStdString()); }) &&
        caFile.empty() && !options.contains("hostaddr");
    tls = tlsNamed(settings["tls"].text()).value_or(inUrl.value_or(isNear ? Tls::IfRequired : Tls::Verify));
    if (std::ranges::all_of(hosts, [](const QString& each) { return each.startsWith('/'); }))
        tls = Tls::Off;
    // A public authority signs for anyone, so then only the name tells the server.
    if (tls == Tls::Authority && (caFile.empty() || caFile == "system"))
        tls = Tls::Verify;

    title = fmt::format("{} at {}:{}{}{}", product, host, ports, database.empty() ? "" : "/", database);
    const bool isThisMachine =
        equalIgnoringAsciiCase(host, "localhost") || host == "127.0.0.1" || host == "::1";
    resource =
        fmt::format("{}://{}:{}/{}", schemes.front(), isThisMachine ? "localhost" : host, ports, database);
}

void ServerAddress::refuseOptionsBut(const std::vector<std::string_view>& known) const {
    // The name is not shown, since it may be the rest of a password.
    if (!std::ranges::all_of(options,
                             [&](const auto& option) { return std::ranges::count(known, option.first) > 0; }))
        throw SettingError(
            "url", fmt::format("it has a parameter other than sslmode, sslrootcert, sslcert, sslkey{}. "
                               "Remove it, or write an & in the password as %26.",
                               known.empty() ? " and the parts of the address" : " and libpq's others"));
}

Server ServerAddress::server(std::function<std::unique_ptr<Session>(Access)> connect) const {
    std::string identity = resource + '\n' + user;
    for (const auto& [name, value] : options)
        identity += fmt::format("\n{}={}", name, value);
    const auto given = options.find("options");
    return {title, resource, identity, std::move(connect),
            given == options.end() ? "" : variablesIn(given->second)};
}

std::string variablesIn(std::string_view options) {
    static const QRegularExpression variable(R"((?:search_path|\w+\.[\w.]+)=(?:\\.|\S)*)");
    std::set<std::string> variables;
    for (const QRegularExpressionMatch& match : variable.globalMatch(QString::fromUtf8(options)))
        variables.insert(match.captured().toStdString());
    return fmt::to_string(fmt::join(variables, " "));
}

SqlError ServerAddress::connectError(std::string_view given) const {
    QString shown = QString::fromUtf8(given);
    if (hidesUser) {
        // A server may cut a long name.
        constexpr qsizetype sureSize = 32;
        const QString start = QRegularExpression::escape(QString::fromStdString(user).left(sureSize));
        shown.replace(QRegularExpression(QString("([\"'])%1.*?\\1").arg(start)), "\\1***\\1");
    }
    const std::string reason = shown.toStdString();
    const std::string lower = lowerAscii(reason);
    const auto mentions = [&](const char* word) { return lower.find(word) != std::string::npos; };
    if (tls >= Tls::Authority && (mentions("certificate") || mentions("ssl") || mentions("tls")))
        return {
            SqlError::Kind::Lost, title,
            fmt::format("{}. Give the server's authority as \"tlsCaFile\" and the name in its certificate as "
                        "\"host\", or set \"tls\" to \"authority\" if it has no such name",
                        trimAscii(reason))};
    return {SqlError::Kind::Lost, title, reason};
}

}
