#include "expressions/aggregates/exact_sum.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/sort_keys.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/float_order.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <cmath>
#include <random>

namespace rowflow::test {
namespace {

/// The table t (id, g, n, word), in SQLite and as t.csv, and flows over it under random limits.
class RandomRows {
public:
    explicit RandomRows(unsigned seed, size_t mostRows = 1500) : random_(seed) {
        const size_t groups = seed % 3 == 0 ? 5 : 1 + random_() % 900;
        const std::string stem = seed % 2 == 0 ? "" : std::string(random_() % 40, 'w');
        std::string csv = "id,g,n,word\n";
        std::string values;
        for (size_t row = 0, rows = mostRows / 2 + random_() % (mostRows / 2); row < rows; ++row) {
            const auto orNull = [&](const std::string& text) { return random_() % 12 == 0 ? "" : text; };
            const std::string g = orNull(fmt::format("k{}{}", stem, random_() % groups));
            const std::string n = orNull(std::to_string(static_cast<int>(random_() % 2001) - 1000));
            const std::string word =
                orNull(fmt::format("{}{}", stem, std::string(1 + random_() % 12, "abz"[random_() % 3])));
            csv += fmt::format("{},{},{},{}\n", row, g, n, word);
            values += fmt::format("{}({}, nullif('{}', ''), nullif('{}', ''), nullif('{}', ''))",
                                  row > 0 ? "," : "", row, g, n, word);
        }
        folder.write("t.csv", csv);
        folder.sql("ref.db",
                   "CREATE TABLE t (id INTEGER, g TEXT, n INTEGER, word TEXT); INSERT INTO t VALUES " +
                       values);
    }

    /// The node "x" among `nodes` must give the rows of `query`, with all the memory and with very little.
    void check(const std::string& nodes, const std::string& query) {
        static constexpr size_t sizes[] = {3, 64, 4096};
        const std::string expected =
            QByteArray::fromStdString(folder.sql("ref.db", query)).replace("NULL", "").toStdString();
        for (const uint64_t limit :
             {uint64_t{1} << 30, uint64_t{1000}, uint64_t{20'000} + random_() % 100'000}) {
            const Tuning tuning{1 + static_cast<unsigned>(random_() % 4), sizes[random_() % std::size(sizes)],
                                random_() % 4 > 0, limit};
            const auto outcome =
                folder.run(chainOf("[{\"id\": \"t\", \"type\": \"readCsv\", \"path\": \"t.csv\"}, " + nodes +
                                   ", {\"type\": \"writeCsv\", \"path\": \"out.csv\", \"separator\": \"|\", "
                                   "\"header\": false}]"),
                           {tuning});
            QVERIFY2(outcome.succeeded(), outcome.message.c_str());
            QVERIFY2(folder.read("out.csv") == expected,
                     fmt::format("{} with a limit of {}", nodes, limit).c_str());
            const Json& node = outcome.json["nodes"]["x"];
            const bool spilled = std::ranges::any_of(
                node.members(), [](const Json::Member& part) { return part.value["spilled"].isTrue(); });
            QVERIFY(!spilled || limit < 1 << 30);
            spills += spilled ? 1 : 0;
        }
    }

    FlowFolder folder;
    size_t spills = 0;

private:
    std::mt19937 random_;
};

/// The keys of any two cells must compare as `compare` says, in both directions.
template <class T, class Compare>
void checkKeyOrder(Type type, const std::vector<T>& values, Compare compare) {
    auto column = makeColumn({type}, values.size());
    std::ranges::copy(values, column->template values<T>());
    for (const bool descending : {false, true}) {
        const SortTerm term{column, descending};
        const ColumnPtr keys = sortKeys({&term, 1}, values.size());
        for (size_t a = 0; a < values.size(); ++a) {
            const auto first = static_cast<uint8_t>(keys->texts()[a].front());
            QVERIFY(first != 0 && first != 255);
            for (size_t b = 0; b < values.size(); ++b) {
                const int order = keys->texts()[a].compare(keys->texts()[b]);
                QVERIFY2((order > 0) - (order < 0) == compare(values[a], values[b]) * (descending ? -1 : 1),
                         (spell(*column, a) + " and " + spell(*column, b)).c_str());
                QVERIFY(order == 0 || !keys->texts()[a].starts_with(keys->texts()[b]));
            }
        }
    }
}

}

class KeepingTest : public QObject {
    Q_OBJECT

private slots:
    void sortKeysFollowTheValues() {
        std::mt19937_64 random(1);
        std::vector<Decimal> decimals{
            {0, 0}, {0, 5}, {1, 76}, {-1, 76}, {powersOfTen[38] - 1, 0}, {1 - powersOfTen[38], 0}};
        std::vector<double> floats{0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 5e-324};
        for (int count = 0; count < 100; ++count) {
            const Int128 units = static_cast<Int128>(random() >> random() % 64) * powersOfTen[random() % 18] *
                                 (count % 2 == 0 ? 1 : -1);
            const auto scale = static_cast<int32_t>(random() % 20);
            decimals.insert(
                decimals.end(),
                {{units, scale}, {units + 1, scale}, {units / 10 * 10, scale + 1}, {units / 10, scale}});
            floats.push_back(std::bit_cast<double>(random()));
        }
        checkKeyOrder(Type::Decimal, decimals, decimals::compare);
        checkKeyOrder(Type::Float, floats, compareFloats);
        const auto plainly = [](auto a, auto b) { return (b < a) - (a < b); };
        checkKeyOrder<int64_t>(Type::Int, {INT64_MIN, -1, 0, 9, 10, INT64_MAX - 1, INT64_MAX}, plainly);
        checkKeyOrder<Date>(Type::Date, {firstDate, {-1}, {0}, lastDate}, plainly);
        checkKeyOrder<Timestamp>(Type::Timestamp,
                                 {{midnightOf(firstDate)}, {-1}, {0}, {midnightOf(lastDate)}}, plainly);
    }

