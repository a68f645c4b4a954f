#include "app/editor/model/flow_excerpt.h"
#include "app/editor/model/outside_reach.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QClipboard>
#include <QProcess>
#include <QTableView>
#include <QTcpSocket>

namespace rowflow::test {

class LookupsTest : public QObject {
    Q_OBJECT
private slots:
    void makesAMapAndCompletesItsName();
    void makesOneFromATableAndRenamesIt();
    void copiesTakeTheirLookupsAndChangeNoOthers();
    void aServerWaitsForTrustAndShowsItsLookups();
};

namespace {

constexpr QKeyCombination lookupsKey = Qt::CTRL | Qt::SHIFT | Qt::Key_L;

FlowDocument flowLookingUp(const std::string& expression, const std::string& lookups) {
    FlowDocument flow = chainOf(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "compute", "fields": [{"name": "found", "expression": ")" +
                                expression + "\"}]}]");
    flow.connections = Json::parse(R"({"crm": {"type": "sqlite", "path": "crm.db"}})");
    flow.lookups = Json::parse(lookups);
    return flow;
}

std::string expressionOf(const NodeEntry& node) {
    return node.config["fields"].items().front()["expression"].text();
}

/// Picks the entry of that number among the kinds on offer, and names it.
void addLookup(const EditorDriver& editor, int kind, const QString& name) {
    editor.waitForWords("What kind of named lookup?");
    for (int step = 0; step < kind; ++step)
        editor.press(Qt::Key_Down);
    editor.press(Qt::Key_Return);
    editor.type(name + '\t');
}

}

void LookupsTest::makesAMapAndCompletesItsName() {
    EditorDriver editor;
    editor.openText(formatFlow(flowLookingUp("qty", "{}")));
    editor.press(lookupsKey);
    addLookup(editor, 0, "size");
    for (const char* cell : {"1", "one", "2", "two"}) {
        editor.type(cell);
        editor.press(Qt::Key_Return);
    }
    editor.waitForRows("k|v\n1|one\n2|two");
    QApplication::clipboard()->setText("007\t\"a \"\"b\"\"\nc\"\r\n\r\n2\tagain\r\n");
    editor.press(Qt::CTRL | Qt::Key_V);
    editor.waitForRows("\"2\" is given twice");
    editor.clickButton("Apply");
    editor.waitForWords("The key \"2\" is given twice");
    QTableView* grid = nullptr;
    for (QTableView* table : editor.front()->findChildren<QTableView*>())
        grid = table->accessibleName() == "Entries" ? table : grid;
    grid->selectRow(3);
    editor.clickButton("Remove rows");
    editor.waitForWords("3 keys from the flow");
    editor.picture("lookups-map");
    editor.clickButton("Apply");
    const std::string saved = R"({"size":{"type":"map","map":{"1":"one","2":"two","007":"a \"b\"\nc"}}})";
    COMPARE_TEXT(editor.document().lookups.compact(), saved);

    editor.doubleClickAt(editor.header("b"));
    editor.fill("fields[0].expression", "LOOKUP(qty, ");
    editor.type("'s");
    waitUntil([] { return QApplication::activePopupWidget() != nullptr; }, "the names");
    editor.picture("lookups-completion");
    editor.press(Qt::Key_Return);
    editor.type(", '?')");
    editor.waitForWords("text: two, one, ?");
    editor.clickButton("Apply");
    COMPARE_TEXT(expressionOf(*editor.document().findNode("b")), "LOOKUP(qty, 'size', '?')");
    editor.press(Qt::CTRL | Qt::Key_S);
    COMPARE_TEXT(loadFlow(editor.folder.path("test.flow.json")).lookups.compact(), saved);
    editor.flow().history().setIndex(0);
    COMPARE_TEXT(editor.document().lookups.compact(), "{}");
}

