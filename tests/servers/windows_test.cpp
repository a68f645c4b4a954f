#include "tests/nodes/random_flow_dice.h"
#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

using random_flow::Dice;

/// Groups g and h, a small int n, a decimal x, a float f, a text s and a date d, with NULLs and ties.
const char* const windowTables = R"(
    SELECT setseed(0.17);
    CREATE FUNCTION below(int) RETURNS int LANGUAGE sql AS 'SELECT floor(random() * $1)::int';
    CREATE TABLE long AS SELECT id,
        CASE WHEN below(9) > 0 THEN below(3) END AS g,
        chr(97 + below(25)) AS h,
        CASE WHEN below(9) > 0 THEN below(30) - 9 END AS n,
        CASE WHEN below(3) > 0 THEN round(((random() - 0.5) * 10 ^ below(4))::numeric, below(3)) END AS x,
        CASE WHEN below(9) > 0 THEN (random() - 0.5) * 1000 END AS f,
        CASE WHEN below(4) > 0 THEN repeat(chr(97 + below(4)), 1 + below(2) * 11) END AS s,
        CASE WHEN below(9) > 0 THEN DATE '2026-01-20' + below(70) END AS d
    FROM generate_series(1, 4500) id;
    CREATE TABLE short AS SELECT * FROM long WHERE id <= 150;
    CREATE TABLE one AS SELECT * FROM long WHERE id = 1;
    CREATE TABLE empty AS SELECT * FROM long WHERE id = 0)";

/// What PostgreSQL lacks is worked out from an array `a`.
struct Twin {
    std::string ours;
    /// By default the same.
    std::string theirs;
    std::string ofArray = "a";
    /// Ties in the order must then go by `id`, which leaves no RANGE.
    bool needsWholeOrder = false;
};

Twin overValues(const std::string& ours, const std::string& column, const std::string& ofValues) {
    return {ours, fmt::format("array_agg({})", column),
            fmt::format("(SELECT {} FROM unnest(a) v)", ofValues)};
}

Twin inOrder(Twin twin) {
    twin.needsWholeOrder = true;
    return twin;
}

const std::vector<Twin> quickAggregates{{"COUNT(*)"},
                                        {"COUNT(s)"},
                                        {"SUM(x)"},
                                        {"AVG(n)"},
                                        {"SUM(f)"},
                                        {"MIN(x)"},
                                        {"MAX(d)"},
                                        {"MAX(s)"},
                                        {"STDDEV(x)"},
                                        {"STDDEV_POP(f)"},
                                        {"VARIANCE(f)"},
                                        {"VAR_POP(n)"},
                                        {"VARIANCE(x / 7)"},
                                        {"CORR(f, x)"},
                                        {"BOOL_AND(n > -7)"},
                                        {"BOOL_OR(x > 90)"},
                                        {"COUNT(*) FILTER (WHERE x > 0)"},
                                        {"SUM(100.0 / n) FILTER (WHERE n <> 0)"}};

const std::vector<Twin> otherAggregates{
    overValues("MEDIAN(x)", "x", "percentile_cont(0.5) WITHIN GROUP (ORDER BY v)"),
    overValues("PERCENTILE_CONT(f, 0.9)", "f", "percentile_cont(0.9) WITHIN GROUP (ORDER BY v)"),
    overValues("PERCENTILE_CONT(0.3) WITHIN GROUP (ORDER BY n DESC)", "n",
               "percentile_cont(0.3) WITHIN GROUP (ORDER BY v DESC)"),
    overValues("PERCENTILE_DISC(0.25) WITHIN GROUP (ORDER BY d)", "d",
               "percentile_disc(0.25) WITHIN GROUP (ORDER BY v)"),
    overValues("PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY s DESC)", "s",
               "percentile_disc(0.5) WITHIN GROUP (ORDER BY v DESC)"),
    overValues("MODE(n)", "n", "mode() WITHIN GROUP (ORDER BY v)"),
    overValues("STRING_AGG(s, '-' ORDER BY s DESC)", "s", "string_agg(v, '-' ORDER BY v DESC)"),
    overValues("ARG_MAX(-f, f)", "f", "-max(v)"),
    overValues("LAST(f ORDER BY f NULLS FIRST)", "f", "max(v)"),
    inOrder({"STRING_AGG(s, h)"}),
    inOrder({"CAST(JSON_AGG(n) FILTER (WHERE x > 0) AS text)", "json_agg(n) FILTER (WHERE x > 0)",
             "replace(a::text, ' ', '')"}),
    inOrder({"FIRST(x) FILTER (WHERE n > 5)", "array_agg(x) FILTER (WHERE n > 5)", "a[1]"})};

