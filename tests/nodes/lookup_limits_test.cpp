#include "tests/nodes/random_filters.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

/// A reader of in.csv, a Lookup "l" and a writer, with other nodes between. ' stands for ", and ` for '.
FlowDocument flowWithLookup(const std::string& settings, const std::string& after = "",
                            const std::string& before = "", const std::string& atEnd = "") {
    std::string nodes = "[{'type': 'readCsv', 'path': 'in.csv'}, " + before +
                        "{'id': 'l', 'type': 'lookup', " + settings + "}, " + after +
                        "{'type': 'writeCsv', 'path': 'out.csv'}" + atEnd + "]";
    std::ranges::replace(nodes, '\'', '"');
    std::ranges::replace(nodes, '`', '\'');
    FlowDocument flow = chainOf(nodes);
    flow.connections.set("file", Json::object({{"type", "file"}, {"path", "t.csv"}}));
    return flow;
}

struct LookupRun {
    /// The files and the counts, or else the failure.
    std::string result;
    Json details;
};

LookupRun runLookup(const FlowFolder& folder, const FlowDocument& flow, const Tuning& tuning) {
    const FlowFolder::Outcome outcome = folder.run(flow, {tuning});
    return {outcome.succeeded() ? folder.read("out.csv") + folder.read("errors.csv") : outcome.message,
            outcome.json["nodes"]["l"]["lookup"]};
}

/// What the flow writes or says, which must be the same however the work is done.
std::string agreedResult(const FlowFolder& folder, const FlowDocument& flow) {
    std::string plain = runLookup(folder, flow, {1, 4096, false}).result;
    for (const Tuning& tuning : {Tuning{4, 1}, Tuning{3, 7}, Tuning{2, 4096}, Tuning{4, 3, true, 1000},
                                 Tuning{1, 4096, true, 1000}}) {
        if (const std::string result = runLookup(folder, flow, tuning).result; result != plain)
            return fmt::format("with batches of {} and a limit of {}: {}", tuning.batchRows,
                               tuning.memoryLimit, result);
    }
    return plain;
}

std::string linesOf(int count, const std::function<std::string(int)>& line) {
    std::string text;
    for (int number = 0; number < count; ++number)
        text += line(number) + "\n";
    return text;
}

/// `columns` are over the row's number `i`.
void fillLookupTable(const FlowFolder& folder, int rows, const std::string& declaration,
                     const std::string& columns, bool isIndexed) {
    folder.sql("ref.db",
               fmt::format("CREATE TABLE t({}); WITH RECURSIVE s(i) AS (SELECT 0 UNION ALL SELECT i + 1 "
                           "FROM s WHERE i + 1 < {}) INSERT INTO t SELECT {} FROM s; {}",
                           declaration, rows, columns, isIndexed ? "CREATE INDEX x ON t(k)" : ""));
}

const std::string byKeyInDatabase =
    "'lookupConnectionId': 'ref', 'table': 't', 'keys': [{'expression': 'k', 'column': 'k'}]";

}

class LookupLimitsTest : public QObject {
    Q_OBJECT

private slots:
    void aDamagedRowFailsTheFirstRowThatAsksForIt() {
        const FlowFolder folder;
        folder.sql("ref.db", "CREATE TABLE t(k INTEGER PRIMARY KEY, v TEXT, w TEXT); INSERT INTO t VALUES "
                             "(1, 'a', 'b'), (2, CAST(x'ff' AS TEXT), 'b'), (3, 'a', CAST(x'ff' AS TEXT))");
        folder.write("in.csv", "k,n\n" + linesOf(20, [](int) { return "1,1"; }) + "3,1\n2,1\n1,0\n");
        const std::string settings = byKeyInDatabase + ", 'strategy': 'batch'";
        const std::string divides = "{'type': 'filter', 'condition': '1 / n > 0'}, ";
        COMPARE_TEXT(agreedResult(folder, flowWithLookup(settings, "{'type': 'limit', 'count': 2}, ")),
                     "k,n,v,w\n1,1,a,b\n1,1,a,b\n");
        for (const std::string& before : {std::string(), divides})
            QVERIFY(agreedResult(folder, flowWithLookup(settings, "", before))
                        .starts_with("Lookup node \"l\": table \"t\" in ref.db, column \"w\""));
        folder.write("in.csv", "k,n\n1,1\n1,0\n3,1\n");
        QVERIFY(agreedResult(folder, flowWithLookup(settings, divides)).starts_with("Filter node"));
    }

    void preloadMeetsADamagedRowUnderAnyLimit() {
        const FlowFolder folder;
        fillLookupTable(folder, 300, "k INTEGER, v TEXT", "i, iif(i = 299, CAST(x'ff' AS TEXT), 'a')", true);
        folder.write("in.csv", "k\n1\n");
        for (const char* more : {"", ", 'ttlMs': 100000"})
            QVERIFY(agreedResult(folder, flowWithLookup(byKeyInDatabase + ", 'strategy': 'preload'" + more))
                        .starts_with("Lookup node \"l\": table \"t\" in ref.db, column \"v\""));
    }

