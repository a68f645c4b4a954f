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
    return mode.starts_with("verify") ? std::optional(Tls::Verify) : std::nullopt;
}

}

ServerAddress::ServerAddress(const Json& settings, std::string_view product,
                             const std::vector<std::string>& schemes, int usualPort)
    : connectSeconds(rowflow::connectSeconds(settings)) {
    const QUrl url(QString::fromStdString(settings["url"].text()));
    // A / ? or # in a password would move the rest of it into parts that messages show.
    if (!settings["url"].text().empty() &&
        (!url.isValid() || std::ranges::count(schemes, url.scheme().toStdString()) == 0 ||
         url.hasFragment() || url.path().contains('@') ||
         (url.userName().isEmpty() && url.query().contains('@'))))
        throw SettingError("url",
                           fmt::format("it must look like {}://user:password@host:port/database, with signs "
                                       "such as / ? # and @ in the password percent-encoded.",
                                       schemes.front()));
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
    host = take("host", {"host", "socket"}, url.host().isEmpty() ? "localhost" : url.host());
    port = QString::fromStdString(take("port", {"port"}, QString::number(url.port(usualPort)))).toInt();
    database = take("database", {"dbname"}, url.path().mid(1));
    user = take("user", {"user"}, url.userName());
    password = take("password", {"password"}, url.password());
    caFile = take("tlsCaFile", {"sslrootcert", "ssl-ca"}, {});
    certificateFile = take("tlsCertificateFile", {"sslcert", "ssl-cert"}, {});
    keyFile = take("tlsKeyFile", {"sslkey", "ssl-key"}, {});

    const std::optional<Tls> inUrl = tlsNamed(lowerAscii(take("", {"sslmode", "ssl-mode"}, {})));
    const bool isNear = isLoopback(host) && caFile.empty() && !options.contains("hostaddr");
    tls = tlsNamed(settings["tls"].text()).value_or(inUrl.value_or(isNear ? Tls::IfRequired : Tls::Verify));
    if (isSocket())
        tls = Tls::Off;

    title = fmt::format("{} at {}:{}{}{}", product, host, port, database.empty() ? "" : "/", database);
    const bool isThisMachine =
        equalIgnoringAsciiCase(host, "localhost") || host == "127.0.0.1" || host == "::1";
    resource =
        fmt::format("{}://{}:{}/{}", schemes.front(), isThisMachine ? "localhost" : host, port, database);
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

SqlError ServerAddress::connectError(std::string_view reason) const {
    const std::string lower = lowerAscii(reason);
    const auto mentions = [&](const char* word) { return lower.find(word) != std::string::npos; };
    if (tls == Tls::Verify && (mentions("certificate") || mentions("ssl") || mentions("tls")))
        return {
            SqlError::Kind::Lost, title,
            fmt::format("{}. Give the server's authority as \"tlsCaFile\" and the name in its certificate as "
                        "\"host\", or lower \"tls\"",
                        trimAscii(reason))};
    return {SqlError::Kind::Lost, title, reason};
}

}