    void aFloatSumIsTheExactOneRounded() {
        std::mt19937_64 random(2);
        for (int round = 0; round < 2000; ++round) {
            ExactSum sum;
            Int128 exact = 0;
            for (size_t count = 1 + random() % 6; count > 0; --count) {
                const double value =
                    std::ldexp(static_cast<double>(random() % 9) - 4,
                               static_cast<int>(random() % 5) * 27 - static_cast<int>(random() % 2) + 1);
                sum.add(value);
                exact += static_cast<Int128>(value);
            }
            QVERIFY(sum.value() == static_cast<double>(exact));
        }
        ExactSum huge;
        huge.add(1e308);
        huge.add(1e308);
        QVERIFY(!huge.value());
    }

    void theExamplesOfAggregatesHold() {
        const FlowFolder folder;
        folder.write("in.csv", "id,n\na,\nb,1\nc,2\nd,2\n");
        Json fields = Json::array();
        std::vector<std::string> results;
        for (const FunctionHelp& help : builtinRegistry().functions.help()) {
            if (help.family == "Aggregates") {
                fields.items().push_back(Json::object({{"name", help.name}, {"expression", help.example}}));
                const bool isQuoted = help.exampleResult.find(',') != std::string::npos;
                results.push_back(isQuoted ? '"' + help.exampleResult + '"' : help.exampleResult);
            }
        }
        folder.run(chainOf(
            "[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"aggregate\", \"fields\": " +
            fields.compact() + "}, {\"type\": \"writeCsv\", \"path\": \"out.csv\", \"header\": false}]"));
        COMPARE_TEXT(folder.read("out.csv"), fmt::format("{}\n", fmt::join(results, ",")));
    }

    void theExamplesOfWindowsHold() {
        const FlowFolder folder;
        folder.write("in.csv", "id,n\na,\nb,1\nc,2\nd,2\n");
        const auto fieldsOf = [](const std::string& expression) {
            return Json::array({Json::object({{"name", "x"}, {"expression", expression}})});
        };
        for (const FunctionHelp& help : builtinRegistry().functions.help()) {
            if (help.family != "Windows")
                continue;
            folder.run(chainOf(
                Json::array(
                    {Json::object({{"type", "readCsv"}, {"path", "in.csv"}}),
                     Json::object({{"type", "compute"}, {"fields", fieldsOf(help.example)}}),
                     Json::object({{"type", "aggregate"},
                                   {"fields", fieldsOf("STRING_AGG(COALESCE(CAST(x AS text), 'NULL'))")}}),
                     Json::object({{"type", "writeCsv"}, {"path", "out.csv"}})})
                    .compact()));
            COMPARE_TEXT(help.name + folder.read("out.csv"),
                         fmt::format("{}x\n\"{}\"\n", help.name, help.exampleResult));
        }
    }

