#include "planner/planner.h"
#include "tests/nodes/random_filters.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

const std::vector<std::string> sqliteTexts{"'a'", "'A'", "'a '", "'b'",   "'7'",     "7",   "'007'", "''",
                                           "'é'", "'z'", "2.5",  "x'61'", "'it''s'", "'😀'", "'ｚ'"};
const std::vector<std::string> sqliteNumbers{
    "7", "0", "1",   "-3",  "2.5",   "7.0",   "0.1",   "40000", "9007199254740993",  "9007199254740992",
    "7", "1", "'7'", "'a'", "1e300", "1e-90", "9e999", "x'37'", "9007199254740994.0"};

std::vector<SampleColumn> looseColumns() {
    return {{"s", "TEXT", sqliteTexts, textConstants},
            {"nocase", "TEXT COLLATE NOCASE", sqliteTexts, textConstants},
            {"padded", "CHAR(4) COLLATE RTRIM", sqliteTexts, textConstants},
            {"anytext", "", sqliteTexts, textConstants},
            {"numtext", "STRING", sqliteTexts, textConstants},
            {"n", "INTEGER", sqliteNumbers, numberConstants},
            {"d", "DECIMAL(9, 2)", sqliteNumbers, numberConstants},
            {"f", "REAL", sqliteNumbers, numberConstants},
            {"anynumber", "", sqliteNumbers, numberConstants},
            {"exact", "DECIMAL_TEXT", {"'2.50'", "'7'", "'40000'", "'a'"}, numberConstants},
            {"flag", "BOOLEAN", {"0", "1", "0", "1", "5", "'true'", "'no'"}, flagConstants},
            {"day",
             "DATE",
             {"'2026-01-02'", "'2026-01-01'", "'02.01.2026'", "'2026-02-31'", "7"},
             timeConstants}};
}

std::vector<SampleColumn> strictColumns() {
    return {{"s", "TEXT", {"'a'", "'A'", "'b'", "'7'", "'007'", "'z'"}, textConstants},
            {"n", "INTEGER", {"7", "0", "1", "-3", "9007199254740993", "9007199254740992"}, numberConstants},
            {"f", "REAL", {"7", "2.5", "0.1", "9e999", "9007199254740992"}, numberConstants},
            {"anything", "ANY", sqliteNumbers, numberConstants}};
}

constexpr const char* readTable = R"({"id": "t", "type": "readSql", "connectionId": "ref", "table": "t"})";

/// A table of 100 rows whose sku is "k" and its id, and a lookup that calls k1 and k2 tools.
class Shop {
public:
    Shop() {
        folder.sql(
            "ref.db",
            "CREATE TABLE t (id INTEGER PRIMARY KEY, sku TEXT, n INTEGER); CREATE INDEX by_sku ON t (sku);"
            "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 100) "
            "INSERT INTO t SELECT i, 'k' || i, i FROM c; CREATE VIEW v AS SELECT * FROM t");
    }

    static FlowDocument flowOf(const std::string& nodes, const std::string& rewrites = "{}") {
        FlowDocument flow = chainOf('[' + nodes + ']');
        flow.lookups = Json::parse(
            R"({"kind": {"type": "map", "map": {"k1": "tool", "k2": "tool", "k3": "toy", "007": "tool", "8": "tool"}},
            "name": {"type": "map", "injective": true, "map": {"k1": "Anvil"}}})");
        flow.rewrites = Json::parse(rewrites);
        return flow;
    }

    int64_t rowsRead(const FlowDocument& flow, const RunOptions& options = {}) const {
        const FlowFolder::Outcome outcome = folder.run(flow, options);
        return outcome.succeeded() ? static_cast<int64_t>(outcome.report.nodes.front().counts.outputs.front())
                                   : -1;
    }

    std::string explanation(const FlowDocument& flow) const {
        std::string text;
        Plan plan = bindFlow(flow, builtinRegistry(), folder.environment());
        rewritePlan(plan, {});
        for (const PlannedNode& node : plan.nodes)
            text +=
                fmt::format("{}\n{}\n", fmt::join(node.explanation, "\n"), fmt::join(node.rewrites, "\n"));
        return text;
    }

    FlowFolder folder;
};

std::string filterOn(const std::string& condition, const std::string& id = "keep") {
    return fmt::format(R"(, {{"id": "{}", "type": "filter", "condition": "{}"}})", id, condition);
}

struct Expectation {
    std::string nodes;
    int64_t rowsRead;
    std::string words;
    std::string rewrites = "{}";
};

