#include "tests/support/planted_misses.h"
#include "tests/support/suites.h"

#include <QProcess>

namespace rowflow::test {
namespace {

struct Printed {
    int status;
    std::string out;
    std::string err;
};

Printed flowrunIn(const FlowFolder& folder, const QString& arguments) {
    QProcess process;
    process.setWorkingDirectory(folder.path("").c_str());
    process.start(QCoreApplication::applicationDirPath() + "/../bin/flowrun",
                  QProcess::splitCommand(arguments) << "--state-dir"
                                                    << "state");
    process.waitForFinished(120'000);
    return {process.exitCode(), process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

bool says(const std::string& text, const std::string& words) {
    if (text.find(words) == std::string::npos)
        qWarning("%s", text.c_str());
    return text.find(words) != std::string::npos;
}

uint64_t countAt(const Json& json, const char* key) {
    return static_cast<uint64_t>(json[key].toInt());
}

/// The reader, and a Lookup "m" of its column k in the table t.
FlowDocument lookingUpK(const Json& reader) {
    return chainOf('[' + reader.compact() + R"(, {"id": "m", "type": "lookup", "lookupConnectionId": "ref",
        "table": "t", "keys": [{"expression": "k", "column": "k"}], "fields": ["v"]},
        {"type": "writeCsv", "path": "out.csv"}])");
}

/// The planted flow on a few rows of its own.
void writeSmallFlow(const FlowFolder& folder, const std::string& sales, const std::string& accounts) {
    folder.write("sales.csv", "id,account\n" + sales);
    folder.write("accounts.csv", "account,tier\n" + accounts);
    folder.write("f.flow.json", formatFlow(plantedFlow(false)));
}

}

class DiagnoseCommandTest : public QObject {
    Q_OBJECT

private slots:
    void jsonKeysAreShownAsTheirValues() {
        const FlowFolder folder;
        folder.sql("ref.db", "CREATE TABLE t (k TEXT, v TEXT); INSERT INTO t VALUES ('b', 'x')");
        folder.write("in.json",
                     Json::array({Json::object({{"k", "B"}}), Json::object({{"k", 7}})}).compact());
        folder.write("f.flow.json",
                     formatFlow(lookingUpK(Json::object({{"type", "readJson"}, {"path", "in.json"}}))));
        const Json causes = Json::parse(flowrunIn(folder, "diagnose f.flow.json m --json").out)["causes"];
        COMPARE_TEXT(causes.items().at(0)["examples"].items().at(0)["key"].text(), "B");
        COMPARE_TEXT(causes.items().at(1)["examples"].items().at(0)["key"].text(), "7");
    }

    void aWiredTableIsDiagnosedAndGetsKeysSuggested() {
        const FlowFolder folder;
        folder.write("in.csv", "k\nann\nBOB\ncem\nzoe\n");
        folder.write("r.csv", "v,name\n1,ann\n2,bob\n3,cem\n");
        FlowDocument flow = chainOf("[{\"id\": \"r\", \"type\": \"readCsv\", \"path\": \"r.csv\"}, "
                                    "{\"id\": \"rows\", \"type\": \"readCsv\", \"path\": \"in.csv\"}, "
                                    "{\"id\": \"m\", \"type\": \"lookup\", \"from\": {\"in\": \"rows.out\", "
                                    "\"reference\": \"r.out\"}}]");
        folder.write("f.flow.json", formatFlow(flow));
        QVERIFY(says(flowrunIn(folder, "diagnose f.flow.json m").out, "75% overlap"));
        flow.findNode("m")->config.set(
            "keys", Json::array({Json::object({{"expression", "k"}, {"column", "name"}})}));
        folder.write("f.flow.json", formatFlow(flow));
        const Json causes = Json::parse(flowrunIn(folder, "diagnose f.flow.json m --json").out)["causes"];
        COMPARE_TEXT(causes.items().at(0)["examples"].items().at(0)["key"].text(), "BOB");
        COMPARE_TEXT(causes.items().at(1)["examples"].items().at(0)["key"].text(), "zoe");
    }

