#include "runtime/flow/references.h"
#include "tests/nodes/flowrun_shell.h"
#include "tests/support/suites.h"

#include <QDateTime>

#include <unistd.h>

namespace rowflow::test {
namespace {

const std::string twoRows = "{'id': 'r', 'type': 'rows', 'columns': ['n'], 'rows': [[1], [2]]},";
const std::string copying = "{'id': 'r', 'type': 'readCsv', 'path': '${param:in}'},"
                            "{'id': 'w', 'type': 'writeCsv', 'path': '${param:out}'}";

}

/// What the shell, the file system and other processes can do to a run.
class AccidentsTest : public QObject {
    Q_OBJECT

private slots:
    void anInputThatIsRewrittenFailsTheRun() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        // The run waits on its full pipe while the file changes.
        const auto runDuring = [&](const QString& change) {
            return shell(folder, "(echo n; seq 1000000 2999999) > in.csv; flowrun -q f.flow.json -p out=- "
                                 "--threads 1 | { read -r header; " +
                                     change + "; wc -l; }; exit ${PIPESTATUS[0]}");
        };
        for (const char* change : {"truncate -s 8000002 in.csv", "(echo n; seq 3000000 4999999) > in.csv",
                                   "(echo n; seq 3000000 5999999) > in.csv"}) {
            const Finished run = runDuring(change);
            QCOMPARE(run.status, 1);
            VERIFY_HOLDS(run.err, "in.csv changed while it was read");
        }
        for (const char* harmless : {"echo 7 >> in.csv", "echo n > new; mv new in.csv"}) {
            const Finished run = runDuring(harmless);
            QCOMPARE(run.status, 0);
            QCOMPARE(run.out, "2000000\n");
        }
    }

