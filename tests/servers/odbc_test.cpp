#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <QScopeGuard>

#include <clocale>

namespace rowflow::test {
namespace {

/// PostgreSQL behind the driver in tests/odbc_driver.
Json pretending(const std::string& product, const std::string& more = "") {
    return Json::object(
        {{"type", "odbc"},
         {"connectionString",
          fmt::format("Driver={}/mock_odbc_driver.so;Pretend={};{}Server=127.0.0.1;Port={};Database=test;"
                      "BoolsAsChar=0;UID=tester;PWD={}",
                      QCoreApplication::applicationDirPath().toStdString(), product, more,
                      TestServer::named("postgres").port(), serverPassword)}});
}

FlowFolder::Outcome runOn(const FlowFolder& folder, const Json& connection, const std::string& nodes) {
    FlowDocument flow = chainOf(nodes);
    flow.connections = Json::object({{"ref", connection}});
    return folder.run(flow);
}

const std::string readingT = R"([{"type": "readSql", "connectionId": "ref", "table": "t"},
                                 {"type": "writeCsv", "path": "out.csv"}])";

}

class OdbcTest : public QObject {
    Q_OBJECT

private slots:
    void flow_data() {
        QTest::addColumn<QString>("product");
        QTest::addColumn<QString>("body");
        for (const auto& [name, body] : loadCases("odbc_driver")) {
            const QString file = name.section(' ', 0, 0);
            for (const QString& product :
                 file == "all" ? QStringList{"other", "sqlserver", "oracle"} : QStringList{file})
                QTest::addRow("%s on %s", qPrintable(name), qPrintable(product)) << product << body;
        }
    }

    void flow() {
        QFETCH(const QString, product);
        QFETCH(const QString, body);
        CaseDatabase database = caseDatabase("postgres");
        database.open = [&](const FlowFolder&) {
            TestServer::named("postgres").clear();
            return pretending(product.toStdString());
        };
        checkCase(body, database);
    }

    void aCommitWithNoAnswerMayHaveHappened() {
        TestServer::named("postgres").clear();
        const FlowFolder::Outcome outcome = runOn({}, pretending("other", "LoseCommit=1;"),
                                                  R"([{"type": "rows", "columns": ["k"], "rows": [["a"]]},
                      {"type": "writeSql", "connectionId": "ref", "table": "t"}])");
        QVERIFY2(outcome.message.find("all of the rows or none") != std::string::npos,
                 outcome.message.c_str());
    }

    void aMistypedStringDoesNotShowItsPassword() {
        for (const char* mistyped :
             {"DSN=none,UID=u,PWD=tiger9", "Driver=none PWD=tiger9", "DSN=u/tiger9@none",
              "Driver={none;PWD={tiger9}", "DSN=none,password:tiger9"}) {
            const std::string message =
                runOn({}, Json::object({{"type", "odbc"}, {"connectionString", mistyped}}), readingT).message;
            QVERIFY2(message.find("none") != std::string::npos && message.find("tiger9") == std::string::npos,
                     message.c_str());
        }
    }

    void numbersDoNotFollowTheProgramsLocale() {
        const FlowFolder folder;
        folder.write("comma",
                     "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
        QProcess compiler;
        compiler.start("localedef", {"-c", "-i", folder.path("comma").c_str(), folder.path("xx").c_str()});
        compiler.waitForFinished();
        qputenv("LOCPATH", folder.path("").c_str());
        const std::string before = std::setlocale(LC_NUMERIC, nullptr);
        const auto restore = qScopeGuard([&] { std::setlocale(LC_NUMERIC, before.c_str()); });
        const bool hasComma = std::setlocale(LC_NUMERIC, "xx") != nullptr;
        qunsetenv("LOCPATH");
        if (!hasComma)
            QSKIP("localedef cannot make a locale here.");
        for (const char* backEnd : {"odbc", "odbc-mariadb"}) {
            const TestServer& server = serverBehind(backEnd);
            server.clear();
            server.sql(
                "CREATE TABLE t (n DECIMAL(5,2), f DOUBLE PRECISION); INSERT INTO t VALUES (12.5, 0.25)");
            COMPARE_TEXT(runOn(folder, connectionTo(backEnd),
                               R"([{"type": "readSql", "connectionId": "ref", "table": "t"},
                                   {"type": "writeSql", "connectionId": "ref", "table": "t"}])")
                             .message,
                         "");
            runOn(folder, connectionTo(backEnd), readingT);
            COMPARE_TEXT(folder.read("out.csv"), "n,f\n12.50,0.25\n12.50,0.25\n");
        }
    }

    void eachUserAndSchemaHasItsOwnBookmark() {
        const TestServer& server = TestServer::named("postgres");
        server.clear();
        server.sql("CREATE SCHEMA other; CREATE TABLE t (n int); CREATE TABLE other.t (n int);"
                   "INSERT INTO t VALUES (90000); INSERT INTO other.t VALUES (1);"
                   "DROP ROLE IF EXISTS second; CREATE ROLE second LOGIN SUPERUSER PASSWORD 'pw'");
        const auto address = [&](const std::string& user, const char* options) {
            return Json::object(
                {{"type", "postgres"},
                 {"url", fmt::format("postgres://{}@127.0.0.1:{}/test{}", user, server.port(), options)}});
        };
        const auto odbc = [&](const std::string& attributes) {
            const std::string own = connectionTo("odbc")["connectionString"].text();
            return Json::object(
                {{"type", "odbc"}, {"connectionString", own.substr(0, own.find("UID=")) + attributes}});
        };
        const std::pair<Json, const char*> readers[] = {
            {address("tester:s3cret%2Fpw", ""), "90000\n"},
            {address("second:pw", ""), "90000\n"},
            {address("second:pw", "?options=-csearch_path%3Dother"), "1\n"},
            {address("second:pw", "?options=-capp.tenant%3D2"), "90000\n"},
            {address("second:pw", "?options=-cstatement_timeout%3D9000"), ""},
            {odbc("UID=tester;PWD=s3cret/pw"), "90000\n"},
            {odbc("UID=second;PWD=pw"), "90000\n"},
            {odbc("UID=second;PWD=pw;ConnSettings=SET search_path TO other"), "1\n"},
            {odbc("PWD=pw;UID=second"), ""}};
        const FlowFolder folder;
        for (const auto& [connection, rows] : readers) {
            COMPARE_TEXT(runOn(folder, connection,
                               R"([{"type": "readSql", "connectionId": "ref", "table": "t",
                                    "incremental": {"column": "n", "store": "s"}},
                                   {"type": "writeCsv", "path": "out.csv", "header": false}])")
                             .message,
                         "");
            COMPARE_TEXT(folder.read("out.csv"), rows);
        }
    }
};

ROWFLOW_SUITE(OdbcTest)

}

#include "odbc_test.moc"