std::vector<Expectation> expectations() {
    const std::string table = readTable;
    const std::string tools = filterOn("LOOKUP(sku, 'kind') = 'tool'");
    const auto sinkOn = [](const char* port) {
        return fmt::format(R"(, {{"type": "writeCsv", "path": "side.csv", "from": {{"in": "{}"}}}})", port);
    };
    const auto computing = [](const char* name, const char* expression) {
        return fmt::format(R"(, {{"type": "compute", "fields": [{{"name": "{}", "expression": "{}"}}]}})",
                           name, expression);
    };
    return {
        {table + tools, 2, R"("sku" is one of 4 keys: "k1", "k2", "007", "8")"},
        {table + tools, 2, R"(read only the rows WHERE "sku" IN (?,?,?,?))"},
        {table + filterOn("LOOKUP(sku, 'kind') <> 'tool'"), 1, "is one of 1 key"},
        {table + filterOn("LOOKUP(sku, 'kind', 'other') NOT IN ('tool')"), 100, "is NULL or none of 4 keys"},
        {table + filterOn("LOOKUP(sku, 'kind') IS DISTINCT FROM 'toy'"), 99, "is NULL or none of 1 key"},
        {table + filterOn("COALESCE(LOOKUP(sku, 'kind'), 'toy') IS NOT DISTINCT FROM 'tool'"), 2,
         "is one of 4 keys"},
        {table + filterOn("LOOKUP(sku, 'kind') = 'food'"), 0, "is one of 0 keys"},
        {table + filterOn("LOOKUP(id, 'kind') = 'tool'"), 2, R"("id" is one of 4 keys)"},
        {table + filterOn("LOOKUP(LOWER(sku), 'kind') = 'tool'"), 100, "its key is one of 4 keys"},
        {table + filterOn("MV_CONTAINS(LOOKUP(ARRAY[sku], 'kind'), 'toy')"), 100,
         "an item of its key is one of 1 key"},
        {table + filterOn("LOOKUP(sku, 'kind') = 'tool' AND n > 1"), 1, "read only"},
        {table + tools, 2, "is one of 4 keys", R"({"threshold": 4})"},
        {table + tools, 100, R"(would pass the "threshold" of 3)", R"({"threshold": 3})"},
        {table + tools, 100, "gets all rows", R"({"reverseLookup": false})"},
        {table + tools, 100, "is one of 4 keys", R"({"pushDownFilters": false})"},
        {table + tools + sinkOn("keep.error"), 2, "read only"},
        {table + tools + sinkOn("keep.rejected"), 100, R"(has "rejected" wired)"},
        {table + tools + sinkOn("t.out"), 100, "also feeds another node"},
        {table + tools + sinkOn("t.notify"), 2, "read only"},
        {R"({"id": "t", "type": "readSql", "connectionId": "ref", "table": "t", "notify": {"on": ["success"]}})" +
             tools + sinkOn("t.notify"),
         100, "reports its counts"},
        {table + computing("half", "100 / n") + tools, 100, "could have a row error"},
        {table + computing("sku", "LOWER(sku)") + tools, 100, "gets all rows"},
        {table + computing("kind", "LOOKUP(sku, 'kind')") + filterOn("kind = 'toy'"), 1, "read only"},
        {table + filterOn("sku <> 'k1'", "first") + tools, 1, "read only"},
        {table + filterOn("100 / n > 0", "first") + tools, 100, "could have a row error"},
        {R"({"type": "readSql", "connectionId": "ref", "table": "v"})" + tools, 100, "gets all rows"},
        {R"({"type": "readSql", "connectionId": "ref", "query": "SELECT * FROM t"})" + tools, 100,
         "as it is written"}};
}

}

class RewritesTest : public QObject {
    Q_OBJECT

private slots:
    void randomFlowsOverSqlite() {
        const std::pair<const char*, const char*> tables[] = {{"INTEGER PRIMARY KEY", ""},
                                                              {"INTEGER", ""},
                                                              {"INTEGER PRIMARY KEY DESC", "WITHOUT ROWID"},
                                                              {"INTEGER", "STRICT"}};
        RewriteCounts counts;
        RewriteCounts singles;
        unsigned seed = 0;
        for (const auto& [key, options] : tables) {
            const FlowFolder folder;
            RandomFilters filters(++seed,
                                  std::string_view(options) == "STRICT" ? strictColumns() : looseColumns());
            folder.sql("ref.db", filters.tableScript(key, options));
            filters.check(folder, readTable, {}, 60, counts);
            filters.checkSingleTests(folder, {}, 400, singles);
        }
        qInfo("%d flows: %d failed, %d reversed, %d narrowed, %d pulled up", counts.flows, counts.failed,
              counts.reversed, counts.narrowed, counts.pulledUp);
        QVERIFY(counts.failed < counts.flows / 2);
        QVERIFY(singles.narrowed > singles.flows / 3);
        QVERIFY(counts.narrowed > counts.flows / 6);
        QVERIFY(counts.reversed > counts.flows / 6);
        QVERIFY(counts.pulledUp > counts.flows / 6);
    }