void LookupsTest::makesOneFromATableAndRenamesIt() {
    EditorDriver editor;
    editor.openText(formatFlow(flowLookingUp("LOOKUP(LOWER(email), 'who', 'who')", "{}")));
    editor.press(lookupsKey);
    addLookup(editor, 1, "who");
    editor.field("connectionId")->focus();
    editor.type("crm");
    editor.fill("table", "customers");
    editor.fill("keyColumn", "email");
    editor.fill("valueColumn", "nam");
    editor.waitForRows("Did you mean \"name\"?");
    editor.fill("valueColumn", "name");
    editor.waitForRows("ada@example.com|Ada");
    QVERIFY(!editor.field("recordPath")->isVisible());
    editor.picture("lookups-table");
    editor.clickButton("Apply");
    editor.clickAt(editor.header("b"));
    editor.waitForRows("|Ada");

    editor.flow().edit("rename", [](FlowEdit& edit) {
        edit.renameLookup("who", "who's");
        edit.renameConnection("crm", "shop");
    });
    COMPARE_TEXT(expressionOf(*editor.document().findNode("b")), "LOOKUP(LOWER(email), 'who''s', 'who')");
    COMPARE_TEXT(editor.document().lookups["who's"]["connectionId"].text(), "shop");
}

void LookupsTest::copiesTakeTheirLookupsAndChangeNoOthers() {
    const Registry& registry = builtinRegistry();
    FlowDocument source = flowLookingUp("LOOKUP(qty, 'back')", R"({"m": {"type": "map", "map": {"1": "a"}},
        "back": {"type": "table", "connectionId": "named", "table": "m", "keyColumn": "v", "valueColumn": "k"},
        "unused": {"type": "map"}})");
    source.connections.set("named", Json::object({{"type", "lookups"}}));
    source.lookupServer = Json::object({{"url", "http://localhost:1"}, {"token", "hunter2"}});
    const FlowDocument excerpt = excerptOf(source, registry, {{"b"}});
    QCOMPARE(excerpt.lookups.members().size(), 2);
    QVERIFY(excerpt.connections.has("named") && excerpt.lookupServer.members().empty());

    FlowEdit edit(source, registry);
    insertExcerpt(edit, excerpt, {});
    QCOMPARE(source.lookups.members().size(), 3);
    source.lookups.set("m", Json::object({{"type", "map"}}));
    insertExcerpt(edit, excerpt, {});
    COMPARE_TEXT(source.lookups["m"].compact(), R"({"type":"map"})");
    COMPARE_TEXT(source.lookups["back"]["table"].text(), "m");
    COMPARE_TEXT(source.lookups["back2"]["table"].text(), "m2");
    COMPARE_TEXT(expressionOf(source.nodes.back()), "LOOKUP(qty, 'back2')");
}

void LookupsTest::aServerWaitsForTrustAndShowsItsLookups() {
    EditorDriver editor;
    QProcess server;
    server.setReadChannel(QProcess::StandardError);
    server.start(QCoreApplication::applicationDirPath() + "/../bin/flowrun",
                 {"serve", "--port", "0", "--state-dir", toQt(editor.folder.path("served"))});
    const auto stop = qScopeGuard([&] { server.kill(), server.waitForFinished(); });
    QVERIFY(server.waitForReadyRead());
    const QUrl url(QString(server.readLine()).section(' ', 2, 2).chopped(1));
    const std::string spec =
        R"({"version": "1", "lookupExtractorFactory": {"type": "map", "map": {"2": "pair"}}})";
    QTcpSocket socket;
    socket.connectToHost(url.host(), url.port());
    socket.write(
        fmt::format("POST /druid/coordinator/v1/lookups/config/__default/size HTTP/1.1\r\nHost: localhost\r\n"
                    "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
                    spec.size(), spec)
            .c_str());
    QVERIFY(socket.waitForReadyRead());

    FlowDocument flow =
        flowLookingUp("LOOKUP(qty, 'size')", R"({"home": {"type": "map", "map": {"a": "${env:HOME}"}}})");
    flow.lookupServer = Json::object({{"url", url.toString().toStdString()}});
    QCOMPARE(reachOf(flow, builtinRegistry()).items,
             QStringList({"the lookup server at " + url.toString(), "the variable HOME"}));
    editor.openText(formatFlow(flow));
    editor.clickAt(editor.header("b"));
    editor.waitForRows("the lookup server is not used until you trust this flow");
    editor.flow().setTrusted(true);
    editor.waitForRows("|pair");

    editor.press(lookupsKey);
    editor.clickButton("Lookup server…");
    editor.fill("token", "typed-token");
    editor.clickButton("Connect");
    editor.waitForRows("k|v\n2|pair");
    editor.picture("lookups-server");
    editor.clickButton("Apply");
    editor.clickButton("Apply");
    QVERIFY(editor.document().lookupServer["token"].text().starts_with("${secret:LOOKUPS_TOKEN_"));
}

ROWFLOW_SUITE(LookupsTest)

}

#include "lookups_test.moc"
