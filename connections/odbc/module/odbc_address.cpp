#include "connections/odbc/module/odbc_address.h"

#include "connections/sql/server_address.h"
#include "connections/sql/server_settings.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

constexpr auto anyCase = QRegularExpression::CaseInsensitiveOption;

/// Wherever it is, since after a wrong separator it is part of another attribute's value.
const QRegularExpression& strayPassword() {
    static const QRegularExpression password(R"(((?:pwd|password|passwd|secret|token)\s*=\s*\{?)([^;}]+))",
                                             anyCase);
    return password;
}

/// Without a log-in before an @, and without any attributes that a wrong separator has joined to it.
std::string withoutCredentials(const std::string& value) {
    static const QRegularExpression joined(R"(\W*(?:\w*\s*=|\b(?:pwd|password)\s*[:\s]).*)",
                                           anyCase | QRegularExpression::DotMatchesEverythingOption);
    QString shown = QString::fromStdString(value);
    const bool isCut = shown.contains(joined);
    shown.remove(joined);
    return shown.mid(shown.lastIndexOf('@') + 1).toStdString() + (isCut ? "…" : "");
}

}

OdbcAddress::OdbcAddress(const Json& settings)
    : connectionString_(settings["connectionString"].text()),
      connectSeconds_(rowflow::connectSeconds(settings)) {
    static const QRegularExpression attribute(R"(([^=;]+)=\s*(?:\{((?:[^}]|\}\})*)\}|([^;]*)))");
    static const QRegularExpression secretName("pwd|pass|secret|token|key|pqopt");
    const QString whole = QString::fromStdString(connectionString_);
    for (const QRegularExpressionMatch& match : attribute.globalMatch(whole)) {
        const QString name = match.captured(1).trimmed().toLower();
        const std::string value = (match.captured(2).replace("}}", "}") + match.captured(3)).toStdString();
        values_.emplace(name.toStdString(), value);
        if (name.contains(secretName) && !value.empty())
            secrets_.push_back(value);
    }
    for (const QRegularExpressionMatch& match : strayPassword().globalMatch(whole))
        secrets_.push_back(match.captured(2).toStdString());

    // By default PostgreSQL's driver reads a whole result into memory.
    static const QRegularExpression postgres("postgres|psqlodbc", anyCase);
    if (QString::fromStdString(valueOf({"driver"})).contains(postgres) &&
        !values_.contains("usedeclarefetch"))
        connectionString_.insert(0, "UseDeclareFetch=1;Fetch=4096;");
}

std::string OdbcAddress::valueOf(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
        if (const auto found = values_.find(name); found != values_.end() && !found->second.empty())
            return found->second;
    }
    return {};
}

std::string OdbcAddress::placeOf(std::string (*shown)(const std::string&)) const {
    std::string place;
    const auto add = [&](const char* before, std::initializer_list<const char*> names) {
        if (const std::string value = valueOf(names); !value.empty())
            place.append(place.empty() ? "" : before).append(shown(value));
    };
    add("", {"server", "servername", "host", "dsn"});
    add(":", {"port"});
    add("/", {"database", "dbq"});
    if (place.empty())
        add("", {"driver", "filedsn"});
    return place;
}

std::string OdbcAddress::place() const {
    return placeOf([](const std::string& value) { return value; });
}

std::string OdbcAddress::shownPlace() const {
    return placeOf(withoutCredentials);
}

std::string OdbcAddress::listOf(std::initializer_list<const char*> names) const {
    std::string list;
    for (const char* name : names) {
        if (const std::string value = valueOf({name}); !value.empty())
            list += fmt::format(";{}={}", name, value);
    }
    return list;
}

std::string OdbcAddress::restOfPlace() const {
    return listOf({"hostname", "address", "addr", "socket", "servernode", "system", "instance", "account",
                   "dbalias", "sid", "servicename", "databasename", "catalog", "httppath"});
}

std::string OdbcAddress::variables() const {
    static const QRegularExpression assignment(R"(\s*=\s*|\s+TO\s+)", anyCase);
    static const QRegularExpression comma(R"(\s*,\s*)");
    QString settings = QString::fromStdString(valueOf({"connsettings"}) + ' ' + valueOf({"pqopt"}));
    settings.replace(assignment, "=").replace(comma, ",").replace(';', ' ');
    return variablesIn(settings.toStdString()) + listOf({"initstmt", "role", "searchpath", "currentpath"});
}

std::string OdbcAddress::withoutSecrets(std::string message) const {
    for (const std::string& secret : secrets_)
        message = QByteArray::fromStdString(message).replace(secret, "***").toStdString();
    // A server may quote only the start of a name.
    static const QRegularExpression quoted(R"(((?:pwd|password)=)[^\s"';]+)", anyCase);
    return QString::fromStdString(message).replace(quoted, "\\1***").toStdString();
}

}