    void anIncrementalLoadWithNothingNewIsDiagnosedWhole() {
        const FlowFolder folder;
        folder.sql("ref.db", "CREATE TABLE t (k TEXT, v TEXT); INSERT INTO t VALUES ('b', 'x');"
                             "CREATE TABLE s (n INTEGER, k TEXT); INSERT INTO s VALUES (1, 'B'), (2, 'b')");
        const FlowDocument flow =
            lookingUpK(Json::object({{"type", "readSql"},
                                     {"connectionId", "ref"},
                                     {"table", "s"},
                                     {"incremental", Json::object({{"column", "n"}, {"store", "s"}})}}));
        folder.write("f.flow.json", formatFlow(flow));
        QVERIFY(folder.run(flow).succeeded());
        const std::string printed = flowrunIn(folder, "diagnose f.flow.json m").out;
        QVERIFY(says(printed, "2 rows: 1 matched"));
        QVERIFY(says(printed, "No new rows come in"));
        folder.sql("ref.db", "INSERT INTO s VALUES (3, 'c')");
        QVERIFY(says(flowrunIn(folder, "diagnose f.flow.json m").out, "1 row: 0 matched"));
    }

    void plantedMissesAreCountedAndTheForecastsHold_data() {
        QTest::addColumn<bool>("isJoin");
        QTest::newRow("lookup") << false;
        QTest::newRow("join") << true;
    }

    void plantedMissesAreCountedAndTheForecastsHold() {
        QFETCH(bool, isJoin);
        const FlowFolder folder;
        plantMisses(folder);
        FlowDocument flow = plantedFlow(isJoin);
        folder.write("f.flow.json", formatFlow(flow));
        const std::vector<std::string> files = folder.names();
        const Printed printed = flowrunIn(folder, "diagnose f.flow.json m --json");
        COMPARE_TEXT(printed.err, "");
        QCOMPARE(folder.names(), files);

        const Json json = Json::parse(printed.out);
        QCOMPARE(countAt(json, "rows"), plantedRows);
        QCOMPARE(countAt(json, "matched"), plantedMatches);
        QCOMPARE(countAt(json, "missed"), plantedRows - plantedMatches);
        const auto matchedWith = [&](const Json& keys) {
            flow.findNode("m")->config.set("keys", keys);
            return countAt(folder.run(flow).json["nodes"]["m"][isJoin ? "join" : "lookup"], "matched");
        };
        QCOMPARE(json["causes"].items().size(), plantedCauses.size());
        for (size_t index = 0; index < plantedCauses.size(); ++index) {
            const PlantedCause& planted = plantedCauses[index];
            const Json& cause = json["causes"].items()[index];
            COMPARE_TEXT(cause["cause"].text(), planted.name);
            QCOMPARE(countAt(cause, "rows"), planted.rows);
            QCOMPARE(countAt(cause, "recovered"), planted.recovered);
            QCOMPARE(countAt(cause, "changedMatches"), planted.changedMatches);
            QCOMPARE(countAt(cause, "mergedKeys"), planted.mergedKeys);
            QVERIFY(!cause["examples"].items().empty());
            QCOMPARE(cause["keys"].isNull(), planted.recovered == 0);
            if (planted.recovered > 0) {
                QCOMPARE(cause["remarks"].items().size(), isJoin ? 1U : 0U);
                QCOMPARE(countAt(cause["after"], "matched"), plantedMatches + planted.recovered);
                QCOMPARE(matchedWith(cause["keys"]), plantedMatches + planted.recovered);
            }
        }
        QCOMPARE(countAt(json["allFixes"]["after"], "missed"), 1100U + 1390U);
        QCOMPARE(matchedWith(json["allFixes"]["keys"]), plantedRows - 1100 - 1390);
        COMPARE_TEXT(json["causes"].items().back()["examples"].items().front().compact(),
                     "{\"key\":\"shpo-77x\",\"rows\":300,\"nearest\":\"shop-77x\",\"edits\":1}");
        const Json& duplicates = json["duplicates"];
        QCOMPARE(countAt(duplicates, "keys"), 2U);
        QCOMPARE(countAt(duplicates, "disagreeing"), 1U);
        QCOMPARE(countAt(duplicates, "incomingRows"), 68U);
        QCOMPARE(countAt(duplicates, "joinedRows"), 136U);
    }

