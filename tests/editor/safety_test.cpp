#include "app/editor/model/flow_files.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QClipboard>

namespace rowflow::test {

class SafetyTest : public QObject {
    Q_OBJECT
private slots:
    void aFlowFromElsewhereWaitsForTrust();
    void variablesAndFilesWaitForTrust();
    void previewsDoNotRepeatARequest();
    void aPreviewHasTheServerFilter();
    void aTypedPasswordGoesToTheKeychain();
    void withoutAKeychainItAsksOnEachStart();
    void theClipboardHoldsNoCredential();
    void undeclaredSettingsStayOutOfTheClipboard();
    void aWarningIsAProblemBeforeAnyRun();
    void keepsANodeOfUnknownType();
    void opensAFlowThatIsWrongInEveryWay();
    void aDamagedFileLeavesTheOpenFlowAlone();
    void asksBeforeOverwritingAnotherProgramsChange();
    void recoversWorkAfterACrash();
};

namespace {

std::string serverFlow(const std::string& password) {
    FlowDocument flow = chainOf(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "customers",
         "keys": [{"expression": "email", "column": "email"}], "fields": ["name"]}])");
    flow.connections = Json::object(
        {{"crm", Json::object({{"type", "server"}, {"host", "crm.db"}, {"password", password}})}});
    return formatFlow(flow);
}

void trust(const EditorDriver& editor) {
    editor.clickButton("Review…");
    editor.picture("trust-dialog");
    editor.clickButton("Trust this flow");
    editor.waitUntilIdle();
}

}

void SafetyTest::aFlowFromElsewhereWaitsForTrust() {
    EditorDriver editor;
    editor.keychain->entries["CRM"] = "hunter2";
    editor.openText(serverFlow("${secret:CRM}"));
    editor.doubleClickAt(editor.header("b"));
    editor.waitForWords("until you trust this flow");
    editor.press(Qt::Key_Escape);
    editor.picture("trust");
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForWords("Trust test.flow.json?");
    editor.press(Qt::Key_Return);
    QVERIFY(!editor.flow().isTrusted());
    QCOMPARE(serverLog().contacts + editor.keychain->reads, 0);

    trust(editor);
    editor.waitForRows("country|name");
    editor.restart();
    editor.openText(serverFlow("${secret:CRM}"));
    QVERIFY(editor.flow().isTrusted());
    editor.openText(serverFlow("${secret:OTHER}"));
    QVERIFY(!editor.flow().isTrusted());
}

void SafetyTest::variablesAndFilesWaitForTrust() {
    EditorDriver editor;
    editor.folder.write("note.txt", "private");
    for (const std::string reference : {"${env:ROWFLOW_UNSET:-private}", "${file:note.txt}"}) {
        editor.openChain(R"([{"type": "rows", "columns": ["c"], "rows": [[")" + reference + R"("]]}])");
        editor.waitForRows("is not read until you trust this flow");
        trust(editor);
        editor.waitForRows("c\nprivate");
    }
    QApplication::clipboard()->setText(toQt(serverFlow("hunter2")));
    editor.canvas().setFocus();
    editor.press(Qt::CTRL | Qt::Key_V);
    editor.waitForWords("until you trust it");
    QCOMPARE(serverLog().contacts, 0);
}

void SafetyTest::previewsDoNotRepeatARequest() {
    EditorDriver editor;
    editor.openText(serverFlow("hunter2"));
    trust(editor);
    editor.doubleClickAt(editor.header("b"));
    editor.waitForRows("country|name");
    const int asked = serverLog().contacts + serverLog().requests;
    editor.fill("fields[0].as", "customer");
    editor.waitForRows("country|customer");
    editor.clickButton("Apply");
    editor.waitForRows("country|customer");
    QCOMPARE(serverLog().contacts + serverLog().requests, asked);

    editor.press(Qt::Key_F5);
    QTRY_VERIFY(serverLog().contacts + serverLog().requests > asked);
}

