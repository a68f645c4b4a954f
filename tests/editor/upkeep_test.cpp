#include "app/editor/model/column_renames.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>

namespace rowflow::test {

/// Renaming, disabling, grouping, tabs, and cards that hide their spare ports.
class UpkeepTest : public QObject {
    Q_OBJECT
private slots:
    void aRenameFollowsThroughInOneStep();
    void renamesFollow_data();
    void renamesFollow();
    void anEditKeepsLaterResults_data();
    void anEditKeepsLaterResults();
    void aDisabledNodePassesItsRowsOn();
    void aGroupMovesItsNodes();
    void flowsOpenInTabs();
    void sparePortsShowOnlyWhenWanted();
};

void UpkeepTest::aRenameFollowsThroughInOneStep() {
    EditorDriver editor;
    editor.openChain(R"~([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "filter", "condition": "QTY > 1 AND email <> 'qty'"},
        {"id": "c", "type": "aggregate", "groupBy": ["qty"], "fields": [{"name": "n", "expression": "SUM(qty)"}]},
        {"id": "d", "type": "sort", "orderBy": "qty DESC"}])~");
    const FlowDocument before = editor.document();
    editor.choose("qty", -1, {"Rename…"});
    editor.type("how many");
    editor.press(Qt::Key_Return);
    editor.waitForWords("\"qty\" is now \"how many\" in 3 nodes too.");
    COMPARE_TEXT(editor.document().findNode("b")->config["condition"].text(),
                 "\"how many\" > 1 AND email <> 'qty'");
    editor.canvas().goTo("d");
    editor.waitForRows("how many|n\n4|4\n2|2");
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(editor.document() == before);
    editor.press(Qt::CTRL | Qt::Key_Y);
    COMPARE_TEXT(editor.document().findNode("d")->config["orderBy"].text(), "\"how many\" DESC");
}

void UpkeepTest::renamesFollow_data() {
    QTest::addColumn<QString>("nodes");
    QTest::addColumn<QString>("edit");
    QTest::addColumn<QString>("followed");
    QTest::newRow("within the node, and into a field that replaces it")
        << R"~({"id": "x", "type": "compute", "fields": [{"name": "sum", "expression": "SUM(qty) OVER ()"}, {"name": "b", "expression": "sum + 1"}]},
              {"id": "y", "type": "compute", "fields": [{"name": "sum", "expression": "ABS(sum)"}]})~"
        << R"~({"fields": [{"name": "all_", "expression": "SUM(qty) OVER ()"}, {"name": "b", "expression": "sum + 1"}]})~"
        << R"~({"fields":[{"name":"all_","expression":"SUM(qty) OVER ()"},{"name":"b","expression":"all_ + 1"}]} {"fields":[{"name":"all_","expression":"ABS(all_)"}]})~";
    QTest::newRow("one side of a Join")
        << R"({"id": "x", "type": "select", "rename": {"id": "k"}},
              {"id": "r", "type": "rows", "columns": ["k"], "rows": [[1]]},
              {"id": "y", "type": "join", "from": {"left": "x.out", "right": "r.out"}, "keys": [{"left": "k", "right": "k"}]},
              {"id": "z", "type": "select", "rename": {"k": "last"}})"
        << R"({"rename": {"id": "mine"}})"
        << R"({"keys":[{"left":"mine","right":"k"}]} {"rename":{"mine":"last"}})";
    QTest::newRow("a name that is taken away")
        << R"({"id": "x", "type": "select", "columns": [{"column": "qty", "as": "q"}]}, {"id": "y", "type": "distinct", "keys": ["q"]})"
        << R"({"columns": ["qty"]})"
        << R"({"keys":["qty"]})";
    QTest::newRow("another column is no renaming")
        << R"({"id": "x", "type": "select", "columns": ["qty"]}, {"id": "y", "type": "filter", "condition": "qty > 1"})"
        << R"({"columns": ["id"]})"
        << "";
}

void UpkeepTest::renamesFollow() {
    QFETCH(const QString, nodes);
    QFETCH(const QString, edit);
    QFETCH(const QString, followed);
    const FlowFolder folder;
    folder.write("in.csv", "id,qty\n1,2\n");
    const FlowDocument before =
        chainOf(R"([{"type": "readCsv", "path": "in.csv"}, )" + nodes.toStdString() + ']');
    FlowDocument after = before;
    after.findNode("x")->config = Json::parse(edit.toStdString());
    QStringList configs;
    for (const auto& [id, config] :
         followRenames(before, after, builtinRegistry(), folder.environment()).configs)
        configs << toQt(config.compact());
    QCOMPARE(configs.join(' '), followed);
}

