#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

/// Texts s and t, a small int n, decimals x and y, a float f, a date d and a timestamp ts, with NULLs.
const char* const sampleTable = R"(
    CREATE EXTENSION fuzzystrmatch;
    SELECT setseed(0.42);
    CREATE FUNCTION below(int) RETURNS int LANGUAGE sql AS 'SELECT floor(random() * $1)::int';
    CREATE FUNCTION word(int) RETURNS text LANGUAGE sql AS $$
        SELECT coalesce(string_agg(substr('abAB ,%_éÉж1😀', 1 + below(13), 1), ''), '') FROM generate_series(1, $1) $$;
    CREATE TABLE sample AS SELECT id,
        CASE WHEN below(20) > 0 THEN word(below(9)) END AS s,
        CASE WHEN below(20) > 0 THEN word(below(3)) END AS t,
        CASE WHEN below(20) > 0 THEN below(13) - 4 END AS n,
        CASE WHEN below(20) > 0 THEN round(((random() - 0.5) * 10 ^ below(9))::numeric, below(5)) END AS x,
        CASE WHEN below(20) > 0 THEN round(((random() - 0.5) * 100)::numeric, below(3)) END AS y,
        CASE WHEN below(20) > 0 THEN (random() - 0.5) * 1000 END AS f,
        CASE WHEN below(20) > 0 THEN DATE '1960-01-01' + below(30000) END AS d,
        CASE WHEN below(20) > 0 THEN TIMESTAMP '1960-01-01' + random() * INTERVAL '30000 days' END AS ts
    FROM generate_series(1, 2000) id)";

}

/// Each expression is computed by Rowflow and by PostgreSQL, on the same seeded random rows.
class FunctionsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        TestServer::named("postgres").clear();
        TestServer::named("postgres").sql(sampleTable);
    }

    void sameAnswer_data() {
        QTest::addColumn<QString>("expression");
        QFile list(ROWFLOW_SOURCE_DIR "/tests/servers/shared_expressions.txt");
        QVERIFY(list.open(QIODevice::ReadOnly));
        for (const QString& expression : QString(list.readAll()).split('\n', Qt::SkipEmptyParts))
            QTest::newRow(qPrintable(expression)) << expression;
    }

    void sameAnswer() {
        QFETCH(const QString, expression);
        const std::string sql = expression.toStdString();
        const Json nodes = Json::array(
            {Json::object({{"type", "readSql"},
                           {"connectionId", "ref"},
                           {"query", "SELECT *, " + sql + " AS theirs FROM sample ORDER BY id"}}),
             Json::object({{"type", "compute"},
                           {"fields", Json::array({Json::object({{"name", "ours"}, {"expression", sql}})})}}),
             Json::object({{"type", "filter"}, {"condition", "ours IS DISTINCT FROM theirs"}}),
             Json::object({{"type", "writeCsv"}, {"path", "differences.csv"}})});
        FlowDocument flow = chainOf(nodes.compact());
        flow.connections.set("ref", connectionTo("postgres"));
        const FlowFolder folder;
        const FlowFolder::Outcome outcome = folder.run(flow);
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        QCOMPARE(outcome.json["nodes"]["n2"]["rows"]["in"].toInt(), 2000);
        COMPARE_TEXT(folder.read("differences.csv"), "id,s,t,n,x,y,f,d,ts,theirs,ours\n");
    }
};

ROWFLOW_SUITE(FunctionsTest)

}

#include "functions_test.moc"
