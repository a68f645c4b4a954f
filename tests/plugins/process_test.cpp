#include "tests/nodes/case_file.h"
#include "tests/plugins/sample_plugins.h"
#include "tests/support/suites.h"

#include <QDir>

#include <algorithm>
#include <csignal>
#include <random>

namespace rowflow::test {

class ProcessTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase();
    void cases_data();
    void cases();
    void randomTextComesBackFromSeveralPrograms();
    void printsAreMessagesWithoutSecrets();
    void aFailureEndsWithTheLastMessages_data();
    void aFailureEndsWithTheLastMessages();
    void aHangIsStoppedAndSlowWorkIsNot();
    void nothingOutlivesTheRun_data();
    void nothingOutlivesTheRun();
    void aPreviewSaysSoAndBindingStartsNothing();
    void theHelperSaysWhatDoesNotFitTheManifest();
    void anyLanguageWillDoAndIsSentOnlyItsColumns();
    void aWrongAnswerFailsTheRun_data();
    void aWrongAnswerFailsTheRun();
};

namespace {

/// The node "obey" gets the lines of `orders`, and its rows go to out.csv.
FlowDocument obeying(const FlowFolder& folder, const std::string& orders, const std::string& settings = "") {
    folder.write("in.csv", "t\n" + orders + '\n');
    return chainOf(R"([{"type": "readCsv", "path": "in.csv"}, {"id": "o", "type": "obey", "path": "pids")" +
                   settings + R"(}, {"type": "writeCsv", "path": "out.csv"}])");
}

/// How many of the processes that "start" has listed still run.
qsizetype survivorsIn(const FlowFolder& folder) {
    return std::ranges::count_if(
        QString::fromStdString(folder.read("pids")).trimmed().split(' '), [](const QString& number) {
            QFile state("/proc/" + number + "/stat");
            return state.open(QIODevice::ReadOnly) && !state.readAll().contains(") Z ");
        });
}

/// Runs a plugin in shell, of which `script` is all, on two rows. Its first two lines of input go to a file.
std::string outcomeOfScript(const FlowFolder& folder, const std::string& script) {
    QDir(folder.path("").c_str()).mkdir("plugin");
    folder.write("plugin/plugin.json", R"({"protocol": 1, "command": ["sh", "run"], "nodes": [{"type": "own",
        "settings": [{"key": "n", "kind": "integer", "default": 3}], "input": {"columns": [{"name": "b", "type": "int"}]},
        "outputs": [{"name": "out", "columns": [{"name": "c", "type": "decimal"}]}]}]})");
    folder.write("plugin/run", "read -r a; read -r b; printf '%s\\n' \"$a\" \"$b\" >../sent\n"
                               "say() { printf '\\036%s\\n' \"$1\"; }\n" +
                                   script);
    folder.write("in.csv", "a,b\nprivate,1\nprivate,\n");
    folder.write("f.flow.json", formatFlow(chainOf(R"([{"type": "readCsv", "path": "in.csv"}, {"type": "own"},
                                                      {"type": "writeCsv", "path": "out.csv"}])")));
    return Flowrun(folder, {"f.flow.json", "-q", "--plugin-path", "plugin"}).outcome();
}

}

void ProcessTest::initTestCase() {
    useSamplePlugins();
}

void ProcessTest::cases_data() {
    QTest::addColumn<QString>("text");
    for (const auto& entry : loadCases("plugins"))
        QTest::newRow(qPrintable(entry.first)) << entry.second;
}

void ProcessTest::cases() {
    QFETCH(const QString, text);
    checkCase(text);
}

void ProcessTest::randomTextComesBackFromSeveralPrograms() {
    const std::vector<std::string> pieces{"a",    "\"", "\\", "\n", "\r", "\x1e",
                                          "\x01", "é",  "😀",  "0",  " ",  "]"};
    std::mt19937 random(5);
    std::string rows;
    for (int row = 0; row < 3000; ++row) {
        // One cell is larger than a pipe.
        std::string text(row == 1234 ? 3'000'000 : 0, 'x');
        for (auto count = random() % 8; count > 0; --count)
            text += pieces[random() % pieces.size()];
        rows +=
            Json::object({{"t", random() % 10 == 0 && row != 1234 ? Json() : Json(text)}}).compact() + '\n';
    }
    const FlowFolder folder;
    folder.write("in.jsonl", rows);
    const FlowFolder::Outcome outcome = folder.run(
        chainOf(
            R"([{"type": "readJson", "path": "in.jsonl"}, {"type": "echo"}, {"type": "select", "columns": ["t"]},
                        {"type": "writeJson", "path": "out.jsonl", "lines": true}])"),
        {{3, 100}});
    COMPARE_TEXT(outcome.message, "");
    QVERIFY(folder.read("out.jsonl") == rows);
}

