#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <QFile>

#include <sys/stat.h>

#include <algorithm>
#include <future>

namespace rowflow::test {
namespace {

/// A run of CSV from a named pipe through some nodes, in which ' stands for ".
class PipedRun {
public:
    PipedRun(const std::string& backEnd, std::string nodes, std::string_view firstRows)
        : pipe_(folder_.path("pipe").c_str()) {
        if (::mkfifo(folder_.path("pipe").c_str(), 0600) != 0 ||
            !pipe_.open(QIODevice::ReadWrite | QIODevice::Unbuffered))
            throw std::runtime_error("cannot make a pipe");
        send(firstRows);
        nodes = "[{'type': 'readCsv', 'path': 'pipe', 'stream': true}," + nodes + ']';
        std::ranges::replace(nodes, '\'', '"');
        FlowDocument flow = chainOf(nodes);
        flow.connections.set("ref", connectionTo(backEnd));
        plan_ = bindFlow(flow, builtinRegistry(), folder_.environment());
        outcome_ = std::async(std::launch::async, [this] { return folder_.execute(plan_, {}); });
    }
    PipedRun(const PipedRun&) = delete;
    PipedRun& operator=(const PipedRun&) = delete;
    ~PipedRun() { pipe_.close(); }

    void send(std::string_view rows) { pipe_.write(rows.data(), std::ssize(rows)); }

    FlowFolder::Outcome end() {
        pipe_.close();
        return outcome_.get();
    }

private:
    FlowFolder folder_;
    QFile pipe_;
    Plan plan_;
    std::future<FlowFolder::Outcome> outcome_;
};

}

class CheckpointsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("backEnd");
        for (const char* backEnd : {"postgres", "pgbouncer", "mariadb", "odbc"})
            QTest::newRow(backEnd) << backEnd;
    }

    void init() {
        QFETCH_GLOBAL(const QString, backEnd);
        backEnd_ = backEnd.toStdString();
        server_ = &serverBehind(backEnd_);
        server_->clear();
    }

    void aNewTableGrowsWhileTheLookupFollowsItsOwn() {
        server_->sql("CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(9));"
                     "INSERT INTO people VALUES (1, 'Ana')");
        PipedRun run(backEnd_,
                     "{'type': 'lookup', 'lookupConnectionId': 'ref', 'table': 'people', 'ttlMs': 1,"
                     " 'keys': [{'expression': 'id', 'column': 'id'}], 'fields': ['name']},"
                     "{'type': 'writeSql', 'connectionId': 'ref', 'table': 'seen'}",
                     "id,note\n1,a\n");
        QVERIFY(comesToHold("SELECT note, name FROM seen", "a|Ana\n"));
        server_->sql("UPDATE people SET name = 'Bo'");
        QTest::qSleep(5);
        run.send("1,b\n");
        QVERIFY(comesToHold("SELECT note, name FROM seen ORDER BY note", "a|Ana\nb|Bo\n"));
        COMPARE_TEXT(run.end().message, "");
    }

    void upsertsOutliveASessionThatEndsWhileItIsQuiet() {
        server_->sql("CREATE TABLE seen (id INT PRIMARY KEY, note VARCHAR(9))");
        PipedRun run(backEnd_,
                     "{'type': 'writeSql', 'connectionId': 'ref', 'table': 'seen', 'mode': 'upsert',"
                     " 'keys': ['id']}",
                     "id,note\n1,a\n");
        QVERIFY(comesToHold("SELECT * FROM seen", "1|a\n"));
        run.send("1,b\n2,c\n");
        QVERIFY(comesToHold("SELECT * FROM seen ORDER BY id", "1|b\n2|c\n"));
        endOtherSessions();
        run.send("2,d\n");
        QVERIFY(comesToHold("SELECT * FROM seen ORDER BY id", "1|b\n2|d\n"));
        COMPARE_TEXT(run.end().message, "");
    }

    void aFailureTakesBackOnlyTheRowsSinceTheCheckpoint() {
        server_->sql("CREATE TABLE seen (id INT PRIMARY KEY)");
        PipedRun run(backEnd_, "{'type': 'writeSql', 'connectionId': 'ref', 'table': 'seen'}", "id\n1\n");
        QVERIFY(comesToHold("SELECT * FROM seen", "1\n"));
        run.send("2\n1\n");
        QCOMPARE(run.end().report.status, RunStatus::PartlyCommitted);
        COMPARE_TEXT(server_->sql("SELECT * FROM seen"), "1\n");
    }

private:
    bool comesToHold(const std::string& query, const std::string& rows) const {
        return QTest::qWaitFor(
            [&] {
                try {
                    return server_->sql(query) == rows;
                } catch (const std::exception&) {
                    // The table is not there yet.
                    return false;
                }
            },
            20'000);
    }

    /// PgBouncer keeps its sessions for other tests.
    void endOtherSessions() const {
        if (backEnd_ == "mariadb") {
            const QString ids = server_
                                    ->sql("SELECT id FROM information_schema.processlist "
                                          "WHERE user = 'tester' AND id <> CONNECTION_ID()")
                                    .c_str();
            for (const QString& id : ids.split('\n', Qt::SkipEmptyParts))
                server_->sql("BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR 1094 BEGIN END; KILL " +
                             id.toStdString() + "; END");
        } else if (backEnd_ != "pgbouncer") {
            server_->sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                         "WHERE datname = 'test' AND pid <> pg_backend_pid()");
        }
    }

    std::string backEnd_;
    TestServer* server_ = nullptr;
};

ROWFLOW_SUITE(CheckpointsTest)

}

#include "checkpoints_test.moc"
