#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

namespace rowflow::test {

class ServerCasesTest : public QObject {
    Q_OBJECT

private slots:
    void flow_data() {
        const std::map<QString, QStringList> backEndsByFile = {
            {"lookups",
             {"sqlite", "postgres", "pgbouncer", "mariadb", "odbc", "odbc-mariadb", "odbc-sqlite"}},
            {"incremental", {"sqlite", "postgres", "mariadb", "odbc", "odbc-mariadb", "odbc-sqlite"}},
            {"servers", {"postgres", "pgbouncer", "mariadb", "odbc", "odbc-mariadb"}},
            {"postgres", {"postgres"}},
            {"mysql", {"mariadb"}},
            {"odbc", {"odbc"}},
            {"other_odbc", {"odbc-sqlite"}}};
        QTest::addColumn<QString>("backEnd");
        QTest::addColumn<QString>("body");
        for (const auto& [name, body] : loadCases("servers")) {
            for (const QString& backEnd : backEndsByFile.at(name.section(' ', 0, 0)))
                QTest::addRow("%s on %s", qPrintable(name), qPrintable(backEnd)) << backEnd << body;
        }
    }

    void flow() {
        QFETCH(const QString, backEnd);
        QFETCH(const QString, body);
        checkCase(body, caseDatabase(backEnd.toStdString()));
    }

    void keyOutsideTheEncodingIsAMiss() {
        const TestServer& server = TestServer::named("postgres");
        server.sql("CREATE DATABASE old TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'");
        checkCase(
            "--- file in.csv\nk\n\u00E9\n\u20AC\n--- nodes\n"
            "{\"type\": \"lookup\", \"lookupConnectionId\": \"ref\", \"query\": \"SELECT chr(233) AS c\", "
            "\"keys\": [{\"expression\": \"k\", \"column\": \"c\"}]}\n"
            "--- out\nk,c\n\u00E9,\u00E9\n\u20AC,\n",
            {.open = [&](const FlowFolder&) { return server.connection("{\"database\": \"old\"}"); }});
    }
};

ROWFLOW_SUITE(ServerCasesTest)

}

#include "server_cases_test.moc"