void UpkeepTest::anEditKeepsLaterResults_data() {
    QTest::addColumn<QString>("was");
    QTest::addColumn<QString>("becomes");
    QTest::addColumn<QString>("later");
    QTest::addColumn<QString>("result");
    const QString plain = R"("type": "select", "drop": ["spare"])";
    const QString renamed = R"({"drop": ["spare"], "rename": {"amount": "total"}})";
    const QString join =
        R"({"type": "join", "from": {"left": "x.out", "right": "other.out"}, "keys": [{"left": "id", "right": "id"}])";
    const QString sum =
        R"~(, {"type": "aggregate", "fields": [{"name": "t", "expression": "SUM(amount)"}]})~";
    QTest::newRow("a Lookup overwrites it")
        << plain << renamed
        << R"({"type": "lookup", "from": {"in": "x.out", "reference": "other.out"}, "fields": ["amount"], "keys": [{"expression": "id", "column": "id"}]})" +
               sum
        << "300";
    QTest::newRow("a Lookup overwrites it where it matches")
        << plain << renamed
        << R"({"type": "lookup", "from": {"in": "x.out", "reference": "other.out"}, "fields": ["amount"], "keys": [{"expression": "id + 1", "column": "id"}]})" +
               sum
        << "220";
    QTest::newRow("a Join overwrites it")
        << plain << renamed << join + R"(, "mergePolicy": "spread"})" + sum << "300";
    QTest::newRow("a Join has both")
        << plain << renamed
        << join +
               R"(}, {"type": "compute", "fields": [{"name": "amount", "expression": "amount_right - amount"}]})" +
               sum
        << "270";
    QTest::newRow("a later field has the new name")
        << plain << renamed
        << R"({"type": "compute", "fields": [{"name": "total", "expression": "id"}]})" + sum << "30";
    QTest::newRow("its name becomes a value")
        << plain << renamed
        << R"({"type": "unpivot", "keep": ["id"], "nameColumn": "n", "valueColumn": "amount"}, {"type": "filter", "condition": "n = 'amount'"})" +
               sum
        << "30";
    QTest::newRow("a Union pairs it") << plain << renamed << R"({"id": "u", "type": "union"})" + sum << "330";
    QTest::newRow("a field that replaced it")
        << R"("type": "compute", "fields": [{"name": "amount", "expression": "amount * 2"}, {"name": "b", "expression": "amount + 1"}])"
        << R"({"fields": [{"name": "gross", "expression": "amount * 2"}, {"name": "b", "expression": "amount + 1"}]})"
        << R"~({"type": "aggregate", "fields": [{"name": "t", "expression": "SUM(amount + b)"}]})~"
        << "122";
    QTest::newRow("a new column takes the name of the other side's")
        << R"("type": "compute", "fields": [{"name": "a", "expression": "1"}])"
        << R"({"fields": [{"name": "a", "expression": "1"}, {"name": "fee", "expression": "0"}]})"
        << join + R"~(}, {"type": "aggregate", "fields": [{"name": "t", "expression": "SUM(fee)"}]})~"
        << "12";
    QTest::newRow("it is removed before a Join")
        << plain << R"({"drop": ["amount"]})" << join + '}' + sum << "fails";
    QTest::newRow("another field is no renaming")
        << R"("type": "compute", "fields": [{"name": "b", "expression": "amount * 2"}])"
        << R"({"fields": [{"name": "c", "expression": "id + 0"}]})"
        << R"~({"type": "aggregate", "fields": [{"name": "t", "expression": "SUM(b)"}]})~"
        << "fails";
}

void UpkeepTest::anEditKeepsLaterResults() {
    QFETCH(const QString, was);
    QFETCH(const QString, becomes);
    QFETCH(const QString, later);
    QFETCH(const QString, result);
    const FlowFolder folder;
    folder.write("in.csv", "id,amount,spare\n1,10,0\n2,20,0\n");
    folder.write("other.csv", "id,amount,fee\n1,100,5\n2,200,7\n");
    FlowDocument before = chainOf(QString(R"([{"id": "other", "type": "readCsv", "path": "other.csv"},
        {"type": "readCsv", "path": "in.csv"}, {"id": "x", %1}, %2, {"type": "writeCsv", "path": "out.csv"}])")
                                      .arg(was, later)
                                      .toStdString());
    if (before.findNode("u"))
        before.edges.push_back({{"other", "out"}, {"u", "in"}});
    for (NodeEntry& node : before.nodes)
        node.position = Position{};
    QVERIFY(folder.run(before).succeeded());
    FlowDocument after = before;
    after.findNode("x")->config = Json::parse(becomes.toStdString());
    FlowEdit edit(after, builtinRegistry());
    followRenames(before, after, builtinRegistry(), folder.environment()).apply(edit);
    QCOMPARE(folder.run(after).succeeded() ? toQt(folder.read("out.csv")).section('\n', 1, 1) : "fails",
             result);
}