    void theReportShowsWhatCannotBeSeen() {
        const FlowFolder folder;
        writeSmallFlow(folder, "1,ann\u00a0\n2,bo\n3,\x1b[2Jcy\n", "ann,a\nbo,b\n");
        const Printed printed = flowrunIn(folder, "diagnose f.flow.json m");
        QCOMPARE(printed.status, 0);
        QVERIFY(says(printed.out, "3 rows: 1 matched (33.3%), 2 missed."));
        QVERIFY(says(printed.out, "\"ann<U+00A0>\"  would match \"ann\""));
        QVERIFY(says(printed.out, "TRIM(account)"));
        QVERIFY(says(printed.out, "\\x1b[2Jcy"));
    }

    void aLowMatchRatePointsToTheCommand() {
        const FlowFolder folder;
        writeSmallFlow(folder, "1,Ann\n2,bo\n", "ann,a\nbo,b\n");
        QVERIFY(says(flowrunIn(folder, "f.flow.json").err, "flowrun diagnose f.flow.json m\n"));
        COMPARE_TEXT(flowrunIn(folder, "f.flow.json --quiet").err, "");
        writeSmallFlow(folder, "1,Ann\n", "ann,a\n");
        QVERIFY(says(flowrunIn(folder, "f.flow.json --quiet").err, "flowrun diagnose f.flow.json m\n"));
        writeSmallFlow(folder, "1,ann\n", "ann,a\n");
        QCOMPARE(flowrunIn(folder, "f.flow.json").err.find("diagnose"), std::string::npos);
    }

    void anExportIsExactAndHoldsNoFormula() {
        const FlowFolder folder;
        writeSmallFlow(folder, "1,\"=1+2,\"\"x\"\"\"\n2,007\n3,-5\n4,@hom\n5,@hom\n", "@home,a\nother,b\n");
        QVERIFY(
            says(flowrunIn(folder, "diagnose f.flow.json m --export keys.csv").err, "Wrote 4 absent keys"));
        COMPARE_TEXT(folder.read("keys.csv"), "account,rows,nearest,edits,exact\n"
                                              "'@hom,2,'@home,1,\"[\"\"@hom\"\"]\"\n"
                                              "\"'=1+2,\"\"x\"\"\",1,,,\"[\"\"=1+2,\\\"\"x\\\"\"\"\"]\"\n"
                                              "007,1,,,\"[\"\"007\"\"]\"\n"
                                              "-5,1,,,\"[\"\"-5\"\"]\"\n");
        flowrunIn(folder, "diagnose f.flow.json m --export keys.json");
        const Json keys = Json::parse(folder.read("keys.json"));
        QCOMPARE(keys.items().size(), 4U);
        COMPARE_TEXT(keys.items()[1]["key"].text(), "=1+2,\"x\"");
    }

    void badUsageIsExplained() {
        const FlowFolder folder;
        writeSmallFlow(folder, "1,ann\n", "ann,a\n");
        for (const auto& [arguments, words] : {std::pair{"sales", "no Lookup or Join \"sales\""},
                                               {"m --requests many", "--requests takes a whole number"},
                                               {"", "diagnose FLOW NODE"}}) {
            const Printed printed = flowrunIn(folder, QString("diagnose f.flow.json ") + arguments);
            QCOMPARE(printed.status, 2);
            QVERIFY(says(printed.err, words));
        }
        QFile::remove(folder.path("accounts.csv").c_str());
        const Printed printed = flowrunIn(folder, "diagnose f.flow.json m --json");
        QVERIFY(printed.status != 0 && printed.out.empty());
        QVERIFY(says(printed.err, "accounts.csv"));
    }
};

ROWFLOW_SUITE(DiagnoseCommandTest)

}

#include "diagnose_command_test.moc"
