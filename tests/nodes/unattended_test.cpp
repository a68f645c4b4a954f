#include "tests/nodes/flowrun_shell.h"
#include "tests/support/suites.h"

namespace rowflow::test {

/// History, overlapping runs, and tests of flows.
class UnattendedTest : public QObject {
    Q_OBJECT

private slots:
    void aCheckComparesWithTheLastSuccess() {
        const FlowFolder folder;
        writeFlow(folder, "f.json",
                  "{'type': 'readCsv', 'path': 'in.csv'}, {'type': 'check', 'rules': ['COUNT(*) >= 0.8 * "
                  "PREVIOUS(COUNT(*))']}, {'type': 'writeCsv', 'path': 'out.csv'}");
        const Finished done = shell(folder, "for n in 100 50 50 85; do (echo n; seq $n) > in.csv; flowrun -q "
                                            "f.json -p in=secret$n; echo $?; done");
        COMPARE_TEXT(done.out.toStdString(), "0\n1\n1\n0\n");
        const QStringList lines =
            shell(folder, "flowrun history f.json --rows 2").out.simplified().split(" 20");
        QCOMPARE(lines.size(), 3);
        VERIFY_HOLDS(lines[1], "failed");
        VERIFY_HOLDS(lines[1], "PREVIOUS");
        VERIFY_HOLDS(lines[2], "85 85 0");
        QCOMPARE(shell(folder, "grep -r secret xdg").status, 1);
    }

