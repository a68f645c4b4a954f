#include "connections/sql/server_address.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <QElapsedTimer>

namespace rowflow::test {
namespace {

/// The query's rows as CSV, or else the message of the failure.
std::string ask(const Json& connection, const std::string& query = "SELECT 1 AS one") {
    const FlowFolder folder;
    FlowDocument flow = chainOf(fmt::format(R"([{{"type": "readSql", "connectionId": "ref", "query": {}}},
                                {{"type": "writeCsv", "path": "out.csv", "header": false}}])",
                                            Json(query).compact()));
    flow.connections.set("ref", connection);
    const FlowFolder::Outcome outcome = folder.run(flow);
    return outcome.succeeded() ? folder.read("out.csv") : outcome.message;
}

Json with(const TestServer& server, std::vector<Json::Member> changes) {
    return server.connection(Json::object(std::move(changes)).compact());
}

Json byUrl(const TestServer& server, const std::string& login, const std::string& rest) {
    const std::string type = server.connection()["type"].text();
    return Json::object(
        {{"type", type}, {"url", fmt::format("{}://{}@localhost:{}/{}", type, login, server.port(), rest)}});
}

ServerAddress::Tls tlsFor(const char* key, const char* value) {
    return ServerAddress(Json::object({{key, value}}), "PostgreSQL", {"postgres"}, 1).tls;
}

}

#define VERIFY_HAS(text, part)                                                                               \
    do {                                                                                                     \
        const std::string& whole = (text);                                                                   \
        QVERIFY2(whole.find(part) != std::string::npos, whole.c_str());                                      \
    } while (false)

class ConnectingTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("kind");
        QTest::newRow("postgres") << "postgres";
        QTest::newRow("mariadb") << "mariadb";
    }

    void init() {
        QFETCH_GLOBAL(const QString, kind);
        server_ = &TestServer::named(kind.toStdString());
        isPostgres_ = kind == "postgres";
    }

    void urlAndSocket() {
        COMPARE_TEXT(ask(byUrl(*server_, "tester:s3cret%2Fpw", "test")), "1\n");
        COMPARE_TEXT(ask(with(*server_, {{"host", server_->path(isPostgres_ ? "." : "socket")}})), "1\n");
    }

    void messagesHoldNoPassword() {
        // A user and the start of a password that a careless parser takes for a host and a port.
        const std::string likeAddress = fmt::format("localhost:{}", server_->port());
        for (const Json& connection :
             {with(*server_, {{"password", "wr0ng"}}), byUrl(*server_, "tester:wr0ng", "test"),
              byUrl(*server_, likeAddress + "/wr0ng", "test"),
              byUrl(*server_, likeAddress + "?wr0ng", "test"),
              byUrl(*server_, "tester:wr0ng", "test?nonsense=1")}) {
            const std::string message = ask(connection);
            QVERIFY2(message != "1\n" && message.find("wr0ng") == std::string::npos, message.c_str());
        }
        VERIFY_HAS(ask(with(*server_, {{"password", "wr0ng"}})),
                   fmt::format("127.0.0.1:{}/test", server_->port()));
        const QString refusal = ask(with(*server_, {{"password", "wr0ng"}})).c_str();
        QCOMPARE(refusal.count("for user"), 1);
    }

    void odbcMessagesHoldNoPassword() {
        Json connection = connectionTo("odbc");
        const QString text = connection["connectionString"].text().c_str();
        connection.set("connectionString",
                       QString(text).replace(serverPassword.data(), "{wr0ng}").toStdString());
        const std::string message = ask(connection);
        VERIFY_HAS(message, "ODBC source 127.0.0.1:");
        QVERIFY2(message.find("wr0ng") == std::string::npos, message.c_str());
        connection.set("connectionString", "Driver=Absent;PWD=wr0ng");
        VERIFY_HAS(ask(connection), "Absent");
    }

    void silentServerTimesOut() {
        const SilentPort port;
        QElapsedTimer timer;
        timer.start();
        VERIFY_HAS(ask(with(*server_, {{"port", port.number()}, {"connectTimeoutMs", 1000}})),
                   "Check that the server is running");
        QVERIFY(timer.elapsed() < 5000);
    }

    void tlsIsVerifiedAwayFromLoopback() {
        using Tls = ServerAddress::Tls;
        QCOMPARE(tlsFor("host", "db.invalid"), Tls::Verify);
        QCOMPARE(tlsFor("host", "127.0.0.1.invalid"), Tls::Verify);
        QCOMPARE(tlsFor("url", "postgres://db.invalid/a?sslmode=prefer"), Tls::Verify);
        QCOMPARE(tlsFor("url", "postgres://db.invalid/a?sslmode=require"), Tls::Encrypt);
        QCOMPARE(tlsFor("host", "::1"), Tls::IfRequired);
        QCOMPARE(tlsFor("host", "/run/postgresql"), Tls::Off);
    }

    void tlsChecksAuthorityAndName() {
        const std::string isEncrypted = isPostgres_
                                            ? "SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
                                            : "SELECT count(*) FROM information_schema.session_status "
                                              "WHERE variable_name = 'SSL_CIPHER' AND variable_value <> ''";
        const std::string own = server_->path("server.crt");
        const std::string other = TestServer::named(isPostgres_ ? "mariadb" : "postgres").path("server.crt");
        COMPARE_TEXT(ask(server_->connection(), isEncrypted), "0\n");
        COMPARE_TEXT(ask(with(*server_, {{"tls", "encrypt"}}), isEncrypted), "1\n");
        COMPARE_TEXT(ask(with(*server_, {{"host", "localhost"}, {"tlsCaFile", own}}), isEncrypted), "1\n");
        VERIFY_HAS(ask(with(*server_, {{"host", "localhost"}, {"tls", "verify"}})), "tlsCaFile");
        VERIFY_HAS(ask(with(*server_, {{"host", "localhost"}, {"tlsCaFile", other}})), "tlsCaFile");
        VERIFY_HAS(ask(with(*server_, {{"host", "127.0.0.1"}, {"tlsCaFile", own}})), "tlsCaFile");
    }

private:
    TestServer* server_ = nullptr;
    bool isPostgres_ = false;
};

ROWFLOW_SUITE(ConnectingTest)

}

#include "connecting_test.moc"