const std::vector<Twin> ranksAndPicks{
    inOrder({"ROW_NUMBER()"}),
    {"RANK()"},
    {"DENSE_RANK()"},
    {"PERCENT_RANK()"},
    {"CUME_DIST()"},
    inOrder({"NTILE(7)"}),
    inOrder({"LAG(s)"}),
    inOrder({"LAG(x, 3, 0)"}),
    inOrder({"LEAD(d, 2)"}),
    inOrder({"LEAD(s, -1, h)"}),
    inOrder({"FIRST_VALUE(s)"}),
    inOrder({"LAST_VALUE(x)"}),
    inOrder({"NTH_VALUE(s, 3)"}),
    inOrder({"FIRST_VALUE(s IGNORE NULLS)", "array_agg(s) FILTER (WHERE s IS NOT NULL)", "a[1]"}),
    inOrder({"NTH_VALUE(x, 2) IGNORE NULLS", "array_agg(x) FILTER (WHERE x IS NOT NULL)", "a[2]"}),
    inOrder(
        {"LAST_VALUE(x) IGNORE NULLS", "array_agg(x) FILTER (WHERE x IS NOT NULL)", "a[cardinality(a)]"})};

/// One of those that PostgreSQL accepts.
std::string randomFrame(Dice& dice, const char* unit, const std::vector<std::string>& distances) {
    const auto boundAt = [&](size_t place) {
        return place == 2 ? "CURRENT ROW"
                          : (place % 4 == 0 ? "UNBOUNDED" : dice.pick(distances)) +
                                (place < 2 ? " PRECEDING" : " FOLLOWING");
    };
    size_t start = 0;
    size_t end = 0;
    while (end == 0 || end < start || (distances.empty() && (start % 2 == 1 || end % 2 == 1))) {
        start = dice.below(4);
        end = dice.below(5);
    }
    const std::string first = boundAt(start);
    return fmt::format("{} BETWEEN {} AND {}", unit, first, boundAt(end));
}

/// Ours and theirs.
std::pair<std::string, std::string> randomWindow(Dice& dice, const Twin& twin, bool isLong) {
    const std::string partition =
        dice.pick({"", "", "PARTITION BY g ", "PARTITION BY h, g ", "PARTITION BY id - id % 2 "});
    const std::string key = dice.pick({"", "", "n", "x", "d", "s"});
    const bool descending = dice.oneIn(2);
    const std::string direction =
        fmt::format("{}{} NULLS {}", key, descending ? " DESC" : "", dice.oneIn(3) ? "FIRST" : "LAST");
    const bool countsRows = twin.needsWholeOrder || dice.oneIn(2);
    std::string frame;
    if (countsRows)
        frame = randomFrame(dice, "ROWS", {"0", "1", "3", isLong ? "2600" : "40"});
    else if (!dice.oneIn(4))
        frame = randomFrame(dice, "RANGE",
                            key == "d" ? std::vector<std::string>{"INTERVAL '3 days'", "INTERVAL '1 month'"}
                            : key == "n" || key == "x" ? std::vector<std::string>{"0", "2", "15"}
                                                       : std::vector<std::string>{});
    const std::string order = key.empty() ? "" : "ORDER BY " + direction;
    const bool isRank = twin.ours.ends_with("RANK()") || twin.ours.ends_with("DIST()");
    const char* ties = !countsRows || isRank ? "" : key.empty() ? "ORDER BY id" : ", id";
    return {fmt::format("OVER ({}{} {})", partition, order, frame),
            fmt::format("OVER ({}{}{} {})", partition, order, ties, frame)};
}

/// Puts OVER after the call, which may be inside a CAST.
std::string withWindow(std::string call, const std::string& window) {
    return call.insert(std::min(call.rfind(" AS text)"), call.size()), " " + window);
}

}

/// Seeded random windows and aggregates, worked out by Rowflow and by PostgreSQL.
class WindowsTest : public QObject {
    Q_OBJECT

