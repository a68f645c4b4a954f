#include "connections/resolve_connection.h"
#include "runtime/columns/convert.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <future>

namespace rowflow::test {
namespace {

using namespace std::chrono_literals;

/// A run that writes to the column `id` of the table `t`, a step at a time.
class Load {
public:
    Load(Json settings, WriteMode mode) {
        const ConnectionType& type = builtinRegistry().connectionType(settings["type"].text());
        settings.remove("type");
        References references(Json::object(), {});
        writer_ = type.create(resolveSettings(type.settings, settings, references, {}), {})
                      ->startWriting({.table = "t", .mode = mode, .columns = {{"id"}}}, run_);
    }

    void write(std::string_view id) {
        RowErrors errors;
        writer_->write({{textCell(id)}, 1}, errors);
        QVERIFY(errors.empty());
    }
    Change& change() { return *run_.pending.front().change; }

private:
    std::atomic<bool> cancelled_ = false;
    RunContext run_{{}, false, cancelled_};
    std::unique_ptr<TableWriter> writer_;
};

}

class OverlapTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("backEnd");
        for (const char* backEnd : {"postgres", "mariadb", "mysql", "odbc"})
            QTest::newRow(backEnd) << backEnd;
    }

    void init() {
        QFETCH_GLOBAL(const QString, backEnd);
        SKIP_UNLESS_INSTALLED(backEnd);
        settings_ = connectionTo(backEnd.toStdString());
        server_ = &serverBehind(backEnd.toStdString());
        server_->clear();
    }

    void replacesTakeTurns_data() {
        QTest::addColumn<QString>("script");
        QTest::newRow("new") << "SELECT 1";
        QTest::newRow("empty") << "CREATE TABLE t (id TEXT)";
        QTest::newRow("filled") << "CREATE TABLE t (id TEXT); INSERT INTO t VALUES ('old')";
    }

    void replacesTakeTurns() {
        QFETCH(const QString, script);
        server_->sql(script.toStdString());
        Load second(settings_, WriteMode::Replace);
        std::future<void> waiting;
        Load first(settings_, WriteMode::Replace);
        first.write("a");
        waiting = std::async(std::launch::async, [&] { second.write("b"); });
        QTRY_VERIFY(
            server_->sql(server_->isMysql()
                             ? "SELECT count(*) FROM information_schema.processlist WHERE state = 'User lock'"
                             : "SELECT count(*) FROM pg_locks WHERE NOT granted") == "1\n");
        first.write("a");
        first.change().commit();
        waiting.get();
        COMPARE_TEXT(server_->sql("SELECT id FROM t"), "a\na\n");
        second.change().commit();
        COMPARE_TEXT(server_->sql("SELECT id FROM t"), "b\n");
    }

    void aFailedFirstRunLeavesTheRowsOfAnother() {
        std::optional<Load> failing(std::in_place, settings_, WriteMode::Append);
        failing->write("lost");
        auto other = std::async(std::launch::async, [&] {
            Load load(settings_, WriteMode::Append);
            load.write("kept");
            load.change().commit();
        });
        // On PostgreSQL it waits to see whether the table stays.
        other.wait_for(server_->isMysql() ? 30s : 200ms);
        failing.reset();
        other.get();
        COMPARE_TEXT(server_->sql("SELECT id FROM t"), "kept\n");
    }

    void aCommitWithNoAnswerHasAnUnknownOutcome() {
        server_->sql("CREATE TABLE t (id TEXT)");
        Load load(settings_, WriteMode::Append);
        load.write("a");
        load.change().prepare();
        if (server_->isMysql())
            server_->sql("KILL " +
                         server_->sql("SELECT trx_mysql_thread_id FROM information_schema.innodb_trx "
                                      "WHERE trx_rows_modified > 0"));
        else
            server_->sql(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE relation = 't'::regclass");
        QVERIFY_THROWS_EXCEPTION(UnknownOutcome, load.change().commit());
    }

    void aRunDoesNotWaitForItself() {
        server_->sql(std::string("CREATE TABLE t (id INT PRIMARY KEY);") +
                     (server_->isMysql()
                          ? "CREATE USER IF NOT EXISTS twin IDENTIFIED BY 'pw'; GRANT ALL ON *.* TO twin"
                          : "DROP ROLE IF EXISTS twin; CREATE ROLE twin LOGIN SUPERUSER PASSWORD 'pw'"));
        const auto upsertTwice = [&](int secondKey) {
            FlowDocument flow = chainOf(fmt::format(
                R"([{{"type": "rows", "columns": ["id"], "rows": [[1]]}},
                    {{"type": "writeSql", "connectionId": "ref", "table": "t", "mode": "upsert", "keys": ["id"]}},
                    {{"type": "rows", "columns": ["id"], "rows": [[{}]]}},
                    {{"type": "writeSql", "connectionId": "twin", "table": "t", "mode": "upsert", "keys": ["id"]}}])",
                secondKey));
            flow.connections.set("ref", settings_);
            flow.connections.set("twin", server_->connection(R"({"user": "twin", "password": "pw"})"));
            return FlowFolder().run(flow).message;
        };
        const std::string message = upsertTwice(1);
        QVERIFY2(message.find("another connection of this run") != std::string::npos, message.c_str());
        COMPARE_TEXT(upsertTwice(2), "");
        COMPARE_TEXT(server_->sql("SELECT id FROM t ORDER BY id"), "1\n2\n");
    }

private:
    Json settings_;
    TestServer* server_ = nullptr;
};

ROWFLOW_SUITE(OverlapTest)

}

#include "overlap_test.moc"