void ProcessTest::printsAreMessagesWithoutSecrets() {
    const FlowFolder folder;
    folder.write("f.flow.json", formatFlow(obeying(folder, "print\nsecrets", R"(, "token": "${secret:A}")")));
    COMPARE_TEXT(Flowrun(folder, {"f.flow.json", "-q", "--plugin-path", pythonPluginFolder},
                         {"SAMPLE_BANNER=1", "ROWFLOW_SECRET_A=hunter2"})
                     .outcome(),
                 "0\nWarning: obey node \"o\": its program printed:\n"
                 "a banner{\"outputs\": {}} the token is ***\nbelow Python\n");
    COMPARE_TEXT(folder.read("out.csv"), "t,n\nprint,1\nsecrets,0\n");
    // A message cuts this cell short in the middle of the secret.
    VERIFY_HAS(folder.run(obeying(folder, "echo", R"(, "token": "${secret:A}")")).message,
               "xxx***\" in column");
}

void ProcessTest::aFailureEndsWithTheLastMessages_data() {
    QTest::addColumn<QString>("orders");
    QTest::addColumn<QString>("words");
    QTest::newRow("exit") << "exit"
                          << "exited with status 1 before it answered. Its last messages:\ngiving up on ***";
    QTest::newRow("crash") << "crash"
                           << "signal 9 (Killed) before it answered. Its last messages:\nabout to crash";
    QTest::newRow("flood") << "flood\ncrash"
                           << "chatter\nthe last word\nabout to crash";
}

void ProcessTest::aFailureEndsWithTheLastMessages() {
    QFETCH(const QString, orders);
    QFETCH(const QString, words);
    const FlowFolder folder;
    const FlowFolder::Outcome outcome =
        folder.run(obeying(folder, "start\n" + orders.toStdString(), R"(, "token": "${secret:A}")"));
    VERIFY_HAS(outcome.message, words.toStdString());
    QVERIFY(outcome.message.size() < 1000);
    COMPARE_TEXT(folder.read("out.csv"), "");
    QTRY_COMPARE(survivorsIn(folder), 0);
}

void ProcessTest::aHangIsStoppedAndSlowWorkIsNot() {
    const FlowFolder folder;
    const std::string slowRows = QString("slow\n").repeated(60).toStdString();
    const FlowFolder::Outcome outcome =
        folder.run(obeying(folder, slowRows + "start\nhang", R"(, "timeoutMs": 2000)"));
    VERIFY_HAS(outcome.message, "made no progress for 2000 ms");
    VERIFY_HAS(outcome.message, "still here");
    VERIFY_HAS(outcome.message, " in obey\n");
    QTRY_COMPARE(survivorsIn(folder), 0);
}

void ProcessTest::nothingOutlivesTheRun_data() {
    QTest::addColumn<int>("signal");
    QTest::newRow("success") << 0;
    QTest::newRow("interrupted") << SIGINT;
    QTest::newRow("killed") << SIGKILL;
}