    void aKeyInDoubtFailsInItsPlaceOnDiskToo() {
        const FlowFolder folder;
        folder.write("t.csv",
                     "k,v\n7.2,a\n" + linesOf(200, [](int row) { return fmt::format("{},b", row); }));
        folder.write("in.csv", "k\n3\n7.20\n");
        const std::string settings =
            "'lookupConnectionId': 'file', 'keys': [{'expression': 'k', 'column': 'k'}]";
        COMPARE_TEXT(agreedResult(folder, flowWithLookup(settings, "{'type': 'limit', 'count': 1}, ")),
                     "k,v\n3,b\n");
        QVERIFY(agreedResult(folder, flowWithLookup(settings)).starts_with("Lookup node \"l\": "));
    }

    /// One key has half the rows, so that small limits spread it over many slices.
    void aSpilledTableAndEachIndexAnswerAsThePlainOne() {
        const std::vector<std::string> conditions{
            "",
            ", {'expression': 'n', 'column': 'lo', 'operator': '<='}",
            ", {'expression': 'n', 'column': 'lo', 'operator': '>'}",
            ", {'expression': 'day', 'column': 'since', 'operator': '<'}",
            ", {'expression': 'day', 'column': 'since', 'operator': '>='}",
            ", {'expression': 'word', 'column': 'label', 'operator': '<='}",
            ", {'expression': 'n', 'column': 'lo', 'operator': '<>'}",
            ", {'expression': 'n', 'upper': 'n + 2', 'column': 'lo', 'operator': 'BETWEEN'}",
            ", {'expression': 'word || `%`', 'column': 'label', 'operator': 'LIKE'}"};
        const std::vector<std::string> rules{"",
                                             ", 'orderBy': 'lo DESC'",
                                             ", 'orderBy': 'since DESC'",
                                             ", 'orderBy': '1 / odd'",
                                             ", 'onMultiple': 'first'",
                                             ", 'onMultiple': 'error'",
                                             ", 'onMultiple': 'all'",
                                             ", 'onMultiple': 'all', 'orderBy': '1 / odd, label'",
                                             ", 'onMultiple': 'list'"};
        const std::vector<std::string> fields{"['v']", "['v', 'label']", "[{'column': 'v', 'type': 'int'}]"};
        int spills = 0;
        const int rounds = timesRounds(81);
        for (int seed = 0; seed < rounds; ++seed) {
            std::mt19937 random(seed);
            const auto below = [&](int count) { return static_cast<int>(random() % count); };
            const auto orNull = [&](const std::string& cell) { return below(12) == 0 ? "" : cell; };
            const auto cells = [&](int keys) {
                return fmt::format(
                    "{},{},{},{}", orNull(fmt::format("k{}", below(2) * below(keys))),
                    orNull(fmt::to_string(below(30) - 9)),
                    orNull(fmt::format("2026-03-{:02}", 1 + below(28))),
                    orNull(fmt::format("{}{}", below(2) == 0 ? "w" : "a long word ", below(9))));
            };
            const FlowFolder folder;
            const int oddOnes = 20 + below(200);
            folder.write("t.csv",
                         "key,lo,since,label,odd,v\n" + linesOf(150, [&](int) {
                             return fmt::format("{},{},{}", cells(40), below(oddOnes) == 0 ? 0 : 1,
                                                below(oddOnes) < 3 ? fmt::format("x{}", below(5)) : "5");
                         }));
            folder.write("in.csv", "k,n,day,word\n" + linesOf(40, [&](int) { return cells(50); }));
            const std::string settings =
                fmt::format("'lookupConnectionId': 'file', 'onFailure': '{}', 'fields': {}, 'keys': "
                            "[{{'expression': 'k', "
                            "'column': 'key'}}{}]{}",
                            std::array{"emit", "drop", "error"}[below(3)], fields[below(3)],
                            conditions[seed % 9], rules[seed / 9 % 9]);
            const FlowDocument flow = flowWithLookup(
                settings, "", "", ", {'type': 'writeCsv', 'path': 'errors.csv', 'from': {'in': 'l.error'}}");
            const LookupRun plain = runLookup(folder, flow, {1, 4096, false});
            QVERIFY2(plain.result.starts_with("k,n,day,word"), plain.result.c_str());
            for (const Tuning& tuning :
                 {Tuning{2, 9}, Tuning{3, 5, true, 2000}, Tuning{1, 4096, true, 16'000}}) {
                const LookupRun other = runLookup(folder, flow, tuning);
                COMPARE_TEXT(settings + other.result, settings + plain.result);
                QCOMPARE(other.details["matched"].toInt(), plain.details["matched"].toInt());
                QCOMPARE(other.details["missed"].toInt(), plain.details["missed"].toInt());
                spills += other.details["spilled"].isTrue() ? 1 : 0;
            }
        }
        QVERIFY(spills > rounds * 3 / 2);
    }

    void aKeyWhoseRowsDoNotFitSpillsAfterOthersHaveGoneOn() {
        const FlowFolder folder;
        fillLookupTable(folder, 3000, "k INTEGER, o INTEGER, w TEXT",
                        "iif(i < 50, i, 50), i, hex(zeroblob(500))", true);
        folder.write("in.csv",
                     "k\n" + linesOf(80, [](int row) { return fmt::to_string(row == 60 ? 50 : row % 50); }));
        for (const char* rule : {"'orderBy': 'o DESC'", "'onMultiple': 'all'"}) {
            const FlowDocument flow = flowWithLookup(byKeyInDatabase + ", 'strategy': 'batch', " + rule);
            const LookupRun plain = runLookup(folder, flow, {1, 4096, false});
            QVERIFY(plain.result.find("\n50,2999,") != std::string::npos);
            for (const Tuning& tuning :
                 {Tuning{1, 4096, true, 2 << 20}, Tuning{1, 7, true, 2 << 20}, Tuning{4, 3, true, 2 << 20}}) {
                const LookupRun other = runLookup(folder, flow, tuning);
                QVERIFY(other.result == plain.result);
                QVERIFY(other.details["spilled"].isTrue());
            }
        }
    }

    void aRowWhoseMatchesTakeManyBatchesFailsWhole() {
        const FlowFolder folder;
        fillLookupTable(folder, 3000, "k INTEGER, v TEXT", "i / 2999, iif(i = 2000, 'x', i)", true);
        folder.write("in.csv", "k\n0\n1\n");
        const std::string result = agreedResult(
            folder, flowWithLookup(
                        byKeyInDatabase + ", 'onMultiple': 'all', 'fields': [{'column': 'v', 'type': 'int'}]",
                        "", "", ", {'type': 'writeCsv', 'path': 'errors.csv', 'from': {'in': 'l.error'}}"));
        QVERIFY2(result.starts_with("k,v\n1,2999\nk,"), result.substr(0, 200).c_str());
    }

    void aLargeSqliteTableIsLoadedWholeByRanges() {
        const FlowFolder folder;
        fillLookupTable(folder, 50'000, "k INTEGER PRIMARY KEY, v INTEGER", "i + i / 9 - 70, i", false);
        folder.write("in.csv", "k\n-70\n-61\n55484\n");
        for (const unsigned threads : {1, 3}) {
            const LookupRun run =
                runLookup(folder, flowWithLookup(byKeyInDatabase + ", 'strategy': 'preload'"), {threads});
            COMPARE_TEXT(run.result, "k,v\n-70,0\n-61,\n55484,49999\n");
            QCOMPARE(run.details["rowsLoaded"].toInt(), 50'000);
        }
    }

    void autoLoadsATableWhoseRowsItKeepsFetching() {
        const FlowFolder folder;
        fillLookupTable(folder, 2000, "k INTEGER, since INTEGER", "i % 5, i", true);
        folder.write("in.csv",
                     "k,day\n" + linesOf(2000, [](int row) { return fmt::format("{},{}", row % 5, row); }));
        const LookupRun run =
            runLookup(folder,
                      flowWithLookup("'lookupConnectionId': 'ref', 'table': 't', 'orderBy': 'since DESC', "
                                     "'fields': ['since'], 'keys': [{'expression': 'k', 'column': 'k'}, "
                                     "{'expression': 'day', 'column': 'since', 'operator': '<='}]"),
                      {1, 50});
        QVERIFY(run.result.ends_with("\n4,1999,1999\n"));
        QVERIFY(run.details["requests"].toInt() <= 3);
        const LookupRun oneByOne = runLookup(
            folder,
            flowWithLookup("'lookupConnectionId': 'ref', 'table': 't', 'orderBy': 'since DESC', "
                           "'strategy': 'perKey', 'fields': ['since'], 'keys': [{'expression': 'k', "
                           "'column': 'k'}, {'expression': 'day', 'column': 'since', 'operator': '<='}]"),
            {1, 4096});
        COMPARE_TEXT(oneByOne.result, run.result);
        QCOMPARE(oneByOne.details["requests"].toInt(), 5);
    }

    void autoSpillsATableWithoutAnIndexInPlaceOfSearchingItAgain() {
        const FlowFolder folder;
        fillLookupTable(folder, 5000, "k INTEGER, v TEXT", "i, 'v' || i", false);
        folder.write("in.csv", "k\n" + linesOf(5000, [](int row) { return fmt::to_string(row); }));
        const LookupRun run = runLookup(folder, flowWithLookup(byKeyInDatabase), {2, 200, true, 200'000});
        COMPARE_TEXT(run.result,
                     "k,v\n" + linesOf(5000, [](int row) { return fmt::format("{0},v{0}", row); }));
        QVERIFY(run.details["spilled"].isTrue());
        QVERIFY(run.details["requests"].toInt() <= 5);
    }
};

ROWFLOW_SUITE(LookupLimitsTest)

}

#include "lookup_limits_test.moc"