    void randomFlowsOverCsv() {
        const FlowFolder folder;
        RandomFilters filters(
            9, {{"s", "", {"a", "A", "b", "c", "7", "007", "é", "z", "y"}, textConstants},
                {"n", "", {"7", "0", "1", "2.5", "2.50", "7.0", "7", "N/A", "a"}, numberConstants},
                {"day", "", {"2026-01-02", "2026-01-01", "2026-01-03"}, timeConstants}});
        folder.write("t.csv", filters.csvText());
        RewriteCounts counts;
        filters.check(folder, R"({"type": "readCsv", "path": "t.csv"})", {}, 150, counts);
        QVERIFY(counts.failed < counts.flows / 2);
        QVERIFY(counts.reversed > counts.flows / 6);
        QVERIFY(counts.pulledUp > counts.flows / 6);
    }

    void eachRewriteHappensOrSaysWhyNot() {
        const Shop shop;
        for (const Expectation& expected : expectations()) {
            const FlowDocument flow = Shop::flowOf(expected.nodes, expected.rewrites);
            const std::string explanation = shop.explanation(flow);
            const int64_t rowsRead = shop.rowsRead(flow);
            const std::string story = fmt::format("{}\n{}read {}", expected.nodes, explanation, rowsRead);
            QVERIFY2(rowsRead == expected.rowsRead && explanation.find(expected.words) != std::string::npos,
                     story.c_str());
            QCOMPARE(shop.rowsRead(flow, {{.rewrites = false}}), 100);
        }
    }

    void aTapSeesAllItsRows() {
        const Shop shop;
        const FlowDocument flow =
            Shop::flowOf(readTable + filterOn("sku <> 'k1'", "first") + filterOn("sku = 'k2'"));
        const std::pair<PortName, int64_t> rowsByTap[] = {{{"t", "out"}, 100},
                                                          {{"first", "rejected"}, 100},
                                                          {{"first", "out"}, 99},
                                                          {{"keep", "rejected"}, 99},
                                                          {{"keep", "out"}, 1}};
        for (const auto& [tap, rows] : rowsByTap) {
            for (const bool dryRun : {false, true})
                QCOMPARE(shop.rowsRead(flow, {.taps = {tap}, .dryRun = dryRun}), rows);
        }
    }

    void veryLargeConditionsStillRun() {
        const Shop shop;
        std::string alternatives = "id = 0";
        std::string list = "'k1'";
        std::string nested = "sku = 'k1'";
        for (int i = 1; i < 2000; ++i) {
            alternatives += fmt::format(" OR (id = {} AND sku = 'k{}')", i, i);
            list += fmt::format(", 'a{0}', 'b{0}', 'c{0}'", i);
            if (i < 100)
                nested = fmt::format("id {} {} {} ({})", i % 2 == 0 ? "<>" : "=", i + 100,
                                     i % 2 == 0 ? "AND" : "OR", nested);
        }
        const std::pair<std::string, int64_t> rowsByCondition[] = {
            {alternatives, 100}, {"sku IN (" + list + ')', 1}, {nested, 1}};
        for (const auto& [condition, rows] : rowsByCondition)
            QCOMPARE(shop.folder.run(Shop::flowOf(readTable + filterOn(condition)))
                         .json["nodes"]["keep"]["rows"]["out"]
                         .toInt(),
                     rows);
    }

    void onlyAnInjectiveLookupIsPulledUp() {
        const Shop shop;
        const auto isPulledUp = [&](const char* group, const char* rewrites) {
            const std::string nodes =
                fmt::format(R"({}, {{"type": "aggregate", "groupBy": ["{}"]}})", readTable, group);
            return shop.explanation(Shop::flowOf(nodes, rewrites)).find("once for each group") !=
                   std::string::npos;
        };
        const char* turnedOff = R"({"pullUpLookup": false})";
        QVERIFY(isPulledUp("LOOKUP(sku, 'name', 'Anvil')", "{}"));
        QVERIFY(!isPulledUp("LOOKUP(sku, 'name')", turnedOff));
        QVERIFY(!isPulledUp("LOOKUP(sku, 'name', sku)", "{}"));
        QVERIFY(!isPulledUp("LOOKUP(sku, 'kind')", "{}"));
    }

    void settingsAreChecked() {
        const Shop shop;
        const std::pair<const char*, const char*> wordsBySettings[] = {
            {R"({"reverseLookups": false})", R"(Did you mean "reverseLookup"?)"},
            {R"({"threshold": -1})", "at least 0"}};
        for (const auto& [rewrites, words] : wordsBySettings) {
            const std::string message =
                shop.folder.run(Shop::flowOf(readTable + filterOn("id = 1"), rewrites)).message;
            QVERIFY2(message.find(words) != std::string::npos, message.c_str());
        }
    }
};

ROWFLOW_SUITE(RewritesTest)

}

#include "rewrites_test.moc"