void ProcessTest::nothingOutlivesTheRun() {
    QFETCH(const int, signal);
    const FlowFolder folder;
    folder.write("f.flow.json", formatFlow(obeying(folder, signal == 0 ? "start" : "start\nhang")));
    Flowrun run(folder, {"f.flow.json", "-q", "--plugin-path", pythonPluginFolder});
    QTRY_VERIFY_WITH_TIMEOUT(folder.read("pids").ends_with('\n'), 20'000);
    if (signal != 0) {
        QCOMPARE(survivorsIn(folder), 2);
        ::kill(static_cast<pid_t>(run.processId()), signal);
    }
    const std::string outcome = run.outcome();
    if (signal != SIGKILL)
        COMPARE_TEXT(outcome, signal == 0 ? "0\n" : "130\nThe run was interrupted.\n");
    QTRY_COMPARE(survivorsIn(folder), 0);
}

void ProcessTest::aPreviewSaysSoAndBindingStartsNothing() {
    const FlowFolder folder;
    folder.write("f.flow.json", formatFlow(obeying(folder, "preview\nstart")));
    const std::string checked =
        Flowrun(folder, {"check", "f.flow.json", "--plugin-path", pythonPluginFolder}).outcome();
    QVERIFY2(checked.starts_with("0\n") && folder.read("pids").empty(), checked.c_str());
    const FlowFolder::Outcome preview =
        folder.run(obeying(folder, "preview"), {.taps = {{"o", "out"}}, .dryRun = true});
    QCOMPARE(preview.report.tapped.at({"o", "out"}).front().columns.back()->values<int64_t>()[0], 1);
    QVERIFY(folder.run(obeying(folder, "preview")).succeeded());
    COMPARE_TEXT(folder.read("out.csv"), "t,n\npreview,0\n");
}

void ProcessTest::theHelperSaysWhatDoesNotFitTheManifest() {
    const FlowFolder folder;
    const auto messageOf = [&](const std::string& type) {
        return folder
            .run(chainOf(R"([{"type": "rows", "columns": ["a"], "rows": [["1"]]}, {"type": ")" + type +
                         "\"}]"))
            .message;
    };
    VERIFY_HAS(messageOf("unwritten"), "No function is marked with @rowflow.node(\"unwritten\").");
    VERIFY_HAS(messageOf("misfit"), "does not fit the manifest: missing a required argument: 'one'");
}

void ProcessTest::anyLanguageWillDoAndIsSentOnlyItsColumns() {
    const FlowFolder folder;
    COMPARE_TEXT(
        outcomeOfScript(folder,
                        R"(say ''; say '{"outputs": {"out": {"columns": [[1.50, null]]}}}'; cat >>../sent)"),
        "0\n");
    COMPARE_TEXT(folder.read("out.csv"), "a,b,c\nprivate,1,1.50\nprivate,,\n");
    COMPARE_TEXT(
        folder.read("sent"),
        R"({"protocol":1,"node":"own","settings":{"n":3,"timeoutMs":60000},"input":[{"name":"b","type":"int"}],)"
        R"("outputs":[{"name":"out","columns":[{"name":"c","type":"decimal"}]}],"preview":false})"
        "\n{\"rows\":2,\"columns\":[[\"1\",null]]}\n{\"end\":true}\n");
}

void ProcessTest::aWrongAnswerFailsTheRun_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("words");
    const auto output = [](const char* name, const QString& members, const char* words) {
        QTest::newRow(name) << "say '{\"outputs\": {\"out\": {" + members + "}}}'" << words;
    };
    output("short", "\"columns\": [[1]]", "has 1 cells for 2 rows");
    output("narrow", "\"columns\": []", "has 0 columns, and the manifest declares 1");
    output("beyond", "\"rows\": [2], \"columns\": [[1]]", "names row 2 of 2");
    output("backwards", "\"rows\": [1, 0], \"columns\": [[1, 2]]", "out of order");
    output("nested", "\"columns\": [[[1], 2]]", "a cell must be");
    QTest::newRow("port") << "say '{\"outputs\": {\"other\": {}}}'"
                          << "declares no output \"other\"";
    QTest::newRow("key") << "say '{\"output\": {}}'"
                         << "\"output\" has no place";
    QTest::newRow("syntax") << "say '{\"outputs\": '"
                            << "not JSON of the right shape";
    QTest::newRow("trailing") << "say '{} {}'"
                              << "more on its line";
    QTest::newRow("twice") << "say '{}'; say '{}'"
                           << "more answers than it was asked for";
    QTest::newRow("unmarked") << "echo '{}'"
                              << "end it with rowflow.serve(). Its last messages:\n{}";
    QTest::newRow("late") << "say '{}'; read -r end; exit 3"
                          << "exited with status 3 after its last row";
}

void ProcessTest::aWrongAnswerFailsTheRun() {
    QFETCH(const QString, script);
    QFETCH(const QString, words);
    const FlowFolder folder;
    const std::string outcome = outcomeOfScript(folder, script.toStdString());
    QVERIFY2(outcome.starts_with("1\nown node"), outcome.c_str());
    VERIFY_HAS(outcome, words.toStdString());
    COMPARE_TEXT(folder.read("out.csv"), "");
}

ROWFLOW_SUITE(ProcessTest)

}

#include "process_test.moc"