    /// The query `theirs` gives the column `answer` that the node should give for the rows of the table.
    static void compare(Dice& dice, const std::string& table, const Json& node, const std::string& theirs) {
        const auto reading = [](const char* id, const std::string& query) {
            return Json::object({{"id", id}, {"type", "readSql"}, {"connectionId", "ref"}, {"query", query}});
        };
        const auto writing = [](const char* path) {
            return Json::object({{"type", "writeJson"}, {"path", path}});
        };
        FlowDocument flow = chainOf(
            Json::array({reading("rows", "SELECT * FROM " + table + " ORDER BY id"), node,
                         Json::object({{"type", "select"}, {"columns", Json::array({Json("answer")})}}),
                         writing("ours.json"), reading("answers", theirs), writing("theirs.json")})
                .compact());
        flow.connections.set("ref", connectionTo("postgres"));
        const Tuning tuning{dice.pick({1U, 3U}), dice.pick<size_t>({7, 300, 4096}), true,
                            dice.pick<uint64_t>({1, 1 << 30})};
        const FlowFolder folder;
        const FlowFolder::Outcome outcome = folder.run(flow, {tuning});
        const std::string context = fmt::format("{} on {}, against {}", node.compact(), table, theirs);
        QVERIFY2(outcome.succeeded(), (outcome.message + context).c_str());
        const Json ours = Json::parse(folder.read("ours.json"));
        const Json expected = Json::parse(folder.read("theirs.json"));
        QVERIFY2(ours.items().size() == expected.items().size(), context.c_str());
        for (size_t row = 0; row < ours.items().size(); ++row) {
            const Json& own = ours.items()[row]["answer"];
            const Json& other = expected.items()[row]["answer"];
            if (own.isNumber() && other.isNumber()
                    ? std::abs(std::stod(own.text()) - std::stod(other.text())) >
                          1e-9 * (1 + std::abs(std::stod(own.text())))
                    : own != other)
                QFAIL(fmt::format("row {} is {} and not {}: {}", row + 1, own.compact(), other.compact(),
                                  context)
                          .c_str());
        }
    }

    static Json fieldsOf(const std::string& expression) {
        return Json::array({Json::object({{"name", "answer"}, {"expression", expression}})});
    }

    static void compareWindow(Dice& dice, const Twin& twin, const std::string& table) {
        const auto [ours, theirs] = randomWindow(dice, twin, table == "long");
        compare(dice, table,
                Json::object({{"type", "compute"}, {"fields", fieldsOf(withWindow(twin.ours, ours))}}),
                fmt::format("SELECT {} AS answer FROM (SELECT id, {} {} AS a FROM {}) w ORDER BY id",
                            twin.ofArray, twin.theirs.empty() ? twin.ours : twin.theirs, theirs, table));
    }

    static int rounds() { return std::max(1, qEnvironmentVariableIntValue("ROWFLOW_TEST_ROUNDS")); }

private slots:
    void initTestCase() {
        TestServer::named("postgres").clear();
        TestServer::named("postgres").sql(windowTables);
    }

    void windowsGiveTheSameAnswers() {
        Dice dice(1);
        for (int round = 0; round < 6 * rounds(); ++round) {
            for (const std::vector<Twin>* twins : {&quickAggregates, &otherAggregates, &ranksAndPicks}) {
                for (const Twin& twin : *twins) {
                    compareWindow(dice, twin, !dice.oneIn(8) ? "short" : dice.pick({"one", "empty"}));
                    if (QTest::currentTestFailed())
                        return;
                }
            }
        }
    }

    void soDoFramesOfThousandsOfRows() {
        Dice dice(2);
        const std::vector<Twin> twins{{"COUNT(s)"}, {"CUME_DIST()"}, inOrder({"NTH_VALUE(s, 1500)"})};
        for (int round = 0; round < 40 * rounds() && !QTest::currentTestFailed(); ++round)
            compareWindow(dice, round % 2 == 0 ? Twin{"SUM(n)"} : dice.pick(twins), "long");
    }

    void aggregatesGiveTheSameAnswers() {
        Dice dice(3);
        std::vector<Twin> twins = quickAggregates;
        twins.insert(twins.end(), otherAggregates.begin(), otherAggregates.end());
        twins.push_back({"STRING_AGG(DISTINCT s, ',' ORDER BY s DESC)"});
        twins.push_back({"COUNT(DISTINCT n) FILTER (WHERE x > 0)"});
        twins.push_back({"STDDEV(DISTINCT n)"});
        for (int round = 0; round < 3 * rounds(); ++round) {
            for (const Twin& twin : twins) {
                const std::string table = dice.pick({"long", "long", "short", "one", "empty"});
                const std::string key = dice.pick({"", "g", "h"});
                compare(dice, table,
                        Json::object({{"type", "aggregate"},
                                      {"groupBy", key.empty() ? Json::array() : Json::array({Json(key)})},
                                      {"fields", fieldsOf(twin.ours)}}),
                        fmt::format(
                            "SELECT {} AS answer FROM (SELECT min(id) AS id, {} AS a FROM (SELECT * FROM {} "
                            "ORDER BY {}id) t {}) w ORDER BY id",
                            twin.ofArray, twin.theirs.empty() ? twin.ours : twin.theirs, table,
                            key.empty() ? "" : key + ", ", key.empty() ? "" : "GROUP BY " + key));
                if (QTest::currentTestFailed())
                    return;
            }
        }
    }
};

ROWFLOW_SUITE(WindowsTest)

}

#include "windows_test.moc"