    void aSortBeforeALimitKeepsOnlyItsBestRows() {
        RandomRows rows(4, 30'000);
        rows.check("{\"id\": \"x\", \"type\": \"sort\", \"orderBy\": \"word\"}, {\"type\": \"limit\", "
                   "\"count\": 2000}",
                   "SELECT * FROM t ORDER BY word NULLS LAST, id LIMIT 2000");
        const FlowDocument flow =
            chainOf("[{\"type\": \"readCsv\", \"path\": \"t.csv\"}, {\"id\": \"x\", \"type\": \"sort\", "
                    "\"orderBy\": \"id DESC\"}, {\"type\": \"limit\", \"count\": 5}]");
        for (const bool rewrites : {false, true})
            QCOMPARE(rows.folder.run(flow, {{2, 500, rewrites, 1'000'000}})
                         .json["nodes"]["x"]["sort"]["spilled"]
                         .isTrue(),
                     !rewrites);
    }

    void aLimitThatNotifiesOfItsCountsGetsEverySortedRow() {
        const RandomRows rows(4, 30'000);
        const auto outcome = rows.folder.run(chainOf(
            "[{\"id\": \"t\", \"type\": \"readCsv\", \"path\": \"t.csv\"}, {\"type\": \"sort\", \"orderBy\": "
            "\"id\"}, "
            "{\"id\": \"x\", \"type\": \"limit\", \"count\": 5, \"notify\": {\"on\": [\"success\"]}}, "
            "{\"type\": \"writeCsv\", \"path\": \"events.csv\", \"from\": {\"in\": \"x.notify\"}}]"));
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        QCOMPARE(outcome.json["nodes"]["x"]["rows"]["in"].toInt(),
                 outcome.json["nodes"]["t"]["rows"]["out"].toInt());
    }

    void sortAgreesWithSqlite() {
        size_t spills = 0;
        for (unsigned seed = 0; seed < 6; ++seed) {
            RandomRows rows(seed, seed == 1 ? 30'000 : 1500);
            rows.check("{\"id\": \"x\", \"type\": \"sort\", \"orderBy\": \"word DESC, n\"}",
                       "SELECT * FROM t ORDER BY word DESC NULLS LAST, n NULLS LAST, id");
            rows.check("{\"id\": \"x\", \"type\": \"sort\", \"orderBy\": \"g NULLS FIRST\"}, {\"type\": "
                       "\"limit\", \"count\": 700, \"skip\": 5}",
                       "SELECT * FROM t ORDER BY g, id LIMIT 700 OFFSET 5");
            spills += rows.spills;
        }
        QVERIFY(spills >= 12);
    }

    void aggregateAgreesWithSqlite() {
        size_t spills = 0;
        for (unsigned seed = 0; seed < 9; ++seed) {
            RandomRows rows(seed);
            const auto nodeWith = [](const std::string& groups, const std::vector<const char*>& calls) {
                Json fields = Json::array();
                for (const char* call : calls)
                    fields.items().push_back(Json::object({{"name", call}, {"expression", call}}));
                return fmt::format(
                    "{{\"id\": \"x\", \"type\": \"aggregate\", \"groupBy\": [{}], \"fields\": {}}}", groups,
                    fields.compact());
            };
            rows.check(nodeWith("\"g\"", {"COUNT(*)", "SUM(n)", "MIN(n)", "MAX(word)", "STRING_AGG(id, '-')",
                                          "LAST(id)"}),
                       "SELECT g, count(*), sum(n), min(n), max(word), group_concat(id, '-'), max(id) FROM t "
                       "GROUP BY g ORDER BY min(id)");
            rows.check(
                nodeWith("\"g\", \"n % 2\"", {"COUNT(DISTINCT word)", "SUM(DISTINCT n % 7)", "COUNT(n)"}),
                "SELECT g, n % 2, count(DISTINCT word), sum(DISTINCT n % 7), count(n) FROM t GROUP BY 1, 2 "
                "ORDER BY min(id)");
            spills += rows.spills;
        }
        QVERIFY(spills >= 9);
    }

    void distinctAgreesWithSqlite() {
        size_t spills = 0;
        for (unsigned seed = 0; seed < 9; ++seed) {
            RandomRows rows(seed);
            const auto ranked = [](const char* window, const char* condition) {
                return fmt::format("SELECT id, g, n, word FROM (SELECT *, row_number() OVER ({}) AS place "
                                   "FROM t) WHERE place {} ORDER BY id",
                                   window, condition);
            };
            rows.check("{\"id\": \"x\", \"type\": \"distinct\", \"keys\": [\"g\", \"word\"]}",
                       ranked("PARTITION BY g, word ORDER BY id", "= 1"));
            const std::string best =
                "{\"id\": \"x\", \"type\": \"distinct\", \"keys\": [\"g\"], \"orderBy\": \"word DESC\"}";
            const char* const byWord = "PARTITION BY g ORDER BY word DESC NULLS LAST, id";
            rows.check(best, ranked(byWord, "= 1"));
            rows.check(best + ", {\"type\": \"union\", \"from\": {\"in\": \"x.duplicates\"}}",
                       ranked(byWord, "> 1"));
            spills += rows.spills;
        }
        QVERIFY(spills >= 9);
    }

    void aSpilledJoinAgreesWithSqlite() {
        size_t spills = 0;
        for (unsigned seed = 0; seed < 4; ++seed) {
            RandomRows rows(seed, 240);
            const auto join = [](const char* kind, const char* columns) {
                return fmt::format("{{\"id\": \"r\", \"type\": \"filter\", \"condition\": \"id % 3 > 0\"}}, "
                                   "{{\"id\": \"l\", \"type\": \"filter\", \"condition\": \"id % 2 = 0\", "
                                   "\"from\": {{\"in\": \"t.out\"}}}}, "
                                   "{{\"id\": \"x\", \"type\": \"join\", \"kind\": \"{}\", \"keys\": "
                                   "[{{\"left\": \"g\", \"right\": \"g\"}}], "
                                   "\"from\": {{\"left\": \"l.out\", \"right\": \"r.out\"}}}}, {{\"type\": "
                                   "\"select\", \"columns\": [{}]}}",
                                   kind, columns);
            };
            const std::string sides =
                "WITH l AS (SELECT * FROM t WHERE id % 2 = 0), r AS (SELECT * FROM t WHERE id % 3 > 0) ";
            rows.check(join("full", "\"id\", \"g\", \"id_right\", \"word_right\""),
                       sides + "SELECT l.id, coalesce(l.g, r.g), r.id, r.word FROM l FULL JOIN r ON l.g = "
                               "r.g ORDER BY l.id NULLS LAST, r.id");
            rows.check(join("semi", "\"id\""), sides + "SELECT id FROM l WHERE g IN (SELECT g FROM r)");
            spills += rows.spills;
        }
        QVERIFY(spills >= 8);
    }

    void aLookupThatCannotLoadSpills() {
        const RandomRows rows(1);
        const FlowDocument flow =
            chainOf("[{\"type\": \"readCsv\", \"path\": \"t.csv\"}, {\"id\": \"x\", \"type\": \"lookup\", "
                    "\"lookupConnectionId\": \"ref\", "
                    "\"table\": \"t\", \"keys\": [{\"expression\": \"id + 1\", \"column\": \"id\"}], "
                    "\"strategy\": \"preload\"}, {\"type\": \"writeCsv\", \"path\": \"out.csv\"}]");
        QCOMPARE(rows.folder.run(flow).json["nodes"]["x"]["lookup"]["strategy"].text(), "preload");
        const std::string expected = rows.folder.read("out.csv");
        QVERIFY(
            rows.folder.run(flow, {{2, 100, true, 10'000}}).json["nodes"]["x"]["lookup"]["spilled"].isTrue());
        QVERIFY(rows.folder.read("out.csv") == expected);
    }

    void aColumnThatStartsEmptyIsNotSortedAsText() {
        const FlowFolder folder;
        std::string csv = "id,n,word\n";
        for (int row = 0; row < 12'000; ++row)
            csv += "1,,\n";
        folder.write("in.csv", csv + "2,10,b\n3,9,a\n");
        const auto sortBy = [&](const std::string& column) {
            return folder.run(chainOf(
                "[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"sort\", \"orderBy\": \"" +
                column +
                "\"}, {\"type\": \"limit\", \"count\": 1}, {\"type\": \"writeCsv\", \"path\": "
                "\"out.csv\"}]"));
        };
        QVERIFY(sortBy("n").message.find("has no value in its first rows") != std::string::npos);
        QVERIFY(sortBy("word").succeeded());
        COMPARE_TEXT(folder.read("out.csv"), "id,n,word\n3,9,a\n");
    }

    void aColumnWithoutFirstValuesIsComparedByItsLaterOnes() {
        const FlowFolder folder;
        std::string blank = "id;due;paid\n";
        for (int row = 0; row < 12'000; ++row)
            blank += "0,5;;\n";
        const auto compute = [&](const std::string& rows, const std::string& expression) {
            folder.write("in.csv", blank + rows);
            const auto outcome = folder.run(
                chainOf("[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"filter\", "
                        "\"condition\": \"id > 1\"},"
                        "{\"type\": \"compute\", \"fields\": [{\"name\": \"x\", \"expression\": \"" +
                        expression +
                        "\"}]},"
                        "{\"type\": \"select\", \"columns\": [\"x\"]}, {\"type\": \"writeCsv\", \"path\": "
                        "\"out.csv\"}]"));
            return outcome.succeeded() ? folder.read("out.csv") : outcome.message;
        };
        const std::string rows = "2;9;10\n3;31.01.2026;01.02.2026\n4;b;a\n5;2,5;2,50\n";
        COMPARE_TEXT(compute(rows, "paid > due"), "x\ntrue\ntrue\nfalse\nfalse\n");
        COMPARE_TEXT(compute(rows, "paid = due"), "x\nfalse\nfalse\nfalse\ntrue\n");
        COMPARE_TEXT(compute("2;9;10\n", "GREATEST(due, paid, '8')"), "x\n10\n");
        COMPARE_TEXT(compute("2;1.500;\n", "due * 1"), "x\n1500\n");
        QVERIFY(compute("2;01/02/2026;02/01/2026\n", "paid > due").find("dateFormat") != std::string::npos);
    }

    void aLimitStopsItsSource() {
        const FlowFolder folder;
        std::string csv = "n\n";
        for (int row = 0; row < 1'000'000; ++row)
            csv += "1234567\n";
        folder.write("in.csv", csv);
        const auto outcome =
            folder.run(chainOf("[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"limit\", "
                               "\"count\": 2}, {\"type\": \"writeCsv\", \"path\": \"out.csv\"}]"),
                       {{2}});
        QCOMPARE(folder.read("out.csv"), "n\n1234567\n1234567\n");
        QVERIFY(outcome.report.nodes.front().stoppedEarly);
        QVERIFY(outcome.report.nodes.front().counts.outputs.front() < 100'000);
    }

    void aPreviewSaysWhenItSumsUpASample() {
        const FlowFolder folder;
        std::string csv = "n\n";
        for (int row = 0; row < 400'000; ++row)
            csv += "1234567\n";
        folder.write("in.csv", csv);
        const FlowDocument flow =
            chainOf("[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"id\": \"x\", \"type\": "
                    "\"aggregate\", \"fields\": [{\"name\": \"rows\", \"expression\": \"COUNT(*)\"}]}]");
        for (const uint64_t sample : {1000, 1'000'000}) {
            RunReport report = folder.run(flow, {{1}, {{"x", "out"}}, 10, true, sample}).report;
            const int64_t counted = report.tapped[{"x", "out"}].at(0).columns.front()->values<int64_t>()[0];
            QCOMPARE(report.nodes.back().usesSample, sample == 1000);
            QCOMPARE(counted < 400'000, sample == 1000);
        }
    }
};

ROWFLOW_SUITE(KeepingTest)

}

#include "keeping_test.moc"
