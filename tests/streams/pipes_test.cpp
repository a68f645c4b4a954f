#include "tests/streams/stream_flows.h"
#include "tests/support/web_server.h"

#include <QFile>

#include <sys/stat.h>

#include <random>

namespace rowflow::test {
namespace {

const std::string jsonPipe = "{`id`: `in`, `type`: `readJson`, `path`: `-`, `stream`: true},";
const std::string csvPipe = "{`id`: `in`, `type`: `readCsv`, `path`: `-`, `stream`: true},";
const std::string csvOutput = "{`type`: `writeCsv`, `path`: `-`}";
const std::string someRows =
    "{`id`: `few`, `type`: `rows`, `columns`: [`id`, `name`], `rows`: [[`1`, `Ana`]]},";
const std::string joinKeys = "`keys`: [{`left`: `id`, `right`: `id`}]";
const std::string findName =
    "{`id`: `find`, `type`: `lookup`, `lookupConnectionId`: `ref`, `table`: `people`, "
    "`keys`: [{`expression`: `id`, `column`: `id`}], `fields`: [`name`]";
const std::string people =
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO people VALUES (1, 'Ana')";

}

class PipesTest : public QObject {
    Q_OBJECT

private slots:
    void rowsLeaveAsTheyComeAndSigtermSucceeds() {
        const FlowFolder folder;
        RunningFlow flow(folder, flowOf(csvPipe + "{`type`: `filter`, `condition`: `n > 1`}," + csvOutput));
        flow.write("n;note\n2;a\n");
        COMPARE_TEXT(flow.lines(2), "n,note\n2,a\n");
        flow.write("1;b\n2.50;\"two\n");
        flow.write("lines\"\n");
        COMPARE_TEXT(flow.lines(2), "2.50,\"two\nlines\"\n");
        QCOMPARE(flow.terminate(), 0);
    }

