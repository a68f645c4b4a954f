#include "connections/sql/server_address.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <QElapsedTimer>
#include <QTcpServer>
#include <QTcpSocket>

#include <future>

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
        QTest::newRow("mysql") << "mysql";
    }

    void init() {
        QFETCH_GLOBAL(const QString, kind);
        SKIP_UNLESS_INSTALLED(kind);
        server_ = &TestServer::named(kind.toStdString());
        isPostgres_ = kind == "postgres";
        statusSchema_ = kind == "mysql" ? "performance_schema" : "information_schema";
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
              byUrl(*server_, "tester:wr0ng", "test?nonsense=1"), byUrl(*server_, "tester;wr0ng", "test"),
              byUrl(*server_, "tester", "test&password=wr0ng"),
              byUrl(*server_, "tester", "test password=wr0ng"), byUrl(*server_, "tester", "test;wr0ng"),
              byUrl(*server_, "tester", "test?password:wr0ng"),
              byUrl(*server_, "tester", "test?password=a&wr0ng=b"),
              byUrl(*server_, "tester", "?dbname=test;password=wr0ng"),
              byUrl(*server_, "tester", "test?connect_timeout=5?password=wr0ng")}) {
            const std::string message = ask(connection);
            QVERIFY2(message != "1\n" && message.find("wr0ng") == std::string::npos, message.c_str());
        }
        VERIFY_HAS(ask(with(*server_, {{"password", "wr0ng"}})),
                   fmt::format("127.0.0.1:{}/test", server_->port()));
        const QString refusal = ask(with(*server_, {{"password", "wr0ng"}})).c_str();
        QCOMPARE(refusal.count("for user"), 1);
    }

    void aUrlMayListHosts() {
        const int closed = SilentPort().number();
        const std::string type = server_->connection()["type"].text();
        const std::string url = fmt::format("{}://tester:s3cret%2Fpw@127.0.0.1:{},localhost:{}/test", type,
                                            closed, server_->port());
        VERIFY_HAS(ask(Json::object({{"type", type}, {"url", url}})), isPostgres_ ? "1\n" : "only one host");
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
        const std::string isEncrypted =
            isPostgres_ ? "SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
                        : "SELECT count(*) FROM " + statusSchema_ +
                              ".session_status "
                              "WHERE variable_name = 'SSL_CIPHER' AND variable_value <> ''";
        const std::string own = server_->path("server.crt");
        const std::string other = TestServer::named(isPostgres_ ? "mariadb" : "postgres").path("server.crt");
        COMPARE_TEXT(ask(server_->connection(), isEncrypted), "0\n");
        COMPARE_TEXT(ask(with(*server_, {{"tls", "encrypt"}}), isEncrypted), "1\n");
        COMPARE_TEXT(ask(with(*server_, {{"host", "localhost"}, {"tlsCaFile", own}}), isEncrypted), "1\n");
        VERIFY_HAS(ask(with(*server_, {{"host", "localhost"}, {"tls", "verify"}})), "tlsCaFile");
        VERIFY_HAS(ask(with(*server_, {{"host", "localhost"}, {"tlsCaFile", other}})), "tlsCaFile");
        VERIFY_HAS(ask(with(*server_, {{"host", "127.0.0.1"}, {"tlsCaFile", own}})), "tlsCaFile");
        COMPARE_TEXT(ask(with(*server_, {{"tls", "authority"}, {"tlsCaFile", own}}), isEncrypted), "1\n");
        VERIFY_HAS(ask(with(*server_, {{"tls", "authority"}, {"tlsCaFile", other}})), "tlsCaFile");
    }

    void nothingIsSentToAServerWithoutTls() {
        if (isPostgres_)
            return;
        using namespace std::string_literals;
        // The protocol, a version, an id, a salt, the flags without TLS, and a wish for the bare password.
        const std::string greeting = "\x0A"
                                     "8.0.0\0"
                                     "\1\0\0\0"
                                     "saltsalt\0"
                                     "\x0F\x82"
                                     "\x21\2\0"
                                     "\x08\0"
                                     "\x15"s +
                                     std::string(10, '\0') + "saltsaltsalt\0mysql_clear_password\0"s;
        for (const char* tls : {"encrypt", "authority", "verify"}) {
            QTcpServer listener;
            QVERIFY(listener.listen(QHostAddress::LocalHost));
            auto message = std::async(std::launch::async, ask,
                                      with(*server_, {{"port", listener.serverPort()},
                                                      {"tls", tls},
                                                      {"tlsCaFile", server_->path("server.crt")}}),
                                      "SELECT 1");
            QVERIFY(listener.waitForNewConnection(30'000));
            QTcpSocket* client = listener.nextPendingConnection();
            client->write(
                QByteArray::fromStdString(static_cast<char>(greeting.size()) + "\0\0\0"s + greeting));
            client->waitForReadyRead();
            const QByteArray received = client->readAll();
            client->abort();
            VERIFY_HAS(message.get(), "does not offer TLS");
            QCOMPARE(received, QByteArray());
        }
    }

private:
    TestServer* server_ = nullptr;
    bool isPostgres_ = false;
    std::string statusSchema_;
};

ROWFLOW_SUITE(ConnectingTest)

}

#include "connecting_test.moc"