void SafetyTest::aPreviewHasTheServerFilter() {
    EditorDriver editor;
    editor.folder.sql("crm.db",
                      "CREATE TABLE many (n INTEGER PRIMARY KEY); WITH RECURSIVE s(n) AS (SELECT 1 UNION "
                      "ALL SELECT n + 1 FROM s WHERE n < 60000) INSERT INTO many SELECT n FROM s");
    FlowDocument flow = chainOf(R"([{"id": "a", "type": "readSql", "connectionId": "crm", "table": "many"},
        {"id": "b", "type": "filter", "condition": "n = 59999"}])");
    flow.connections = parseFlow(Json::parse(serverFlow("hunter2"))).connections;
    editor.openText(formatFlow(flow));
    trust(editor);
    // The row lies past the sample that a preview takes of the whole table.
    editor.doubleClickAt(editor.header("b"));
    editor.waitForRows("n\n59999");
    const int asked = serverLog().requests;
    editor.clickButton("Apply");
    editor.waitForRows("n\n59999");
    QCOMPARE(serverLog().requests, asked);
}

void SafetyTest::aTypedPasswordGoesToTheKeychain() {
    EditorDriver editor;
    editor.openChain(R"([{"type": "readSql", "connectionId": "server", "table": "customers"}])");
    editor.clickButton("Connections");
    editor.clickButton("New");
    editor.press(Qt::Key_End);
    editor.press(Qt::Key_Return);
    editor.fill("host", "crm.db");
    editor.fill("password", "wrong");
    editor.clickButton("Test");
    editor.waitForWords("refused the password ***");
    editor.picture("password");
    editor.fill("password", "hunter2");
    editor.clickButton("Apply");
    editor.waitForRows("Ada");
    editor.press(Qt::CTRL | Qt::Key_S);

    const std::string saved = editor.folder.read("test.flow.json");
    QVERIFY(saved.find("${secret:SERVER_PASSWORD_") != std::string::npos);
    QVERIFY(saved.find("hunter2") == std::string::npos);
    editor.restart();
    QCOMPARE(editor.keychain->entries.size(), 1);
    editor.openText(saved);
    editor.waitForRows("Ada");
}

void SafetyTest::withoutAKeychainItAsksOnEachStart() {
    EditorDriver editor;
    editor.keychain->present = false;
    editor.openText(serverFlow("${secret:CRM}"));
    trust(editor);
    for (int start = 0; start < 2; ++start) {
        editor.waitForWords("needs a password");
        editor.press(Qt::CTRL | Qt::Key_Return);
        editor.type("hunter2");
        editor.picture("ask-password");
        editor.press(Qt::Key_Return);
        editor.waitForRun();
        QVERIFY(editor.page().runner.outcome() == RunStatus::Succeeded);
        editor.waitForWords("There is no keychain");
        editor.restart();
        editor.openText(serverFlow("${secret:CRM}"));
    }
}

void SafetyTest::theClipboardHoldsNoCredential() {
    EditorDriver editor;
    editor.openText(serverFlow("hunter2"));
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::CTRL | Qt::Key_C);
    QCOMPARE(parseFlow(Json::parse(QApplication::clipboard()->text().toStdString())).nodes.size(), 2);
    QVERIFY(!QApplication::clipboard()->text().contains("hunter2"));
}

void SafetyTest::undeclaredSettingsStayOutOfTheClipboard() {
    EditorDriver editor;
    editor.openText(R"({"version": 1, "edges": [], "nodes": [
        {"id": "a", "type": "readCsv", "config": {"path": "orders.csv", "pasword": "hunter2"}},
        {"id": "b", "type": "geocode", "config": {"auth": {"key": "hunter2"}}}]})");
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::CTRL | Qt::Key_C);
    const QString copied = QApplication::clipboard()->text();
    QVERIFY2(copied.contains("geocode") && copied.contains("orders.csv") && !copied.contains("hunter2"),
             qPrintable(copied));
}

void SafetyTest::aWarningIsAProblemBeforeAnyRun() {
    EditorDriver editor;
    editor.openText(formatFlow(chainOf(R"([{"id": "a", "type": "rows", "columns": ["id"], "rows": [[1]]},
        {"id": "b", "type": "writeSql", "connectionId": "ref", "table": "t", "keys": ["id"]}])")));
    const std::vector<Finding>& findings = editor.page().workArea().results->findings();
    QTRY_COMPARE(findings.size(), 1);
    QVERIFY(!findings.front().isFailure() && findings.front().message.contains("has no effect"));
}

void SafetyTest::keepsANodeOfUnknownType() {
    EditorDriver editor;
    const QString text = R"({"version": 1, "nodes": [
  {"id": "a", "type": "readCsv", "config": {"path": "orders.csv"}},
  {"type": "geocode", "id": "b", "config": {"zoom": 1.50, "by": ["x"]}}],
 "edges": [{"from": "a.out", "to": "b.places"}]})";
    editor.openText(text.toStdString());
    QCOMPARE(editor.scene().wires().size(), 1);
    editor.picture("unknown");
    editor.doubleClickAt(editor.header("b"));
    editor.picture("unknown-form");
    editor.clickButton("Apply");
    editor.doubleClickAt(editor.header("a"));
    editor.fill("separator", ",");
    editor.clickButton("Apply");
    editor.press(Qt::CTRL | Qt::Key_S);
    COMPARE_TEXT(editor.folder.read("test.flow.json"),
                 QString(text).replace("csv\"}", "csv\", \"separator\": \",\"}").toStdString());
}

