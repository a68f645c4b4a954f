#include "connections/odbc/module/odbc_address.h"

#include "connections/sql/server_settings.h"

#include <QRegularExpression>

namespace rowflow {

OdbcAddress::OdbcAddress(const Json& settings)
    : connectionString_(settings["connectionString"].text()),
      connectSeconds_(rowflow::connectSeconds(settings)) {
    static const QRegularExpression attribute(R"(([^=;]+)=\s*(?:\{((?:[^}]|\}\})*)\}|([^;]*)))");
    static const QRegularExpression secretName("pwd|pass|secret|token|key|pqopt");
    std::map<std::string, std::string> values;
    for (const QRegularExpressionMatch& match :
         attribute.globalMatch(QString::fromStdString(connectionString_))) {
        const QString name = match.captured(1).trimmed().toLower();
        const std::string value = (match.captured(2).replace("}}", "}") + match.captured(3)).toStdString();
        values.emplace(name.toStdString(), value);
        if (name.contains(secretName) && !value.empty())
            secrets_.push_back(value);
    }
    const auto add = [&](const char* before, std::initializer_list<const char*> names) {
        for (const char* name : names) {
            if (!values[name].empty())
                return void(place_.append(place_.empty() ? "" : before).append(values[name]));
        }
    };
    add("", {"server", "servername", "host", "dsn"});
    add(":", {"port"});
    add("/", {"database", "dbq"});
    if (place_.empty())
        add("", {"driver", "filedsn"});

    // By default PostgreSQL's driver reads a whole result into memory.
    static const QRegularExpression postgres("postgres|psqlodbc", QRegularExpression::CaseInsensitiveOption);
    if (QString::fromStdString(values["driver"]).contains(postgres) && !values.contains("usedeclarefetch"))
        connectionString_.insert(0, "UseDeclareFetch=1;Fetch=4096;");
}

std::string OdbcAddress::withoutSecrets(std::string message) const {
    for (const std::string& secret : secrets_)
        message = QByteArray::fromStdString(message).replace(secret, "***").toStdString();
    return message;
}

}
