#include "tests/nodes/flowrun_shell.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

/// The example's load in plain SQL, from the table `drop_file`.
constexpr const char* plainLoad = R"(
    DELETE FROM rejects WHERE day IN (SELECT day FROM drop_file);
    INSERT INTO rejects SELECT day, order_id, '' FROM drop_file WHERE customer_id IS NULL OR amount <= 0;
    DELETE FROM drop_file WHERE customer_id IS NULL OR amount <= 0;
    CREATE TEMP TABLE latest AS SELECT customer_id, name, upper(city) AS city, day, max(order_id) FROM drop_file GROUP BY customer_id;
    UPDATE customers SET valid_to = latest.day FROM latest
        WHERE valid_to IS NULL AND customers.customer_id = latest.customer_id AND customers.city <> latest.city;
    INSERT INTO customers SELECT customer_id, name, city, day, NULL FROM latest
        WHERE customer_id NOT IN (SELECT customer_id FROM customers WHERE valid_to IS NULL);
    INSERT OR REPLACE INTO sales SELECT order_id, day, customer_id, valid_from, amount FROM drop_file JOIN customers USING (customer_id) WHERE valid_to IS NULL;
    DROP TABLE drop_file)";

const std::array<std::string, 3> warehouseQueries{
    "SELECT * FROM customers ORDER BY 1, 4",
    "SELECT order_id, day, customer_id, customer_since, CAST(amount AS INTEGER) FROM sales ORDER BY 1",
    "SELECT day, order_id FROM rejects ORDER BY 2"};

struct SalesDay {
    std::string csv = "order_id,day,customer_id,name,city,amount\n";
    std::string sql =
        "CREATE TABLE drop_file (order_id INT, day, customer_id INT, name, city, amount INT); BEGIN;";

    SalesDay(int day, std::mt19937& random) {
        for (int row = 0; row < 3000; ++row) {
            const std::string customer = random() % 50 == 0 ? "" : std::to_string(random() % 900);
            const char* city = random() % 5 == 0 ? "York" : "leeds";
            const int amount = static_cast<int>(random() % 100) - 2;
            csv += fmt::format("{0},2026-03-0{1},{2},n{2},{3},{4}\n", day * 10'000 + row, day, customer, city,
                               amount);
            sql += fmt::format(
                "INSERT INTO drop_file VALUES ({0}, '2026-03-0{1}', NULLIF('{2}', ''), 'n{2}', '{3}', {4});",
                day * 10'000 + row, day, customer, city, amount);
        }
        sql += std::string("COMMIT;") + plainLoad;
    }
};

using Cells = std::map<unsigned, std::string>;

Cells randomCells(std::mt19937& random) {
    static const std::array<const char*, 5> values{"a", "A", "a ", "b", ""};
    Cells cells;
    for (unsigned count = 1 + random() % 40; count > 0; --count)
        cells[random() % 30] = values[random() % values.size()];
    return cells;
}

}

class LoadsTest : public QObject {
    Q_OBJECT

private slots:
    void modesDoWhatAStatementForEachRowWould_data() {
        QTest::addColumn<QString>("backEnd");
        for (const char* backEnd : {"sqlite", "postgres", "mariadb", "mysql", "odbc"})
            QTest::newRow(backEnd) << backEnd;
    }

