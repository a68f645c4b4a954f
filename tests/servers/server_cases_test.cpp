#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

namespace rowflow::test {

class ServerCasesTest : public QObject {
    Q_OBJECT

private slots:
    void flow_data() {
        const std::map<QString, QStringList> backEndsByFile = {
            {"lookups", {"sqlite", "postgres", "pgbouncer", "mariadb", "odbc", "odbc-sqlite"}},
            {"servers", {"postgres", "pgbouncer", "mariadb", "odbc"}},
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
};

ROWFLOW_SUITE(ServerCasesTest)

}

#include "server_cases_test.moc"