    void aRunDoesNotReadWhatItAppends() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        QCOMPARE(shell(folder, "(echo n; seq 300000) > in.csv; ulimit -f 20000;"
                               "flowrun -q f.flow.json -p out=- >> in.csv && wc -l < in.csv")
                     .out,
                 "600002\n");
    }

    void aRewriteDoesNotLoseAnotherRunsRows() {
        const FlowFolder folder;
        folder.write("all.csv", "n\n0\n");
        writeFlow(folder, "f.flow.json",
                  "{'id': 'old', 'type': 'readCsv', 'path': 'all.csv'},"
                  "{'id': 'new', 'type': 'readCsv', 'path': '${param:in}'},"
                  "{'id': 'u', 'type': 'union', 'from': {'in': 'old.out'}},"
                  "{'type': 'writeCsv', 'path': 'all.csv'}");
        FlowDocument flow = loadFlow(folder.path("f.flow.json"));
        flow.edges.push_back({{"new", "out"}, {"u", "in"}});
        folder.write("f.flow.json", formatFlow(flow));
        folder.write("in.csv", "n\n1\n");
        // The first run has opened all.csv by the time that it opens the pipe.
        const Finished first = shell(folder, "mkfifo pipe; flowrun -q f.flow.json -p in=pipe & exec 5> pipe;"
                                             "flowrun -q f.flow.json 5>&-; printf 'n\\n2\\n' >&5; exec 5>&-;"
                                             "wait $!");
        QCOMPARE(first.status, 1);
        VERIFY_HOLDS(first.err, "all.csv has changed since this run read it");
        COMPARE_TEXT(folder.read("all.csv"), "n\n0\n1\n");
    }

    void overlappingRunsTakeTurnsWithAllTheirFiles() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  copying + ", {'type': 'writeCsv', 'path': 'second.csv', 'from': {'in': 'r.out'}}");
        const Finished run =
            shell(folder, "for i in $(seq 12); do printf 'n\\n%s\\n' $i | flowrun -q f.flow.json -p in=- & "
                          "done; wait; cmp out.csv second.csv && ls -A -I xdg");
        QCOMPARE(run.err, "");
        QCOMPARE(run.out, "f.flow.json\nout.csv\nsecond.csv\n");
    }

    void whatAKilledCommitLeftIsTakenOver() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", twoRows + "{'type': 'writeCsv', 'path': 'out.csv'}");
        QCOMPARE(shell(folder, "echo half > .rowflow-$(printf out.csv | sha1sum | cut -c-16);"
                               "flowrun -q f.flow.json && ls -A -I xdg")
                     .out,
                 "f.flow.json\nout.csv\n");
    }

    void theReportReplacesNothingThatTheFlowUses() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        writeFlow(folder, "broken.flow.json", "{'type': 'readCsv', 'path': 'in.csv', 'seperator': ';'}");
        folder.write("in.csv", "n\n1\n");
        folder.write("c.json", "{}");
        const std::string flow = folder.read("f.flow.json");
        for (const char* arguments :
             {"f.flow.json --report in.csv", "f.flow.json --report ./out.csv",
              "f.flow.json --report f.flow.json", "f.flow.json --connections c.json --report c.json",
              "f.flow.json -p 'in=i*.csv' --report in.csv", "f.flow.json -p in=- --report in.csv < in.csv",
              "f.flow.json -p out=f.flow.json", "broken.flow.json --report in.csv"})
            QVERIFY2(shell(folder, QString("flowrun ") + arguments).status == 2, arguments);
        COMPARE_TEXT(folder.read("in.csv") + folder.read("c.json") + folder.read("out.csv"), "n\n1\n{}");
        COMPARE_TEXT(folder.read("f.flow.json"), flow);
        QCOMPARE(shell(folder, "echo old > r.json; flowrun f.flow.json --report r.json").status, 0);
    }

    void rowsDoNotReplaceADatabase() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  twoRows +
                      "{'type': 'writeCsv', 'path': 'ref.db'},"
                      "{'type': 'writeSql', 'connectionId': 'ref', 'table': 't', 'from': {'in': 'r.out'}}");
        VERIFY_HOLDS(shell(folder, "flowrun f.flow.json").err, "is the database that Write SQL");
        folder.sql("ref.db", "CREATE TABLE kept (n INT); INSERT INTO kept VALUES (5)");
        writeFlow(folder, "f.flow.json", twoRows + "{'type': 'writeJson', 'path': 'ref.db'}");
        QCOMPARE(shell(folder, "flowrun f.flow.json").status, 2);
        COMPARE_TEXT(folder.sql("ref.db", "SELECT n FROM kept"), "5\n");
    }

    void streamsThatAreClosedOrFullChangeNoOutput() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  twoRows + "{'type': 'writeCsv', 'path': 'a.csv'},"
                            "{'type': 'writeJson', 'path': '${param:out}', 'from': {'in': 'r.out'}}");
        const Finished closed = shell(folder, "flowrun f.flow.json -p out=- >&-");
        QCOMPARE(closed.status, 1);
        VERIFY_HOLDS(closed.err, "standard output: it is not open for writing");
        COMPARE_TEXT(folder.read("a.csv"), "");
        for (const char* log : {"2>&-", "2> /dev/full"}) {
            QCOMPARE(shell(folder, QString("rm -f a.csv; flowrun f.flow.json ") + log).status, 0);
            COMPARE_TEXT(folder.read("a.csv"), "n\n1\n2\n");
        }
        QCOMPARE(shell(folder, "flowrun --version > /dev/full").status, 1);
    }

    void aDescriptorIsWrittenAsTheShellOpenedIt() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        folder.write("in.csv", "n\n1\n");
        QCOMPARE(shell(folder,
                       "echo old > log; ln -s /dev/fd/3 link; for out in /dev/fd/3 /proc/self/fd/3 link;"
                       "do flowrun -q f.flow.json -p out=$out 3>> log; done; cat log")
                     .out,
                 "old\nn\n1\nn\n1\nn\n1\n");
        // Here that number is the run's own, for its input.
        QCOMPARE(shell(folder, "flowrun -q f.flow.json -p out=/dev/fd/3 3>&-").status, 1);
        COMPARE_TEXT(folder.read("in.csv"), "n\n1\n");
    }

    void aPipeThatDoesNotBlockIsWaitedFor() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        QCOMPARE(shell(folder, "(echo n; seq 100000) > in.csv; python3 -c 'import os, sys;"
                               "os.set_blocking(1, False); os.execvp(sys.argv[1], sys.argv[1:])' "
                               "flowrun -q f.flow.json -p out=- | { sleep 0.3; wc -l; }")
                     .out,
                 "100001\n");
    }

    void aReplacedFileKeepsItsNameLinkAndAccess() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        folder.write("in.csv", "n\n1\n");
        const QString owner = ::geteuid() == 0 ? "1234:4321" : "$(id -u):$(id -g)";
        const Finished run =
            shell(folder,
                  "long=$(printf 'x%.0s' $(seq 255)); echo old > $long; ln -s $long out.csv; chown " + owner +
                      " $long; chmod 640 $long; before=$(stat -c '%u %g %a' $long);"
                      "flowrun -q f.flow.json && [ \"$before\" = \"$(stat -c '%u %g %a' $long)\" ] && "
                      "cat $long; flowrun -q f.flow.json -p out=x$long");
        QCOMPARE(run.out, "n\n1\n");
        QCOMPARE(run.status, 1);
        VERIFY_HOLDS(run.err, "File name too long");
    }

    void aFailedWriteSaysWhy() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", copying);
        VERIFY_HOLDS(shell(folder, "(echo n; seq 100000) > in.csv; ulimit -f 100; flowrun f.flow.json").err,
                     "File too large");
        VERIFY_HOLDS(shell(folder, "cat in.csv | TMPDIR=absent flowrun f.flow.json -p in=-").err,
                     "temporary file in absent: No such file");
    }

    void aMistypedConnectionIdIsNoTrial() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  twoRows + "{'type': 'writeSql', 'connectionId': 'ref', 'table': 't'}");
        const auto runWith = [&](const std::vector<std::string>& ids) {
            Json connections = Json::object();
            for (const std::string& id : ids)
                connections.set(id, Json::object({{"type", "sqlite"}, {"path", "trial.db"}}));
            folder.write("c.json", connections.compact());
            return shell(folder, "flowrun f.flow.json --connections c.json");
        };
        for (const char* id : {"REF", "rfe", "warehouse"}) {
            const Finished run = runWith({id});
            QCOMPARE(run.status, 2);
            VERIFY_HOLDS(run.err, id);
        }
        QCOMPARE(runWith({"ref", "refs", "of another flow"}).status, 0);
        QCOMPARE(folder.names(), (std::vector<std::string>{"c.json", "f.flow.json", "trial.db"}));
    }

    void aWarningReachesTheLogTheReportAndNotify() {
        const FlowFolder folder;
        folder.sql("ref.db", "CREATE TABLE t (k INT, n INT); INSERT INTO t VALUES (1, 7), (2, 8)");
        const auto runWith = [&](const std::string& settings) {
            writeFlow(folder, "f.flow.json",
                      "{'id': 'r', 'type': 'rows', 'columns': ['k', 'n'], 'rows': [[1, 0]],"
                      " 'notify': {'on': ['warning']}},"
                      "{'id': 'find', 'type': 'lookup', 'lookupConnectionId': 'ref', 'table': 't'," +
                          settings +
                          " 'keys': [{'expression': 'k', 'column': 'k'}]},"
                          "{'type': 'writeCsv', 'path': 'events.csv', 'from': {'in': 'r.notify'}}");
            return shell(folder, "flowrun --quiet f.flow.json --report r.json").err;
        };
        const char* words = "overwrites the row's own \"n\". ";
        VERIFY_HOLDS(runWith(""), words);
        const Json report = Json::parse(folder.read("r.json"));
        VERIFY_HOLDS(QString(report["warnings"].items().at(0).text().c_str()), words);
        QCOMPARE(report["nodes"]["find"]["warnings"].items().size(), 1);
        VERIFY_HOLDS(QString(folder.read("events.csv").c_str()),
                     "warning,r,\"Lookup node \"\"find\"\": a match");
        for (const char* asked : {"'fields': ['n'],", "'mergePolicy': 'spread',"}) {
            QCOMPARE(runWith(asked), "");
            QCOMPARE(std::ranges::count(folder.read("events.csv"), '\n'), 1);
        }
    }

    void aStreamWarnsWhileItRuns() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  "{'type': 'readJson', 'path': '-', 'stream': true},"
                  "{'type': 'writeSql', 'connectionId': 'ref', 'table': 't', 'keys': ['n']}");
        QProcess process;
        start(process, folder, "exec flowrun -q f.flow.json");
        process.write("{\"n\": 1}\n");
        QString said;
        QTRY_VERIFY_WITH_TIMEOUT((said += process.readAllStandardError()).contains("\"keys\" has no effect"),
                                 20'000);
        process.closeWriteChannel();
        const Finished run = finish(process);
        QCOMPARE(run.err, "");
        QCOMPARE(run.status, 0);
    }

    void aStreamsClockMoves() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  "{'type': 'readJson', 'path': '-', 'stream': true},"
                  "{'type': 'compute', 'fields': [{'name': 'n', 'expression': 'NOW()'}]},"
                  "{'type': 'writeCsv', 'path': '-', 'header': false}");
        QProcess process;
        start(process, folder, "exec flowrun -q f.flow.json");
        for (int row = 0; row < 2; ++row) {
            const QDateTime before = QDateTime::currentDateTimeUtc().addMSecs(-1);
            process.write("{\"n\": 1}\n");
            QVERIFY(process.waitForReadyRead());
            QVERIFY(QDateTime::fromString(process.readAll().trimmed(), Qt::ISODateWithMs) >= before);
            QTest::qSleep(20);
        }
        process.closeWriteChannel();
        QCOMPARE(finish(process).status, 0);
    }

    void aSecretIsBlottedOutInEveryForm() {
        References references(Json::object(), {});
        references.markSecret("p@ss\\wö'rd \"1\"");
        references.markSecret("ss\\w");
        for (const char* form :
             {R"(p@ss\wö'rd "1")", R"(p@ss\\wö\'rd "1")", R"(p@ss\\w\u00f6'rd \"1\")",
              R"(p@ss\\w\xc3\xb6\'rd "1")", "p%40ss%5Cw%C3%B6%27rd%20%221%22", "cEBzc1x3w7YncmQgIjEi"})
            COMPARE_TEXT(references.redact(fmt::format("<{}>", form)), "<***>");
    }

    void aBadRowsFileNameHasNoSecret() {
        const FlowFolder folder;
        folder.write("hunter2.csv", "a,b\n1,2\n1,2\n1,2,3\n");
        QVERIFY(folder
                    .run(chainOf(R"([{"id": "r", "type": "readCsv", "path": "${secret:X}.csv"},
                        {"type": "writeCsv", "path": "out.csv", "from": {"in": "r.error"}}])"))
                    .succeeded());
        const QString rows = folder.read("out.csv").c_str();
        QVERIFY2(rows.contains("***.csv,4,\"1,2,3\"") && !rows.contains("hunter2"), qPrintable(rows));
    }
};

ROWFLOW_SUITE(AccidentsTest)

}

#include "accidents_test.moc"
