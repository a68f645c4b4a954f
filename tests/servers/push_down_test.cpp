#include "tests/nodes/random_filters.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

const std::vector<std::string> serverTexts{"'a'",   "'A'", "'a '", "'b'", "'7'",
                                           "'007'", "''",  "'é'",  "'e'", "'it''s'"};
const std::vector<std::string> serverWholes{"7", "0", "1", "-3"};

std::vector<SampleColumn> postgresColumns() {
    return {
        {"s", "text", serverTexts, textConstants},
        {"nocase", "citext", serverTexts, textConstants},
        {"padded", "char(4)", serverTexts, textConstants},
        {"small", "smallint", serverWholes, numberConstants},
        {"n", "bigint", {"7", "0", "9007199254740993", "9007199254740992"}, numberConstants},
        {"d", "numeric(9, 2)", {"7", "2.5", "0.1", "-3", "'NaN'"}, numberConstants},
        {"wide", "numeric", {"7", "7.0", "2.50", "2.5", "1e40", "'-Infinity'", "7 + 1e-45"}, numberConstants},
        {"f", "float8", {"7", "2.5", "0.1", "'-0'", "'NaN'", "'Infinity'"}, numberConstants},
        {"single", "real", {"7", "2.5", "0.1"}, numberConstants},
        {"flag", "boolean", {"TRUE", "FALSE"}, flagConstants},
        {"day", "date", {"'2026-01-02'", "'2026-01-01'", "'infinity'", "'0044-03-15 BC'"}, timeConstants},
        {"moment", "timestamp(0)", {"'2026-01-02'", "'2026-01-02 09:30:00'", "'-infinity'"}, timeConstants},
        {"zoned",
         "timestamptz",
         {"'2026-01-02 00:00Z'", "'2026-01-02 09:30:00.4Z'", "'12026-01-01'"},
         timeConstants}};
}

std::vector<SampleColumn> mysqlColumns(const std::string& exactCollation) {
    return {{"s", "VARCHAR(9) COLLATE " + exactCollation, serverTexts, textConstants},
            {"nocase", "VARCHAR(9)", serverTexts, textConstants},
            {"latin", "VARCHAR(9) CHARSET latin1", serverTexts, textConstants},
            {"padded", "CHAR(4)", serverTexts, textConstants},
            {"label", "ENUM('b', '7', 'a')", {"'a'", "'b'", "'7'"}, textConstants},
            {"small", "SMALLINT", serverWholes, numberConstants},
            {"filled", "INT(3) ZEROFILL", {"7", "0", "1"}, numberConstants},
            {"n", "BIGINT UNSIGNED", {"7", "0", "9007199254740993", "9007199254740992"}, numberConstants},
            {"d", "DECIMAL(9, 2)", {"7", "2.5", "0.1", "-3"}, numberConstants},
            {"wide",
             "DECIMAL(65, 30)",
             {"7", "2.5", "1e34", "123456789012.123456789012345678901234567891"},
             numberConstants},
            {"f", "DOUBLE", {"7", "2.5", "0.1", "9007199254740992"}, numberConstants},
            {"y", "YEAR", {"2007", "2001", "0"}, numberConstants},
            {"day",
             "DATE",
             {"'2026-01-02'", "'2026-01-01'", "'0000-00-00'", "'2026-00-15'", "'2026-01-00'"},
             timeConstants},
            {"moment",
             "DATETIME",
             {"'2026-01-02'", "'2026-01-02 09:30:00'", "'2026-01-02 09:30:01'", "'0000-00-00'"},
             timeConstants},
            {"zoned",
             "TIMESTAMP(6) NULL",
             {"'2026-01-02 05:45'", "'2026-01-02 15:15:00.4'", "'0000-00-00'"},
             timeConstants}};
}

}

class PushDownTest : public QObject {
    Q_OBJECT

private slots:
    void aUserWhoMayNotSortByPlaceGetsAllRows() {
        const TestServer& server = TestServer::named("postgres");
        server.clear();
        server.sql(
            "CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2); CREATE ROLE narrow LOGIN PASSWORD 'pw'; "
            "GRANT USAGE ON SCHEMA public TO narrow; GRANT SELECT (n) ON t TO narrow");
        checkCase(
            "--- nodes\n{\"type\": \"readSql\", \"connectionId\": \"ref\", \"table\": \"t\"}, "
            "{\"type\": \"filter\", \"condition\": \"n = 2\"}\n--- out\nn\n2\n--- report\nn0.rows.out 2\n",
            {.open = [&](const FlowFolder&) {
                return server.connection("{\"user\": \"narrow\", \"password\": \"pw\"}");
            }});
    }

    void randomFlows_data() {
        QTest::addColumn<QString>("backEnd");
        QTest::addColumn<QString>("key");
        QTest::addColumn<QString>("options");
        const auto add = [](const char* backEnd, const char* key, const char* options) {
            QTest::addRow("%s, %s %.9s", backEnd, key, options) << backEnd << key << options;
        };
        add("postgres", "int PRIMARY KEY", "");
        add("postgres", "int",
            "PARTITION BY RANGE (id); CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (30) TO (99); "
            "CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (30)");
        add("odbc", "int", "");
        add("mariadb", "INT PRIMARY KEY", "");
        add("mariadb", "INT", "ENGINE=MyISAM");
        add("mysql", "INT PRIMARY KEY", "");
        add("odbc-mariadb", "INT PRIMARY KEY", "");
    }

    void randomFlows() {
        QFETCH(const QString, backEnd);
        QFETCH(const QString, key);
        QFETCH(const QString, options);
        SKIP_UNLESS_INSTALLED(backEnd);
        const TestServer& server = serverBehind(backEnd.toStdString());
        std::vector<SampleColumn> columns =
            server.isMysql() ? mysqlColumns(backEnd == "mysql" ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin")
                             : postgresColumns();
        // Over ODBC it would be a number.
        if (backEnd == "mariadb" || backEnd == "mysql")
            columns.push_back({"flag", "BOOLEAN", {"0", "1", "5"}, flagConstants});
        RandomFilters filters(qChecksum(QTest::currentDataTag()), columns);
        server.clear();
        server.sql((server.isMysql() ? "" : "CREATE EXTENSION IF NOT EXISTS citext; ") +
                   filters.tableScript(key.toStdString(), options.toStdString()));
        RewriteCounts counts;
        RewriteCounts singles;
        const FlowFolder folder;
        const Json connection = connectionTo(backEnd.toStdString());
        filters.check(folder, R"({"type": "readSql", "connectionId": "ref", "table": "t"})", connection, 8,
                      counts);
        filters.checkSingleTests(folder, connection, 100, singles);
        qInfo("%d of %d flows and %d of %d single tests were narrowed", counts.narrowed, counts.flows,
              singles.narrowed, singles.flows);
        QVERIFY(counts.narrowed > 0 && singles.narrowed > singles.flows / 6);
    }
};

ROWFLOW_SUITE(PushDownTest)

}

#include "push_down_test.moc"