    void modesDoWhatAStatementForEachRowWould() {
        QFETCH(const QString, backEnd);
        SKIP_UNLESS_INSTALLED(backEnd);
        const FlowFolder folder;
        const CaseDatabase database = caseDatabase(backEnd.toStdString());
        const Json connection = database.open(folder);
        database.sql(folder, "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) CHECK (v <> 'b'))");
        std::mt19937 random(21);
        Cells table;
        for (unsigned step = 0; step < 40; ++step) {
            const std::string mode = std::array{"sync", "upsert", "update", "delete"}[random() % 4];
            const Cells input = randomCells(random);
            std::string rows = "id,v\n";
            std::string refused = "id\n";
            for (const auto& [id, value] : input) {
                rows += fmt::format(fmt::runtime(value.empty() ? "{},\n" : "{},\"{}\"\n"), id, value);
                const bool needsMatch = mode == "update" || mode == "delete";
                if ((needsMatch && !table.contains(id)) || (mode != "delete" && value == "b"))
                    refused += fmt::format("{}\n", id);
                else if (mode == "delete")
                    table.erase(id);
                else
                    table[id] = value;
            }
            std::erase_if(table,
                          [&](const auto& row) { return mode == "sync" && !input.contains(row.first); });
            folder.write("in.csv", rows);
            FlowDocument flow = chainOf(
                R"([{"type": "readCsv", "path": "in.csv"}, {"id": "w", "type": "writeSql", "connectionId": "ref", "table": "t", "keys": ["id"], "mode": ")" +
                mode +
                R"("}, {"type": "select", "columns": ["id"], "from": {"in": "w.error"}}, {"type": "writeCsv", "path": "refused.csv"}])");
            flow.connections.set("ref", connection);
            COMPARE_TEXT(
                folder.run(flow, {.tuning = {.threads = 1 + step % 4, .batchRows = 1 + random() % 20}})
                    .message,
                "");
            std::string expected;
            for (const auto& [id, value] : table)
                expected += fmt::format("{}|{}\n", id, value.empty() ? "NULL" : value);
            COMPARE_TEXT(mode + folder.read("refused.csv"), mode + refused);
            COMPARE_TEXT(mode + database.sql(folder, "SELECT * FROM t ORDER BY id"), mode + expected);
        }
    }

    void theWarehouseExampleEqualsPlainSqlThroughKillsAndReruns_data() {
        QTest::addColumn<QString>("backEnd");
        QTest::newRow("sqlite") << "sqlite";
        QTest::newRow("postgres") << "postgres";
    }

    void theWarehouseExampleEqualsPlainSqlThroughKillsAndReruns() {
        QFETCH(const QString, backEnd);
        const FlowFolder folder;
        const CaseDatabase database = caseDatabase(backEnd.toStdString());
        folder.write("c.json", Json::object({{"warehouse", database.open(folder)}}).compact());
        shell(folder, "cp -r $SOURCE/resources/examples/warehouse/* . && rm incoming/*");
        folder.sql("plain.db", folder.read("schema.sql"));
        const auto tablesOf = [&](const std::function<std::string(const std::string&)>& ask) {
            std::string rows;
            for (const std::string& query : warehouseQueries)
                rows += ask(query);
            return rows;
        };
        const auto loaded = [&] {
            return tablesOf([&](const std::string& query) { return database.sql(folder, query); });
        };
        const auto plain = [&] {
            return tablesOf([&](const std::string& query) { return folder.sql("plain.db", query); });
        };
        const QString run = "flowrun -q nightly.flow.json --connections c.json";
        const Finished idle = shell(folder, run);
        QVERIFY2(idle.status == 0, qPrintable(idle.err));

        std::mt19937 random(3);
        for (int day = 1; day <= 3; ++day) {
            const SalesDay sales(day, random);
            const std::string name = fmt::format("sales-{}.csv", day);
            const std::string before = plain();
            folder.sql("plain.db", sales.sql);
            folder.write("incoming/" + name, sales.csv);
            for (int kill = 1; kill <= 6; ++kill) {
                shell(folder, QString("timeout -s KILL %1 ")
                                      .arg(0.005 + static_cast<double>(random() % 30) * kill / 1000) +
                                  run);
                const std::string now = loaded();
                QVERIFY(now == plain() || (now == before && folder.read("incoming/" + name) == sales.csv));
            }
            QCOMPARE(shell(folder, run).status, 0);
            COMPARE_TEXT(loaded(), plain());
            COMPARE_TEXT(folder.read("archive/" + name), sales.csv);
            COMPARE_TEXT(folder.read("incoming/" + name), "");
        }
        const Finished again = shell(folder, "cp archive/sales-3.csv incoming && " + run);
        QCOMPARE(again.status, 0);
        VERIFY_HOLDS(again.err, "Nightly load");
        COMPARE_TEXT(loaded(), plain());
    }
};

ROWFLOW_SUITE(LoadsTest)

}

#include "loads_test.moc"
