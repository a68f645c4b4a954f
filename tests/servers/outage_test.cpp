#include "connections/resolve_connection.h"
#include "runtime/columns/convert.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <future>
#include <thread>

namespace rowflow::test {
namespace {

using namespace std::chrono_literals;

/// A connection used as a run would use it.
class Client {
public:
    explicit Client(Json settings) {
        const ConnectionType& type = builtinRegistry().connectionType(settings["type"].text());
        settings.remove("type");
        References references(Json::object(), {});
        connection = type.create(resolveSettings(type.settings, settings, references, {}), {});
    }

    size_t rowsWithKey(const Table& table, std::string_view key) const {
        size_t rows = 0;
        for (const Batch& batch : table.fetch({0}, {{textCell(key)}, 1}, {0}, run))
            rows += batch.rows;
        return rows;
    }

    ConnectionPtr connection;
    std::atomic<bool> cancelled = false;
    RunContext run{{}, false, cancelled};
};

void readToEnd(Scan& scan) {
    while (const Scan::Task task = scan.next())
        task();
}

}

class OutageTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("backEnd");
        for (const char* backEnd : {"postgres", "mariadb", "odbc"})
            QTest::newRow(backEnd) << backEnd;
    }

    void init() {
        QFETCH_GLOBAL(const QString, backEnd);
        isMariadb_ = backEnd == "mariadb";
        settings_ = connectionTo(backEnd.toStdString());
        server_ = &serverBehind(backEnd.toStdString());
        server_->clear();
        server_->sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)");
    }

    /// One outage, since a restart is slow, with a client in each of the states that it can meet.
    void killedServer() {
        Client patient(settings_);
        const TablePtr table = patient.connection->open({.table = "t"});
        settings_.set("retries", 1);
        Client hasty(settings_);
        const TablePtr hastyTable = hasty.connection->open({.table = "t"});

        const TablePtr endless =
            patient.connection->open({.query = isMariadb_ ? "SELECT seq FROM seq_1_to_9000000000"
                                                          : "SELECT generate_series(1, 9000000000)"});
        const std::unique_ptr<Scan> scan = endless->scan({0}, patient.run);
        QVERIFY(scan->next()().rows.rows > 0);
        const auto writer =
            patient.connection->startWriting({.table = "t", .columns = {{"id"}}}, patient.run);
        RowErrors errors;
        writer->write({{textCell("2")}, 1}, errors);
        QVERIFY(errors.empty());
        QCOMPARE(patient.rowsWithKey(*table, "1"), 1U);

        server_->kill();
        const auto restart = qScopeGuard([&] { server_->start(); });
        QVERIFY_THROWS_EXCEPTION(BackendError, hasty.rowsWithKey(*hastyTable, "1"));
        auto waiting = std::async(std::launch::async, [&] { return patient.rowsWithKey(*table, "1"); });
        server_->start();
        QCOMPARE(waiting.get(), 1U);
        QCOMPARE(hasty.rowsWithKey(*hastyTable, "1"), 1U);
        QVERIFY_THROWS_EXCEPTION(BackendError, readToEnd(*scan));
        QVERIFY_THROWS_EXCEPTION(BackendError, patient.run.pending.front().change->prepare());
        COMPARE_TEXT(server_->sql("SELECT id FROM t"), "1\n");
    }

    void stopEndsLongQuery() {
        Client client(settings_);
        const TablePtr slow =
            client.connection->open({.query = fmt::format("SELECT 1 AS one FROM t WHERE {}(60) IS NOT NULL",
                                                          isMariadb_ ? "SLEEP" : "pg_sleep")});
        const std::string sleepers =
            isMariadb_ ? "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'"
                       : "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        auto reading = std::async(std::launch::async, [&] { readToEnd(*slow->scan({0}, client.run)); });
        QTRY_VERIFY(server_->sql(sleepers) == "1\n");
        client.cancelled = true;
        QVERIFY(reading.wait_for(2s) == std::future_status::ready);
        QVERIFY_THROWS_EXCEPTION(Stopped, reading.get());
        QTRY_VERIFY(server_->sql(sleepers) == "0\n");
    }

    void abandonedScanDoesNotReadOn() {
        Client client(settings_);
        const TablePtr endless =
            client.connection->open({.query = isMariadb_ ? "SELECT seq FROM seq_1_to_9000000000"
                                                         : "SELECT generate_series(1, 9000000000)"});
        QCOMPARE(endless->scan({0}, client.run)->next()().rows.rows, Tuning::defaultBatchRows);
        QCOMPARE(client.connection->tables(), std::vector<std::string>{"t"});
    }

    void catalogueGivesIndexesAndSize() {
        server_->sql(
            isMariadb_
                ? "CREATE TABLE big (id INT PRIMARY KEY, v INT) SELECT seq id, seq v FROM seq_1_to_20000;"
                  "ANALYZE TABLE big"
                : "CREATE TABLE big (id INT PRIMARY KEY, v INT);"
                  "INSERT INTO big SELECT i, i FROM generate_series(1, 20000) i");
        const Client client(settings_);
        const TablePtr table = client.connection->open({.table = "big"});
        QVERIFY(table->canFetchBy(0) && table->isIndexedBy({0}) && !table->isIndexedBy({1}));
        QVERIFY(table->estimatedRows() > 10'000U && table->estimatedRows() < 40'000U);
        QVERIFY(client.connection->resource().find(serverPassword) == std::string::npos);
    }

    void keysLargerThanOnePacket() {
        server_->sql(
            "CREATE TABLE words (word TEXT); INSERT INTO words VALUES (CONCAT('7', REPEAT('x', 9000)))");
        const Client client(settings_);
        const TablePtr table = client.connection->open({.table = "words"});
        const auto keys = makeColumn({Type::Text}, 2000);
        for (size_t key = 0; key < keys->size(); ++key)
            keys->setText(key, std::to_string(key) + std::string(9000, 'x'));
        QCOMPARE(table->fetch({0}, {{keys}, keys->size()}, {0}, client.run).at(0).rows, 1U);
    }

private:
    bool isMariadb_ = false;
    Json settings_;
    TestServer* server_ = nullptr;
};

ROWFLOW_SUITE(OutageTest)

}

#include "outage_test.moc"