void SafetyTest::opensAFlowThatIsWrongInEveryWay() {
    EditorDriver editor;
    editor.openText(R"({"version": 1, "connections": {"odd": 5},
        "nodes": [{"id": "a", "type": "lookup", "position": [1e300, -1e300], "config": {"keys": 7, "fields": [[], null]}},
                  {"id": "b", "type": "rows", "config": {"columns": {}, "rows": [1], "notify": "x"}},
                  {"id": "c", "type": "filter"}, {"id": "d", "type": "filter"}],
        "edges": [{"from": "c.out", "to": "d.in"}, {"from": "d.out", "to": "c.in"}, {"from": "a.in", "to": "a.out"},
                  {"from": "b.out", "to": "gone.in"}, {"from": "b.out", "to": "c.in"}],
        "notes": [{"position": [0, 0], "size": [-5, 1e99]}]})");
    const FlowDocument before = editor.document();
    for (const NodeEntry& node : before.nodes) {
        editor.canvas().goTo(node.id);
        editor.press(Qt::Key_Return);
        editor.waitForWords(":");
        editor.clickButton("Apply");
    }
    editor.clickButton("Connections");
    editor.clickButton("Apply");
    QVERIFY(editor.document() == before);
    editor.press(Qt::CTRL | Qt::Key_L);
    editor.page().workArea().commands->removeDangling->trigger();
    QCOMPARE(editor.document().edges.size(), 4);
}

void SafetyTest::aDamagedFileLeavesTheOpenFlowAlone() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}])");
    editor.press(Qt::CTRL | Qt::Key_D);
    const FlowDocument before = editor.document();
    editor.folder.write("bad.flow.json", R"({"version": 1, "nodes": [)");
    editor.window->open(toQt(editor.folder.path("bad.flow.json")));
    editor.waitForWords("as JSON");
    editor.picture("damaged");
    editor.clickButton("Close");
    QVERIFY(editor.document() == before);
    QVERIFY(editor.flow().history().canUndo());
    editor.press(Qt::Key_F1);
    editor.picture("keys");
}

void SafetyTest::asksBeforeOverwritingAnotherProgramsChange() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}])");
    editor.press(Qt::CTRL | Qt::Key_D);
    editor.folder.write("test.flow.json", "theirs");
    editor.press(Qt::CTRL | Qt::Key_Q);
    editor.clickButton("Save");
    editor.waitForWords("changed by another program");
    COMPARE_TEXT(editor.folder.read("test.flow.json"), "theirs");
    QVERIFY(editor.window->isVisible());
    editor.clickButton("Overwrite");
    QCOMPARE(loadFlow(editor.folder.path("test.flow.json")).nodes.size(), 2);
    QVERIFY(!editor.window->isVisible());
}

void SafetyTest::recoversWorkAfterACrash() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}])");
    editor.press(Qt::CTRL | Qt::Key_D);
    const FlowDocument unsaved = editor.document();
    // A crash leaves the copy behind, with no editor that holds its lock.
    const QDir kept(userFolder("recovery").path(), "*.json");
    QTRY_COMPARE(QDir(kept.path(), "*.json").count(), 1);
    QVERIFY(QFile::copy(kept.entryInfoList().front().filePath(), kept.filePath("crashed.json")));

    editor.restart();
    editor.picture("recovery");
    editor.clickButton("Recover");
    QVERIFY(editor.document() == unsaved);
    QVERIFY(editor.flow().isModified());
    QCOMPARE(editor.flow().title(), "test.flow.json");
    editor.restart();
    QVERIFY(!editor.words().contains("did not close"));
}

ROWFLOW_SUITE(SafetyTest)

}

#include "safety_test.moc"
