#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

Json connectionAs(const std::string& backEnd, const char* user) {
    return serverBehind(backEnd).connection(Json::object({{"user", user}, {"password", "pw"}}).compact());
}

/// The flow logs in as `user`, and the case's SQL as the owner.
CaseDatabase databaseAs(const std::string& backEnd, const char* user) {
    CaseDatabase database = caseDatabase(backEnd);
    database.open = [backEnd, user](const FlowFolder&) {
        serverBehind(backEnd).clear();
        return connectionAs(backEnd, user);
    };
    return database;
}

}

class ServerCasesTest : public QObject {
    Q_OBJECT

private slots:
    void flow_data() {
        const std::map<QString, QStringList> backEndsByFile = {
            {"lookups",
             {"sqlite", "postgres", "pgbouncer", "mariadb", "mysql", "odbc", "odbc-mariadb", "odbc-sqlite"}},
            {"incremental", {"sqlite", "postgres", "mariadb", "odbc", "odbc-mariadb", "odbc-sqlite"}},
            {"servers", {"postgres", "pgbouncer", "mariadb", "mysql", "odbc", "odbc-mariadb"}},
            {"values", {"sqlite", "postgres", "mariadb", "mysql", "odbc", "odbc-mariadb"}},
            {"replace", {"postgres", "mariadb", "mysql", "odbc"}},
            {"loads", {"sqlite", "postgres", "pgbouncer", "mariadb", "mysql", "odbc", "odbc-mariadb"}},
            {"postgres", {"postgres"}},
            {"mysql", {"mariadb", "mysql"}},
            {"only_mariadb", {"mariadb"}},
            {"only_mysql", {"mysql"}},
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
        SKIP_UNLESS_INSTALLED(backEnd);
        checkCase(body, caseDatabase(backEnd.toStdString()));
    }

    void rowSecurityRefusesRowsAndKeepsItsIndexes() {
        const std::string policy = R"(--- sql
            DROP ROLE IF EXISTS tenant; CREATE ROLE tenant LOGIN PASSWORD 'pw'; GRANT USAGE ON SCHEMA public TO tenant;
            CREATE TABLE t (id serial, owner text); ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT ALL ON t TO tenant;
            CREATE POLICY reads ON t FOR SELECT USING (current_setting('enable_indexscan')::bool);
            CREATE POLICY writes ON t FOR INSERT WITH CHECK (owner = current_user);
)";
        const std::string write = R"({"id": "w", "type": "writeSql", "connectionId": "ref", "table": "t")";
        checkCase(QString::fromStdString(policy +
                                         "--- file in.csv\nid,owner\n7,tenant\n8,other\n--- nodes\n" + write +
                                         "}\n--- port w.error\nid\n8\n--- then\n--- nodes\n" +
                                         R"({"type": "readSql", "connectionId": "ref", "table": "t"})" +
                                         "\n--- out\nid,owner\n7,tenant\n--- then\n--- nodes\n" + write +
                                         ", \"mode\": \"replace\"}\n--- fails\nkeeps old rows\n"),
                  databaseAs("postgres", "tenant"));

        const FlowFolder folder;
        FlowDocument flow = chainOf(
            R"([{"type": "rows", "columns": ["id", "owner"], "rows": [[9, "tenant"]]},)" + write + "}]");
        flow.connections.set("ref", connectionAs("postgres", "tenant"));
        const FlowFolder::Outcome outcome = folder.run(flow);
        COMPARE_TEXT(outcome.message, "");
        QVERIFY(
            outcome.report.nodes.at(1).extras.warnings.at(0).starts_with("The sequence of column \"id\""));
    }

    void keysThatTheUserCannotSeeNeitherCascadeNorBreak_data() {
        QTest::addColumn<QString>("backEnd");
        QTest::newRow("mariadb") << "mariadb";
        QTest::newRow("mysql") << "mysql";
    }

    void keysThatTheUserCannotSeeNeitherCascadeNorBreak() {
        QFETCH(const QString, backEnd);
        SKIP_UNLESS_INSTALLED(backEnd);
        checkCase(R"(--- sql
CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1);
CREATE TABLE soft (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO soft VALUES (1);
CREATE USER IF NOT EXISTS loader IDENTIFIED BY 'pw'; GRANT SELECT, INSERT, DELETE ON t TO loader;
--- nodes
{"type": "rows", "columns": ["id"], "rows": [[1], [2]]},
{"type": "writeSql", "connectionId": "ref", "table": "t", "mode": "replace"}
--- query SELECT (SELECT count(*) FROM t), count(*) FROM soft
2|1
--- then
--- sql
CREATE TABLE hard (id INT, FOREIGN KEY (id) REFERENCES t (id)); INSERT INTO hard VALUES (2);
--- fails
does not let its old rows go
)",
                  databaseAs(backEnd.toStdString(), "loader"));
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
