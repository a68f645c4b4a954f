#include "tests/nodes/flowrun_shell.h"
#include "tests/support/suites.h"

#include <QDir>

#include <csignal>

namespace rowflow::test {
class FlowrunTest : public QObject {
    Q_OBJECT

private slots:
    void itWorksInAPipe() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", doubling);
        const Finished run =
            shell(folder, "(echo n; seq 100000) | flowrun f.flow.json -p in=- -p out=- | tail -n 1");
        QCOMPARE(run.out, "100000,200000\n");
        VERIFY_HOLDS(run.err, "100,000");
        QCOMPARE(shell(folder, "printf 'n\\n1\\n' | flowrun -q f.flow.json -p in=- -p out=-").err, "");
    }

    void pathsStartFromTheFlowUnlessGiven() {
        const FlowFolder folder;
        QDir().mkpath(folder.path("flows").c_str());
        writeFlow(folder, "flows/f.flow.json", doubling);
        folder.write("flows/in.csv", "n\n1\n");
        QCOMPARE(shell(folder, "flowrun flows/f.flow.json -p out=here.csv").status, 0);
        COMPARE_TEXT(folder.read("here.csv"), "n,m\n1,2\n");
    }

    void aPatternLeavesOutTheReport() {
        const FlowFolder folder;
        folder.write("a.json", "[{\"a\": 1}]");
        writeFlow(folder, "f.flow.json",
                  "{'type': 'readJson', 'path': '*.json'}, {'type': 'writeCsv', 'path': '-'}");
        QCOMPARE(shell(folder, "for run in 1 2; do flowrun f.flow.json --report report.json; done").out,
                 "a\n1\na\n1\n");
    }

    void connectionsCanBeReplaced() {
        const FlowFolder folder;
        writeFlow(
            folder, "f.flow.json",
            "{'type': 'readSql', 'connectionId': 'ref', 'table': 't'}, {'type': 'writeCsv', 'path': '-'}");
        folder.sql("live.db", "CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('live')");
        folder.write(
            "live.json",
            Json::object({{"ref", Json::object({{"type", "sqlite"}, {"path", "${secret:DB}"}})}}).compact());
        QCOMPARE(shell(folder, "ROWFLOW_SECRET_DB=live.db flowrun f.flow.json --connections live.json").out,
                 "v\nlive\n");
    }

    void exitStatusAndReport() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", doubling);
        folder.write("in.csv", "n\n1\n2\nx\n");
        QCOMPARE(shell(folder, "flowrun f.flow.json --report r.json").status, 1);
        const Json report = Json::parse(folder.read("r.json"));
        COMPARE_TEXT(report["status"].text(), "failed");
        COMPARE_TEXT(report["error"]["node"].text(), "c");

