#include "tests/servers/manual/stand_ins.h"

#include "tests/servers/manual/manual_page.h"
#include "tests/servers/test_servers.h"

#include <QRegularExpression>
#include <QTcpSocket>
#include <QUrl>

namespace rowflow::test {
namespace {

WebReply answerAsTheApi(const WebRequest& request) {
    if (request.method == "POST")
        return {200, "{}"};
    if (request.path() == "/v2/users/7")
        return {200, json("{'profile': {'name': 'Ana'}, 'tags': ['vip']}")};
    if (request.path() == "/v2/orders")
        return {200, json(request.parameter("after").empty() ? "{'data': [{'id': 1}], 'meta': {'next': 'b'}}"
                                                             : "{'data': [{'id': 2}], 'meta': {}}")};
    return {404};
}

QString portOf(const std::string& server) {
    return QString::number(TestServer::named(server).port());
}

}

StandIns::StandIns() : api_(answerAsTheApi), kafka_({{"orders", 1}, {"enriched", 1}}) {
    for (const char* server : {"postgres", "mariadb"}) {
        TestServer::named(server).clear();
        TestServer::named(server).sql(sourceText("tests/servers/manual/data/tables.sql").toStdString());
    }
    kafka_.send("orders", json("{'email': 'shop@elm.example'}"));
    kafka_.flush();
    const SilentPort lookups;
    const SilentPort shop;
    ports_ = {{"8081", QString::number(lookups.number())}, {"8090", QString::number(shop.number())}};
}

QString StandIns::redirect(QString text) const {
    text.replace("https://lookups.example.com", "http://localhost");
    for (const auto& [port, free] : ports_.asKeyValueRange())
        text.replace(QRegularExpression("\\b" + port + "\\b"), free);
    text.replace("\"db.example.com\", \"database\": \"crm\", \"user\": \"etl\"",
                 "\"127.0.0.1\", \"database\": \"test\", \"user\": \"tester\", \"port\": " +
                     portOf("postgres"));
    text.replace("DSN=erp;UID=etl",
                 "Driver={PostgreSQL Unicode};CommLog=0;Server=127.0.0.1;Database=test;UID=tester;Port=" +
                     portOf("postgres"));
    text.replace("https://api.example.com", api_.url().c_str());
    text.replace("https://acme.my.salesforce.com", org_.login.url().c_str());
    text.replace("localhost:9092", kafka_.brokers().c_str());

    // A port that the system gave has five digits, and one from the manual has fewer.
    static const QRegularExpression address(
        "(?:://|\"(?:host|brokers)\": *\"|DSN=|(?=localhost))([\\w.-]*)(?::(\\d+)|[^}]*\"port\": (\\d+))?");
    for (const QRegularExpressionMatch& found : address.globalMatch(text)) {
        if ((found.captured(1) != "127.0.0.1" && found.captured(1) != "localhost") ||
            found.capturedLength(2) + found.capturedLength(3) != 5)
            throw RunError("there is no stand-in for {}. Add one to StandIns.",
                           found.captured().toStdString());
    }
    return text;
}

QMap<QString, QString> StandIns::variables() const {
    const QString password = QString::fromUtf8(serverPassword);
    return {{"ROWFLOW_SECRET_CRM", password},
            {"ROWFLOW_SECRET_ERP", password},
            {"ROWFLOW_SECRET_API_TOKEN", "any-token"},
            {"ROWFLOW_SECRET_LOOKUPS", "any-token"},
            {"ROWFLOW_SECRET_SF_SECRET", "hush"},
            {"SF_CLIENT_ID", "any-client"},
            {"SHOP_URL", QString("mysql://tester:%1@127.0.0.1:%2/test")
                             .arg(QUrl::toPercentEncoding(password), portOf("mariadb"))}};
}

Json StandIns::connections() const {
    return Json::parse(
        json("{'crm': {'type': 'sqlite', 'path': 'crm.db'}, 'chat': {'type': 'http', 'baseUrl': '" +
             api_.url() + "'}}"));
}

void StandIns::awaitServer(const QString& command) const {
    for (const QString& port : ports_) {
        const auto listens = [&] {
            QTcpSocket socket;
            socket.connectToHost(QHostAddress::LocalHost, port.toUShort());
            return socket.waitForConnected();
        };
        if (command.contains(port) && !QTest::qWaitFor(listens, 30'000))
            throw RunError("nothing listens on the port {}.", port.toStdString());
    }
}

}