    void historyIsBoundedAndKeepsWhatAChecksNeeds() {
        const FlowFolder folder;
        writeFlow(folder, "f.json",
                  "{'type': 'readCsv', 'path': 'in.csv'}, {'type': 'check', 'rules': ['COUNT(*) >= "
                  "PREVIOUS(COUNT(*))']}");
        const Finished done = shell(
            folder,
            R"(printf 'n\n1\n2\n' > in.csv; flowrun -q f.json; printf 'n\n1\n' > in.csv; flowrun -q f.json
            file=$(echo xdg/rowflow/history/*); last=$(tail -1 $file); echo >> $file; yes "$last" | head -9000 >> $file
            flowrun -q f.json; flowrun -q f.json; echo $?; grep -c '' $file
            echo >> $file; echo '{"version": 2}' >> $file; flowrun history f.json)");
        COMPARE_TEXT(done.out.toStdString(), "1\n202\n");
        VERIFY_HOLDS(done.err, "later version");
    }

    void aSecondRunWaitsOrFails() {
        const FlowFolder folder;
        writeFlow(folder, "f.json", doubling);
        const Finished done = shell(folder, R"(mkfifo in.csv; flowrun -q f.json & exec 3> in.csv
            printf 'n\n1\n' > other.csv; flowrun -q f.json -p in=other.csv --if-running fail; echo $?
            flowrun -q f.json --if-running fail; echo $?
            flowrun f.json --if-running wait 2> second.log 3>&- &
            until grep -q Waiting second.log; do sleep 0.01; done
            mv in.csv pipe; printf 'n\n2\n' > in.csv; printf 'n\n3\n' >&3; exec 3>&-; wait; cat out.csv)");
        COMPARE_TEXT(done.out.toStdString(), "0\n1\nn,m\n2,4\n");
        VERIFY_HOLDS(done.err, "Another run of this flow");
    }

    void sigtermIsAFailureToBeTold() {
        const FlowFolder folder;
        writeFlow(folder, "f.json",
                  "{'type': 'generate', 'first': '1', 'last': '9000000000'},"
                  "{'id': 'w', 'type': 'writeCsv', 'path': 'pipe'},"
                  "{'type': 'writeCsv', 'path': 'told.csv', 'from': {'in': 'w.notify'}}");
        const Finished done =
            shell(folder, "mkfifo pipe; flowrun -q f.json & run=$!; { head -c 1; kill $run; cat; } < pipe > "
                          "/dev/null; wait $run; echo $?; cut -d, -f1 told.csv");
        COMPARE_TEXT(done.out.toStdString(), "130\nevent\nfailure\n");
    }

    void aTestReplacesSourcesAndServersAndShowsTheCells() {
        const FlowFolder folder;
        FlowDocument flow =
            chainOf(R"([{"id": "r", "type": "readSql", "connectionId": "far", "table": "orders"},
            {"id": "l", "type": "lookup", "lookupConnectionId": "far", "table": "t", "keys": [{"expression": "k", "column": "k"}]},
            {"id": "w", "type": "writeSql", "connectionId": "far", "table": "result"}])");
        flow.connections.set(
            "far",
            Json::parse(
                R"({"type": "postgres", "host": "127.0.0.1", "port": 1, "database": "d", "password": "${secret:P}"})"));
        folder.write("f.flow.json", formatFlow(flow));
        folder.write("r.csv", "k\n1\n2\n3\n");
        folder.write("t.csv", "k,v,price\n1,007,1.50\n2,,2\n");
        const auto writeTest = [&](const std::string& given) {
            folder.write(
                "a.test.json",
                R"({"version": 1, "flow": "f.flow.json", "expect": {"w": {"file": "w.csv", "keys": ["k"]}, "l.unmatched": "u.csv"}, "given": )" +
                    given + '}');
        };
        writeTest(R"({"r": "r.csv"})");
        VERIFY_HOLDS(shell(folder, "flowrun test .").out, "a test contacts no server");
        writeTest(R"({"r": "r.csv", "l": "t.csv"})");
        VERIFY_HOLDS(shell(folder, "flowrun test .").out, "--record");
        QCOMPARE(
            shell(folder, "flowrun test . --record && sed -i s/1.50/1.5/ w.csv && flowrun test .").status, 0);

        folder.write("w.csv", "k,v,price\n1,7,1.5\n2,,2\n4,x,\n");
        const Finished failed = shell(folder, "flowrun test a.test.json --junit out.xml");
        QCOMPARE(failed.status, 1);
        VERIFY_HOLDS(
            failed.out.simplified(),
            R"(w: 1 differing cell, 1 missing row, 1 extra row Row Column Expected Actual 1 v "7" "007")");
        VERIFY_HOLDS(QString::fromStdString(folder.read("out.xml")), R"(tests="2" failures="1" errors="0")");
        folder.write("u.csv", "j\n3\n");
        VERIFY_HOLDS(shell(folder, "flowrun test .").out, R"(missing columns: "j"; extra columns: "k")");
    }

    void aTestMindsCurrenciesAndRecordsOverNoInput() {
        const FlowFolder folder;
        writeFlow(folder, "f.json",
                  "{'id': 'r', 'type': 'readCsv', 'path': 'in.csv'}, {'id': 'f', 'type': 'filter', "
                  "'condition': 'k = 1'}");
        folder.write("in.csv", "k,price\n1,$1.00\n2,$2.00\n");
        folder.write("e.csv", "k,price\n1,\u20AC1.00\n");
        folder.write("a.test.json", R"({"version": 1, "flow": "f.json", "expect": {"f": "e.csv"}})");
        VERIFY_HOLDS(shell(folder, "flowrun test .").out, "1 differing cell");
        VERIFY_HOLDS(shell(folder, "sed -i s/e.csv/in.csv/ a.test.json; flowrun test . --record").out,
                     "would be overwritten");
    }

    void filesGoBesideAFlowInTheWorkingFolderAndPastADisabledOne() {
        const FlowFolder folder;
        FlowDocument flow = chainOf(
            R"([{"type": "rows", "columns": ["k"], "rows": [[1]]}, {"type": "flow", "path": "absent.json"}, {"type": "writeCsv", "path": "{{k}}.csv"}])");
        flow.nodes[1].isDisabled = true;
        folder.write("f.json", formatFlow(flow));
        QCOMPARE(shell(folder, "flowrun -q f.json; cat 1.csv").out, "k\n1\n");
    }

    void theExamplesTestPasses() {
        const Finished done = shell(FlowFolder(), "flowrun test $SOURCE/resources/examples");
        QVERIFY2(done.status == 0, qPrintable(done.out + done.err));
    }
};

ROWFLOW_SUITE(UnattendedTest)

}

#include "unattended_test.moc"