void UpkeepTest::aDisabledNodePassesItsRowsOn() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "filter", "condition": "qty > 3"}, {"id": "c", "type": "select", "columns": ["id"]},
        {"id": "d", "type": "writeCsv", "path": "kept.csv"},
        {"id": "e", "type": "writeCsv", "path": "rejected.csv", "from": {"in": "b.rejected"}}])");
    editor.clickAt(editor.header("b"));
    editor.press(Qt::CTRL | Qt::Key_E);
    editor.waitForWords("3 rows");
    editor.picture("disabled");
    QVERIFY(editor.scene().nodes().at("e")->look().isLeftOut &&
            !editor.scene().nodes().at("d")->look().isLeftOut);
    editor.doubleClickAt(editor.header("e"));
    editor.waitForRows("There are no rows");
    editor.clickButton("Apply");
    editor.press(Qt::CTRL | Qt::Key_S);
    QVERIFY(editor.folder.run(loadFlow(editor.folder.path("test.flow.json"))).succeeded());
    COMPARE_TEXT(editor.folder.read("kept.csv"), "id\n1\n2\n3\n");
    QCOMPARE(std::ranges::count(editor.folder.names(), "rejected.csv"), 0);
}

void UpkeepTest::aGroupMovesItsNodes() {
    EditorDriver editor;
    editor.openChain(
        R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}, {"id": "b", "type": "limit", "count": 1},
        {"id": "c", "type": "limit", "count": 1}])");
    editor.scene().select({{"a", "b"}});
    editor.press(Qt::CTRL | Qt::Key_G);
    editor.type("Load");
    editor.press(Qt::Key_Return);
    editor.clickAt(editor.header("c"));
    const auto yOf = [&](const char* node) { return positionOf(*editor.document().findNode(node)).y(); };
    const QPointF label = editor.scene().groups().at(0)->labelRect().center();
    editor.drag(label, label + QPointF(0, 64));
    editor.picture("group");
    QCOMPARE(QList({yOf("a"), yOf("b"), yOf("c")}), QList({64.0, 64.0, 0.0}));
    editor.press(Qt::CTRL | Qt::Key_S);
    QVERIFY(loadFlow(editor.folder.path("test.flow.json")).groups ==
            std::vector<Group>({{"Load", {"a", "b"}}}));
    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_G);
    QVERIFY(editor.scene().groups().empty());
}

void UpkeepTest::flowsOpenInTabs() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "rows", "columns": ["first"], "rows": [[1]]}])");
    editor.press(Qt::CTRL | Qt::Key_D);
    editor.window->open(toQt(editor.folder.path("orders.csv")));
    editor.waitForRows("nobody");
    editor.picture("tabs");
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(editor.document().nodes.empty());
    editor.press(Qt::CTRL | Qt::Key_Y);

    editor.window->open(toQt(editor.folder.path("test.flow.json")));
    QCOMPARE(editor.document().nodes.size(), 2);
    editor.press(Qt::CTRL | Qt::Key_PageDown);
    QCOMPARE(editor.flow().title(), "Untitled");

    // To give up one tab's work is not to give up the other's.
    editor.press(Qt::CTRL | Qt::Key_Q);
    editor.waitForWords("Save the changes to test.flow.json?");
    editor.picture("unsaved");
    editor.clickButton("Discard");
    editor.waitForWords("Save the changes to Untitled?");
    editor.clickButton("Cancel");
    QVERIFY(editor.window->isVisible());
    editor.press(Qt::CTRL | Qt::Key_W);
    editor.clickButton("Discard");
    QCOMPARE(editor.flow().title(), "test.flow.json");
    QVERIFY(editor.flow().isModified());
    editor.press(Qt::CTRL | Qt::Key_Z);
    QCOMPARE(editor.document().nodes.size(), 1);
}

void UpkeepTest::sparePortsShowOnlyWhenWanted() {
    EditorDriver editor;
    editor.openChain(
        R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}, {"id": "b", "type": "filter", "condition": "qty > 1"},
        {"id": "c", "type": "limit", "count": 1}])");
    const QPointF error = editor.scene().centreOf({{"b", "error"}});
    QCOMPARE(editor.scene().nodes().at("b")->cardRect().height(), NodeShape::headerHeight);
    QVERIFY(!editor.scene().portAt(error));
    editor.output("b", "error");
    QVERIFY(editor.scene().portAt(error));
    editor.picture("spare-ports");
    editor.drag(error, editor.input("c"));
    editor.clickAt(editor.header("a"));
    QVERIFY(editor.scene().portAt(editor.scene().centreOf({{"b", "error"}})));
    QVERIFY(!editor.scene().portAt(editor.scene().centreOf({{"b", "notify"}})));
}

ROWFLOW_SUITE(UpkeepTest)

}

#include "upkeep_test.moc"