    void aStreamGivesWhatABoundedRunDoes() {
        std::mt19937 random(7);
        std::string text = "id,note\n";
        for (int row = 0; row < 20'000; ++row)
            text += fmt::format("{},{}\n", row,
                                std::array{"plain", "\"a,\nb\"", "5\" nail", "", "é"}[random() % 5]);
        text += "0,unended";
        const FlowFolder folder;
        RunningFlow bounded(folder, flowOf("{`type`: `readCsv`, `path`: `-`}," + toOutput));
        bounded.write(text);
        QCOMPARE(bounded.endInput(), 0);
        RunningFlow stream(folder, flowOf(csvPipe + toOutput), {}, {"--batch-rows", "7", "--threads", "3"});
        for (size_t at = 0, size = 0; at < text.size(); at += size)
            stream.write(text.substr(at, size = 1 + random() % 3000));
        QCOMPARE(stream.endInput(), 0);
        const std::string rows = stream.output();
        QCOMPARE(std::ranges::count(rows, '\n'), 20'001);
        QVERIFY(rows == bounded.output());
    }

    void aLaterCellIsReadAsInAFileOfTheRowsSoFar_data() {
        QTest::addColumn<QString>("settings");
        QTest::addColumn<QString>("expression");
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("later");
        QTest::addColumn<QString>("results");
        QTest::addColumn<QString>("warning");
        const auto add = [](const char* name, const char* expression, const char* first, const char* later,
                            const char* results, const char* warning = "", const char* settings = "") {
            QTest::newRow(name) << settings << expression << first << later << results << warning;
        };
        add("a mark shows late", "a + 0", "a;b\n5;x\n", "1,234;x\n2,5;x\n1,234;x\n1.234;x\n",
            "5 ! 2.5 1.234 1234");
        add("so it does with types", "a + 0", "a;b\n5;x\n", "2,5;x\n1,234;x\n", "5 2.5 1.234", "",
            ", `types`: {`a`: `decimal`}");
        add("standard numbers", "a + 0", "a,b\n5,x\n", "1.125,x\n2.5,x\n`1,234`,x\n", "5 1.125 2.5 1234");
        add("an open point settles no comma", "a + 0", "a,b\n1.234,x\n", "`1,234`,x\n7,x\n", "1.234 ! 7",
            "was taken for 1.234");
        add("an earlier cell was misread", "a + 0", "a\tb\n1.234\tx\n", "2,5\tx\n1.234\tx\n", "1.234 ! 1234",
            "which line 3 of");
        add("another column's mark", "b + 0", "a;b\n1,5;5\n", "1;2.5\n1;1.234\n", "5 2.5 1.234");
        add("both marks", "a + 0", "a;b\n1,5;x\n", "2.5;x\n1.234;x\n", "1.5 2.5 !");
        add("an order shows late", "CAST(a AS date)", "a,b\n2026-01-05,x\n",
            "01/02/2026,x\n13/02/2026,x\n03/04/2026,x\n", "2026-01-05 ! 2026-02-13 2026-04-03");
        add("both orders", "CAST(a AS date)", "a,b\n13/01/2026,x\n", "01/14/2026,x\n03/04/2026,x\n",
            "2026-01-13 2026-01-14 !");
        add("numbers after words", "a < b", "a,b\nnone,open\n", "9,10\n", "true true");
        add("local numbers after words", "CAST(COALESCE(NULLIF(b, 'x'), '0') AS int) = 0 OR a > 100",
            "a;b\nnone;x\n", "1.234;1\n2,5;1\n1.234;1\n", "true ! false true");
        add("a code among numbers", "a + 0", "a,b\n12,x\n", "007,x\n", "12 !", "has the code `007`");
    }

    void aLaterCellIsReadAsInAFileOfTheRowsSoFar() {
        const auto given = [](const char* name) {
            return static_cast<const QString*>(QTest::qData(name, QMetaType::QString))->toStdString();
        };
        const FlowFolder folder;
        const FlowDocument document =
            flowOf("{`type`: `readCsv`, `path`: `-`, `stream`: true" + given("settings") +
                   "}, {`id`: `c`, `type`: `compute`, `fields`: [{`name`: `v`, `expression`: `" +
                   given("expression") +
                   "`}]},"
                   "{`type`: `select`, `columns`: [`v`]}, {`type`: `writeCsv`, `path`: `-`, `header`: false},"
                   "{`type`: `writeCsv`, `path`: `/dev/null`, `from`: {`in`: `c.error`}}");
        for (const char* batchRows : {"1", "1000"}) {
            RunningFlow flow(folder, document, {}, {"--quiet", "--batch-rows", batchRows});
            flow.write(withQuotes(given("first")));
            const std::string first = flow.lines(1);
            flow.write(withQuotes(given("later")));
            QCOMPARE(flow.endInput(), 0);
            // A row marked "!" is an error, and so is not there.
            QCOMPARE(QString::fromStdString(first + flow.output()).simplified(),
                     QString::fromStdString(given("results")).remove('!').simplified());
            VERIFY_HAS(flow.errors(), given("warning"));
            QCOMPARE(flow.errors().find("in the column") == std::string::npos, given("warning").empty());
        }
    }

    void cellsInDoubtPassThrough() {
        const FlowFolder folder;
        RunningFlow flow(folder, flowOf(csvPipe + csvOutput));
        flow.write("a,b\n1.234,x\n");
        COMPARE_TEXT(flow.lines(2), "a,b\n1.234,x\n");
        const std::string later = withQuotes("`1,234`,NA\n`2,5`,`two\nlines`\n007,1.10\n12E3,13/01/2026\n");
        flow.write(later);
        QCOMPARE(flow.endInput(), 0);
        COMPARE_TEXT(flow.output(), later);
    }

    void onlyARunTakesRowsFromANamedPipe() {
        const FlowFolder folder;
        QCOMPARE(::mkfifo(folder.path("pipe").c_str(), 0600), 0);
        QFile pipe(folder.path("pipe").c_str());
        QVERIFY(pipe.open(QIODevice::ReadWrite | QIODevice::Unbuffered));
        pipe.write("name\nAna\nBo\n");
        const FlowDocument document =
            flowOf("{`id`: `in`, `type`: `readCsv`, `path`: `pipe`, `stream`: true},"
                   "{`type`: `limit`, `count`: 2}," +
                   toTable);
        QCOMPARE(RunningFlow(folder, document, {"check"}, {}).wait(), 0);
        RunningFlow preview(folder, document, {"preview"}, {"in"});
        QCOMPARE(preview.wait(), 0);
        VERIFY_HAS(preview.output(), "Bo");
        COMPARE_TEXT(folder.run(document).message, "");
        pipe.write("name\nCy\nDi\n");
        COMPARE_TEXT(folder.run(document).message, "");
        COMPARE_TEXT(rowsOf(folder, "SELECT name FROM seen"), "Ana\nBo\nCy\nDi\n");
    }

    void tablesAreCommittedAsItGoesEvenWhereALookupReads() {
        const FlowFolder folder;
        folder.sql("ref.db", people);
        RunningFlow flow(folder, flowOf(jsonPipe + findName + "}," + toTable +
                                        ",{`type`: `writeSql`, `connectionId`: `ref`, `table`: `bad`, "
                                        "`from`: {`in`: `in.error`}}"));
        flow.write(withQuotes("{`id`: 1}\n"));
        QVERIFY(eventually([&] { return rowsOf(folder, "SELECT * FROM seen") == "1|Ana\n"; }));
        flow.write(withQuotes("oops\n{`id`: 2.5}\n{`id`: true}\n"));
        QVERIFY(eventually(
            [&] { return rowsOf(folder, "SELECT line, error_code FROM bad") == "2|bad_row\n4|bad_row\n"; }));
        flow.kill();
        COMPARE_TEXT(rowsOf(folder, "SELECT * FROM seen"), "1|Ana\n2.5|NULL\n");
    }

    void aWiredTableServesAStream() {
        const FlowFolder folder;
        RunningFlow flow(
            folder, flowOf(someRows + csvPipe +
                           "{`type`: `lookup`, `keys`: [{`expression`: `id`, `column`: `id`}], `ttlMs`: 0, "
                           "`from`: {`in`: `in.out`, `reference`: `few.out`}}," +
                           csvOutput));
        flow.write("id\n1\n");
        COMPARE_TEXT(flow.lines(2), "id,name\n1,Ana\n");
        flow.write("2\n1\n");
        COMPARE_TEXT(flow.lines(2), "2,\n1,Ana\n");
        QCOMPARE(flow.endInput(), 0);
    }

    void aWindowThatLooksBackServesAStream() {
        const FlowFolder folder;
        RunningFlow flow(folder,
                         flowOf(csvPipe +
                                "{`type`: `compute`, `fields`: [{`name`: `n`, `expression`: `ROW_NUMBER()`},"
                                "{`name`: `before`, `expression`: `LAG(x)`},"
                                "{`name`: `pair`, `expression`: `SUM(x) OVER (ROWS 1 PRECEDING)`}]}," +
                                csvOutput));
        flow.write("x\n5\n");
        COMPARE_TEXT(flow.lines(2), "x,n,before,pair\n5,1,,5\n");
        flow.write("7\n1\n");
        COMPARE_TEXT(flow.lines(2), "7,2,5,12\n1,3,7,8\n");
        QCOMPARE(flow.endInput(), 0);
    }

    void textAfterOnlyNullsIsStoredWithoutQuotes() {
        const FlowFolder folder;
        folder.sql("ref.db", people);
        RunningFlow flow(folder, flowOf(jsonPipe + toTable));
        flow.write(withQuotes("{`id`: 1, `note`: null}\n"));
        QVERIFY(eventually([&] { return rowsOf(folder, "SELECT * FROM seen") == "1|NULL\n"; }));
        flow.write(withQuotes("{`id`: 2, `note`: `x`}\n"));
        QCOMPARE(flow.endInput(), 0);
        COMPARE_TEXT(rowsOf(folder, "SELECT id FROM seen WHERE note = 'x'"), "2\n");
    }

    void aServiceLookupHoldsNothingBackAndKeepsItsCache() {
        const WebServer server([](const WebRequest&) {
            return WebReply{200, withQuotes("[{`id`: 1, `name`: `Ana`}]")};
        });
        FlowDocument document =
            flowOf(jsonPipe +
                   "{`type`: `lookup`, `lookupConnectionId`: `api`, `path`: `/p?ids={{keys}}`, "
                   "`batchSize`: 50, `keys`: [{`expression`: `id`, `column`: `id`}], `fields`: [`name`]}," +
                   toOutput);
        document.connections.set("api", Json::object({{"type", "http"}, {"baseUrl", server.url()}}));
        const FlowFolder folder;
        RunningFlow flow(folder, document);
        for (int round = 0; round < 3; ++round) {
            flow.write(withQuotes("{`id`: 1}\n"));
            COMPARE_TEXT(flow.lines(1), withQuotes("{`id`:1,`name`:`Ana`}\n"));
        }
        QCOMPARE(flow.endInput(), 0);
        COMPARE_TEXT(server.targets(), "/p?ids=1");
    }

    void aJoinKeepsItsTableAndALimitEndsTheStream() {
        const FlowFolder folder;
        RunningFlow flow(
            folder,
            flowOf(jsonPipe + someRows + "{`type`: `join`, " + joinKeys +
                   ", `from`: {`left`: `in.out`, `right`: `few.out`}}, {`type`: `limit`, `count`: 2}," +
                   toOutput));
        for (int round = 0; round < 2; ++round) {
            flow.write(withQuotes("{`id`: 2}\n{`id`: 1}\n"));
            COMPARE_TEXT(flow.lines(1), withQuotes("{`id`:1,`name`:`Ana`}\n"));
        }
        QCOMPARE(flow.wait(), 0);
    }

    void aLateKeyReachesJsonAndFailsOtherSinks() {
        const FlowFolder folder;
        const std::string step = jsonPipe + "{`type`: `filter`, `condition`: `id > 0`},";
        const std::string late = withQuotes("{`id`: 0, `x`: 0}\n{`id`: 2, `tags`: [1, `}`]}\n{`id`: 3}\n");
        RunningFlow json(folder, flowOf(step + toOutput));
        RunningFlow csv(folder, flowOf(step + csvOutput));
        RunningFlow chosen(folder, flowOf(step + "{`type`: `select`, `columns`: [`id`]}," + csvOutput));
        for (RunningFlow* flow : {&json, &csv, &chosen}) {
            flow->write(withQuotes("{`id`: 1}\n"));
            flow->lines(flow == &json ? 1 : 2);
            flow->write(late);
        }
        COMPARE_TEXT(json.lines(2), withQuotes("{`id`:2,`tags`:[1,`}`]}\n{`id`:3}\n"));
        COMPARE_TEXT(chosen.lines(2), "2\n3\n");
        QCOMPARE(csv.wait(), 1);
        VERIFY_HAS(csv.errors(), "has the key `tags`");
    }

    void aPolledLookupIsKeptCurrent() {
        const FlowFolder folder;
        folder.sql("ref.db", people);
        FlowDocument document =
            flowOf(jsonPipe +
                   "{`type`: `compute`, `fields`: [{`name`: `name`, `expression`: `LOOKUP('1', 'p')`}]}," +
                   toOutput);
        document.lookups =
            Json::parse(withQuotes("{`p`: {`type`: `table`, `connectionId`: `ref`, `table`: `people`, "
                                   "`keyColumn`: `id`, `valueColumn`: `name`, `pollMs`: 20}}"));
        RunningFlow flow(folder, document);
        const auto gives = [&](const char* name) {
            flow.write(withQuotes("{`id`: 1}\n"));
            return flow.lines(1).find(name) != std::string::npos;
        };
        QVERIFY(gives("Ana"));
        QVERIFY(
            eventually([&] { return !rowsOf(folder, "UPDATE people SET name = 'Bo'; SELECT 1").empty(); }));
        QVERIFY(eventually([&] { return gives("Bo"); }));
        QCOMPARE(flow.terminate(), 0);
    }

    void aCacheStoresAtEachCheckpoint() {
        const FlowFolder folder;
        RunningFlow flow(folder, flowOf(jsonPipe +
                                        "{`type`: `cache`, `mode`: `put`, `path`: `c.db`, `store`: `s`, "
                                        "`key`: `id`, `fields`: [`v`]}," +
                                        toOutput));
        for (int id = 1; id <= 2; ++id) {
            flow.write(withQuotes(fmt::format("{{`id`: {}, `v`: `x`}}\n", id)));
            flow.lines(1);
        }
        const FlowDocument reader =
            flowOf("{`type`: `rows`, `columns`: [`id`], `rows`: [[`1`], [`2`]]}, {`type`: `cache`, "
                   "`mode`: `get`, `path`: `c.db`, `store`: `s`, `key`: `id`, `fields`: [`v`]},"
                   "{`type`: `writeCsv`, `path`: `out.csv`}");
        QVERIFY(eventually(
            [&] { return folder.run(reader).succeeded() && folder.read("out.csv") == "id,v\n1,x\n2,x\n"; }));
    }

    void aCacheGetFollowsItsStore() {
        const FlowFolder folder;
        const std::string cache =
            "{`type`: `cache`, `path`: `c.db`, `store`: `s`, `key`: `id`, `fields`: [`v`], ";
        const auto put = [&](const std::string& id, const std::string& more) {
            return folder
                .run(flowOf("{`type`: `rows`, `columns`: [`id`, `v`], `rows`: [[`" + id + "`, `x`]]}," +
                            cache + "`mode`: `put`" + more + "}"))
                .succeeded();
        };
        QVERIFY(put("always", ""));
        RunningFlow flow(folder, flowOf(jsonPipe + cache + "`mode`: `get`}," + toOutput));
        // Only hits come out, so a key that always hits ends each answer.
        const auto finds = [&](const std::string& id) {
            flow.write(withQuotes("{`id`: `" + id + "`}\n{`id`: `always`}\n"));
            return flow.lines(1).find(id) != std::string::npos && !flow.lines(1).empty();
        };
        QVERIFY(!finds("later"));
        QVERIFY(put("later", ""));
        QVERIFY(finds("later"));
        QVERIFY(put("later", ", `ttlMs`: 200"));
        QVERIFY(eventually([&] { return !finds("later"); }));
    }

    void eventsComeWhileItRuns() {
        const FlowFolder folder;
        folder.sql("ref.db", people);
        RunningFlow flow(folder,
                         flowOf(jsonPipe + findName +
                                ", `notify`: {`on`: [`success`], `minMatchRate`: 0.5, `everyMs`: 10}},"
                                "{`type`: `select`, `columns`: [`event`], `from`: {`in`: `find.notify`}}," +
                                toOutput));
        for (int round = 0; round < 2; ++round) {
            flow.write(withQuotes("{`id`: 9}\n"));
            COMPARE_TEXT(flow.lines(1), withQuotes("{`event`:`lowMatchRate`}\n"));
        }
        QCOMPARE(flow.terminate(), 0);
        COMPARE_TEXT(flow.output(), withQuotes("{`event`:`success`}\n"));
    }

    void aPreviewDoesNotWaitForTheEnd() {
        const FlowFolder folder;
        RunningFlow flow(folder, flowOf(csvPipe + csvOutput), {"preview"}, {"in"});
        flow.write("name\nAna\n");
        QCOMPARE(flow.wait(), 0);
        VERIFY_HAS(flow.output(), "Ana");
    }

    void whatNeedsTheEndIsRefused() {
        const std::string join = someRows + "{`id`: `j`, `type`: `join`, " + joinKeys + ", ";
        const std::string streamLeft = "`from`: {`left`: `in.out`, `right`: `few.out`}}";
        const std::pair<std::string, std::string> cases[] = {
            {"{`type`: `sort`, `orderBy`: `id`}", "first row in order"},
            {"{`type`: `aggregate`, `groupBy`: [`id`]}", "a group is complete"},
            {"{`type`: `distinct`}", "remember every key"},
            {"{`type`: `writeCsv`, `path`: `out.csv`}", "a file appears only at the end"},
            {"{`type`: `writeExcel`, `path`: `out.xlsx`}", "a workbook"},
            {"{`type`: `writeSql`, `connectionId`: `ref`, `table`: `t`, `mode`: `replace`}",
             "`replace` changes the table only at the end"},
            {join + "`from`: {`right`: `in.out`, `left`: `few.out`}}", "all of `right` first"},
            {join + "`kind`: `full`, " + streamLeft, "right rows that nothing matches"},
            {join + streamLeft + ", {`type`: `writeCsv`, `path`: `-`, `from`: {`in`: `j.unmatchedRight`}}",
             "`unmatchedRight`"},
            {someRows + "{`type`: `union`, `from`: {`in`: [`in.out`, `few.out`]}}", "Only the last edge"},
            {"{`type`: `union`, `from`: {`in`: [`in.notify`, `in.out`]}}", "both events"},
            {"{`type`: `readCsv`, `path`: `in.csv`, `stream`: true}", "only one stream"}};
        const FlowFolder folder;
        folder.write("in.csv", "id\n1\n");
        for (const auto& refused : cases) {
            const FlowFolder::Outcome outcome = folder.run(
                flowOf("{`id`: `in`, `type`: `readCsv`, `path`: `in.csv`, `stream`: true}," + refused.first));
            VERIFY_HAS(outcome.message, refused.second);
            QCOMPARE(outcome.report.status, RunStatus::Invalid);
        }
        QCOMPARE(folder.names(), std::vector<std::string>{"in.csv"});
    }
};

ROWFLOW_SUITE(PipesTest)

}

#include "pipes_test.moc"
