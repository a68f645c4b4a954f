#include "connections/sqlite/sqlite_database.h"
#include "connections/sqlite/sqlite_transaction.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <QScopeGuard>

#include <sys/resource.h>

#include <csignal>
#include <future>

namespace rowflow::test {
namespace {

std::string warningsOf(const FlowFolder::Outcome& outcome) {
    return outcome.message + fmt::to_string(fmt::join(outcome.report.nodes.back().extras.warnings, "\n"));
}

FlowDocument loading(const char* mode) {
    return chainOf(fmt::format(R"([{{"type": "readCsv", "path": "in.csv"}},
                                   {{"type": "writeSql", "connectionId": "ref", "table": "t", "mode": "{}"}}])",
                               mode));
}

}

class SqliteTest : public QObject {
    Q_OBJECT

private slots:
    void readingLeavesALeftoverLogAlone() {
        const FlowFolder folder;
        {
            SqliteDatabase writer(folder.path("live.db"), SqliteDatabase::Access::Write);
            for (const char* sql : {"PRAGMA journal_mode = WAL", "CREATE TABLE t AS SELECT 7 AS n"})
                writer.execute(sql);
            folder.write("ref.db", folder.read("live.db"));
            folder.write("ref.db-wal", folder.read("live.db-wal"));
        }
        const std::string before = folder.read("ref.db") + folder.read("ref.db-wal");
        const FlowDocument flow = chainOf(R"([{"type": "readSql", "connectionId": "ref", "table": "t"},
                                              {"type": "writeCsv", "path": "out.csv"}])");
        QVERIFY(folder.run(flow).succeeded());
        COMPARE_TEXT(folder.read("out.csv"), "n\n7\n");
        QVERIFY(folder.read("ref.db") + folder.read("ref.db-wal") == before);

        folder.sql("ref.db", "INSERT INTO t VALUES (8)");
        QVERIFY(folder.run(flow).succeeded());
        QVERIFY(!std::filesystem::exists(folder.path("ref.db-wal")));
    }

    void aRunThatFillsTheDiskLeavesNoFile() {
        const FlowFolder folder;
        folder.write("in.csv", "text\n" + std::string(3'000'000, 'x') + '\n');
        rlimit before{};
        getrlimit(RLIMIT_FSIZE, &before);
        const auto handler = std::signal(SIGXFSZ, SIG_IGN);
        auto restore = std::optional(qScopeGuard([&] {
            setrlimit(RLIMIT_FSIZE, &before);
            std::signal(SIGXFSZ, handler);
        }));
        const rlimit small{100'000, before.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
        const bool succeeded = folder.run(loading("append")).succeeded();
        restore.reset();
        QVERIFY(!succeeded);
        QCOMPARE(folder.names(), std::vector<std::string>{"in.csv"});
    }

    void aRunDoesNotCommitToAFileThatAFailedOneRemoved() {
        const FlowFolder folder;
        const std::atomic<bool> cancelled = false;
        const RunContext run({}, false, cancelled);
        const SqliteFile file{folder.path("ref.db"), std::chrono::seconds(30)};
        auto failing = std::make_unique<SqliteTransaction>(file, run);
        failing->database().execute("CREATE TABLE lost (n)");
        auto waiting = std::async(std::launch::async, [&] {
            SqliteTransaction transaction(file, run);
            transaction.database().execute("CREATE TABLE kept (n)");
            transaction.commit();
        });
        QTest::qSleep(50);
        failing.reset();
        waiting.get();
        COMPARE_TEXT(folder.sql("ref.db", "SELECT name FROM sqlite_schema"), "kept\n");
    }

    void aColumnThatBecomesTextAndRowsLeftWithoutAParentAreWarnings() {
        const FlowFolder folder;
        folder.write("in.csv", "id,n\n1,2\n2,0.12345678901234567891\n");
        QVERIFY(warningsOf(folder.run(loading("append"))).find("column \"n\" as text") != std::string::npos);
        folder.sql(
            "ref.db",
            "CREATE UNIQUE INDEX ids ON t (id);"
            "CREATE TABLE child (id REFERENCES t (id) ON DELETE CASCADE); INSERT INTO child VALUES (2)");
        COMPARE_TEXT(warningsOf(folder.run(loading("replace"))), "");
        folder.write("in.csv", "id,n\n1,2\n");
        QVERIFY(warningsOf(folder.run(loading("replace"))).find("1 of the rows of table \"child\"") !=
                std::string::npos);
        COMPARE_TEXT(folder.sql("ref.db", "SELECT id FROM child"), "2\n");
    }
};

ROWFLOW_SUITE(SqliteTest)

}

#include "sqlite_test.moc"