        folder.write("bad.flow.json", "{\n  \"version\": 1,\n  \"nodes\": [}\n");
        folder.write("new.flow.json", "{\"version\": 2, \"later\": true}");
        const std::pair<const char*, const char*> refused[] = {
            {"bad.flow.json --report r.json", "line 3"},
            {"new.flow.json", "Upgrade Rowflow"},
            {"none.flow.json", "none.flow.json"},
            {"f.flow.json -p ot=x", "Did you mean \"out\"?"},
            {"f.flow.json --treads 2", "--threads"},
            {"f.flow.json --threads 0", "from 1"},
            {"chek f.flow.json", "Did you mean \"check\"?"},
            {"preview f.flow.json c.rest", "has no port"},
            {"", "--help"}};
        for (const auto& [arguments, words] : refused) {
            const Finished run = shell(folder, QString("flowrun ") + arguments);
            QCOMPARE(run.status, 2);
            VERIFY_HOLDS(run.err, words);
        }
        QVERIFY(Json::parse(folder.read("r.json"))["error"]["message"].text().find("line 3") !=
                std::string::npos);
    }

    void aLookupThatMatchedNothingSaysSoEvenWhenQuiet() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  "{'type': 'rows', 'columns': ['k', 'v'], 'rows': [['a', 'b']]},"
                  "{'type': 'lookup', 'lookupConnectionId': 'ref', 'table': 't', 'fields': ['v'],"
                  " 'keys': [{'expression': 'k', 'column': 'LOWER(k)'}]}");
        folder.sql("ref.db", "CREATE TABLE t (k TEXT, v TEXT)");
        VERIFY_HOLDS(shell(folder, "flowrun --quiet f.flow.json").err, "no row matched");
        VERIFY_HOLDS(shell(folder, "flowrun f.flow.json").err, "overwrites \"v\"");
        VERIFY_HOLDS(shell(folder, "flowrun check f.flow.json").err, "overwrites \"v\"");
        VERIFY_HOLDS(shell(folder, "flowrun explain f.flow.json").out, "scans table \"t\"");
    }

    void previewShowsRowsAndWritesNothing() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", doubling);
        folder.write("in.csv", "n,t\n1,\nx,a\n3,\x1b[2J\n");
        const Finished run = shell(folder, "flowrun preview f.flow.json w");
        QCOMPARE(run.out, "       n  t              m\ndecimal?  text     decimal\n       1  NULL           "
                          "2\n       3  \\x1b[2J        6\n");
        VERIFY_HOLDS(run.err, "A run would fail");
        VERIFY_HOLDS(shell(folder, "flowrun preview f.flow.json c.error").out, "bad_value");
        QCOMPARE(folder.names(), (std::vector<std::string>{"f.flow.json", "in.csv"}));
    }

    void cacheCommands() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json",
                  "{'type': 'rows', 'columns': ['k', 'v'], 'rows': [['a', '1.50']]},"
                  "{'type': 'cache', 'mode': 'put', 'store': 'prices', 'key': 'k', 'fields': ['v']}");
        QCOMPARE(shell(folder, "for i in 1 2 3 4; do flowrun -q f.flow.json & done; wait").err, "");
        VERIFY_HOLDS(shell(folder, "flowrun cache list").out, "prices");
        VERIFY_HOLDS(shell(folder, "flowrun cache show prices").out, "v=\"1.50\"");
        QCOMPARE(shell(folder, "flowrun cache list --state-dir elsewhere").out, "");
        VERIFY_HOLDS(shell(folder, "flowrun cache clear prices").err, "Removed 1 entry");
        QCOMPARE(shell(folder, "flowrun cache show prices").status, 1);
    }

    void aFullDiskLeavesTheOldOutput() {
        const FlowFolder folder;
        writeFlow(folder, "f.flow.json", doubling);
        folder.write("out.csv", "old");
        const Finished run =
            shell(folder, "(echo n; seq 100000) > in.csv; ulimit -f 100; flowrun f.flow.json");
        QCOMPARE(run.status, 1);
        VERIFY_HOLDS(run.err, "Write CSV node \"w\": cannot write out.csv");
        COMPARE_TEXT(folder.read("out.csv"), "old");
        VERIFY_HOLDS(shell(folder, "flowrun f.flow.json -p out=/dev/full").err, "No space left");
    }

    void aSignalLeavesFilesAndTablesAsTheyWere() {
        for (const int signal : {SIGINT, SIGKILL}) {
            const FlowFolder folder;
            writeFlow(folder, "f.flow.json",
                      doubling + ", {'type': 'writeSql', 'connectionId': 'ref', 'table': 't', 'mode': "
                                 "'replace', 'from': {'in': 'r.out'}}");
            folder.write("out.csv", "old");
            folder.sql("ref.db", "CREATE TABLE t (n INT); INSERT INTO t VALUES (42)");
            QProcess process;
            start(process, folder, "exec flowrun f.flow.json -p in=-");
            process.write("n\n" + QByteArray("1\n").repeated(600'000));
            QTRY_VERIFY_WITH_TIMEOUT(
                process.bytesToWrite() == 0 && QFile::exists(folder.path("ref.db-journal").c_str()), 30'000);
            ::kill(static_cast<pid_t>(process.processId()), signal);
            const Finished run = finish(process);
            QCOMPARE(run.status, signal == SIGINT ? 130 : SIGKILL);
            COMPARE_TEXT(folder.read("out.csv"), "old");

            writeFlow(folder, "f.flow.json",
                      "{'type': 'readSql', 'connectionId': 'ref', 'table': 't'}, {'type': 'writeCsv', "
                      "'path': '-'}");
            QCOMPARE(shell(folder, "flowrun f.flow.json").out, "n\n42\n");
            QCOMPARE(shell(folder, "ls -A -I xdg | grep -v journal").out, "f.flow.json\nout.csv\nref.db\n");
        }
    }

    void theExamplesRun() {
        const FlowFolder folder;
        const Finished run = shell(
            folder,
            "cp -r $SOURCE/resources/examples/* . && for f in *.flow.json; do flowrun -q $f || exit; done");
        QCOMPARE(run.err, "");
        QCOMPARE(run.status, 0);
        QVERIFY(folder.read("enriched-orders.csv").find(",01067,,Alder Workshop,trade,DE,24.00\n") !=
                std::string::npos);
        QVERIFY(folder.read("events.csv").find("lowMatchRate") != std::string::npos);
        COMPARE_TEXT(folder.read("revenue-by-month.csv"), "month,revenue,percent,so_far\n"
                                                          "2026-01,2201.81,42.8,2201.81\n"
                                                          "2026-02,1111.47,21.6,3313.28\n"
                                                          "2026-03,1827.56,35.5,5140.84\n");
        COMPARE_TEXT(folder.read("to-clarify.csv"), "order_id,name,booked,finding,paid,open\n"
                                                    "1004,DUNMORE ROOFING,432.10,amounts differ,423.10,9.00\n"
                                                    "1006,FENWICK FARMS,718.25,amounts differ,703.89,14.36\n"
                                                    "1011,IVY CATERING,0.00,not booked,95.00,-95.00\n"
                                                    "1008,Hazel Print,1075.40,not paid,0.00,1075.40\n");
    }

    void theReferencePagesAreCurrent() {
        const FlowFolder folder;
        for (const QString page : {"nodes", "functions"}) {
            const Finished run =
                shell(folder, QString("flowrun %1 --markdown | diff $SOURCE/docs/%1.md -").arg(page));
            QCOMPARE(run.out + run.err, "");
        }
    }
};

ROWFLOW_SUITE(FlowrunTest)

}

#include "flowrun_test.moc"
