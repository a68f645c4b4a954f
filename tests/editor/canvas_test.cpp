#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QClipboard>

namespace rowflow::test {

class CanvasTest : public QObject {
    Q_OBJECT
private slots:
    void init();
    void cleanup() { editor_.reset(); }
    void refusesWiresAndSaysWhy();
    void offersOnlyNodesThatFit();
    void wiringTheErrorPortSetsTheMissPolicy();
    void splicesAndHeals();
    void liftsAWireOffItsInput();
    void offersFreeInputsFirst();
    void movesAndUndoes();
    void copiesPastesAndDuplicates();
    void pansAndZooms();
    void writesAndResizesANote();
    void turnsDroppedFilesIntoSources();

private:
    std::unique_ptr<EditorDriver> editor_;
};

void CanvasTest::init() {
    editor_ = std::make_unique<EditorDriver>();
    editor_->openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "customers",
         "keys": [{"expression": "email", "column": "email"}], "fields": ["name"]},
        {"id": "c", "type": "filter", "condition": "qty > 1"}])");
}

void CanvasTest::refusesWiresAndSaysWhy() {
    const EditorDriver& editor = *editor_;
    editor.drag(editor.output("c"), editor.input("b"));
    editor.waitForWords("That would make a cycle");
    editor.picture("refusal");
    editor.drag(editor.output("a"), editor.input("b", "cache"));
    editor.waitForWords("takes no rows");
    editor.drag(editor.output("a"), editor.output("c"));
    editor.waitForWords("Both are outputs");
    editor.drag(editor.output("c"), editor.header("a"));
    editor.waitForWords("a has no input");
    QVERIFY(!editor.flow().isModified());
}

void CanvasTest::offersOnlyNodesThatFit() {
    const EditorDriver& editor = *editor_;
    editor.drag(editor.input("b", "cache"), editor.input("b", "cache") + QPointF(-80, 110));
    QCOMPARE(editor.front()->findChild<QListWidget*>()->count(), 1);
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.wires(), "a.out>b.in b.out>c.in cache.store>b.cache");
}

void CanvasTest::wiringTheErrorPortSetsTheMissPolicy() {
    const EditorDriver& editor = *editor_;
    const FlowDocument before = editor.document();
    editor.drag(editor.output("b", "error"), editor.header("c"));
    COMPARE_TEXT(editor.document().findNode("b")->config["onFailure"].text(), "error");
    editor.waitForWords("On a miss");
    editor.clickAt(editor.output("b", "error"));
    editor.waitForRows("no_match");
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(editor.document() == before);

    editor.press(Qt::CTRL | Qt::Key_Y);
    editor.clickAt(editor.scene().wires().at({{"b", "error"}, {"c", "in"}})->middle());
    editor.press(Qt::Key_Delete);
    QVERIFY(!editor.document().findNode("b")->config.has("onFailure"));
}

void CanvasTest::splicesAndHeals() {
    const EditorDriver& editor = *editor_;
    QMimeData select;
    select.setData(nodeTypeMime, "select");
    editor.drop(select, editor.scene().wires().begin()->second->middle());
    COMPARE_TEXT(editor.wires(), "a.out>select.in b.out>c.in select.out>b.in");
    QVERIFY(!editor.scene().nodes().at("select")->cardRect().intersects(
        editor.scene().nodes().at("b")->cardRect()));
    editor.press(Qt::CTRL | Qt::Key_Delete);
    COMPARE_TEXT(editor.wires(), "a.out>b.in b.out>c.in");

    editor.press(Qt::CTRL | Qt::Key_1);
    editor.drop(select, editor.header("a") + QPointF(0, 150));
    editor.drag(editor.header("select"), editor.scene().wires().begin()->second->middle());
    COMPARE_TEXT(editor.wires(), "a.out>select.in b.out>c.in select.out>b.in");
}

void CanvasTest::liftsAWireOffItsInput() {
    const EditorDriver& editor = *editor_;
    editor.drag(editor.input("b"), editor.input("c"));
    COMPARE_TEXT(editor.wires(), "a.out>c.in");
    editor.drag(editor.input("c"), editor.input("c") + QPointF(-40, 120));
    COMPARE_TEXT(editor.wires(), "");
}

void CanvasTest::offersFreeInputsFirst() {
    const EditorDriver& editor = *editor_;
    editor.flow().edit("change", [](FlowEdit& edit) {
        edit.remove({.nodes = {"b"}}, true);
        edit.wire({{"c", "out"}, {edit.add({"d", "limit", "", Position{0, 200}}), "in"}});
    });
    const std::string before = editor.wires();
    editor.clickAt(editor.header("a"));
    editor.press(Qt::CTRL | Qt::Key_K);
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.wires(), before);
    editor.press(Qt::Key_Escape);

    editor.flow().edit("add", [](FlowEdit& edit) { edit.add({"e", "limit", "", Position{300, 200}}); });
    editor.press(Qt::CTRL | Qt::Key_K);
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.wires(), "a.out>c.in a.out>e.in c.out>d.in");
}

void CanvasTest::movesAndUndoes() {
    const EditorDriver& editor = *editor_;
    const FlowDocument before = editor.document();
    editor.drag(editor.header("a") - QPointF(140, 60), editor.header("b"));
    QCOMPARE(editor.scene().selection().nodes.size(), 2);
    editor.drag(editor.header("a"), editor.header("a") + QPointF(0, 83));
    QCOMPARE(positionOf(*editor.document().findNode("b")), QPointF(NodeShape::pitch, 80));
    editor.press(Qt::SHIFT | Qt::Key_Down);
    editor.press(Qt::SHIFT | Qt::Key_Down);
    QCOMPARE(editor.flow().history().count(), 2);
    editor.press(Qt::CTRL | Qt::Key_Z);
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(editor.document() == before);
    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
    QCOMPARE(editor.scene().nodes().at("a")->pos(), QPointF(0, 80));
}

void CanvasTest::copiesPastesAndDuplicates() {
    const EditorDriver& editor = *editor_;
    editor.clickAt(editor.header("c"));
    editor.press(Qt::CTRL | Qt::Key_D);
    COMPARE_TEXT(editor.configOf("c2"), editor.configOf("c"));
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::CTRL | Qt::Key_X);
    editor.press(Qt::CTRL | Qt::Key_N);
    editor.press(Qt::CTRL | Qt::Key_V);
    COMPARE_TEXT(editor.wires(), "a.out>b.in b.out>c.in");
    editor.canvas().goTo("b");
    editor.waitForRows("country|name");

    QApplication::clipboard()->setText("not a flow");
    editor.press(Qt::CTRL | Qt::Key_V);
    editor.waitForWords("holds no nodes");
}

void CanvasTest::pansAndZooms() {
    const EditorDriver& editor = *editor_;
    const QRectF start = editor.canvas().visibleRect();
    editor.drag(editor.header("b"), editor.header("b") + QPointF(100, 0), Qt::MiddleButton);
    QCOMPARE(editor.canvas().visibleRect(), start.translated(-100, 0));
    QTest::keyPress(editor.window->windowHandle(), Qt::Key_Space);
    editor.drag(editor.header("b"), editor.header("b") + QPointF(0, 40));
    QTest::keyRelease(editor.window->windowHandle(), Qt::Key_Space);
    QCOMPARE(editor.canvas().visibleRect(), start.translated(-100, -40));
    editor.press(Qt::CTRL | Qt::Key_Minus);
    QCOMPARE(editor.canvas().zoom(), 0.8);
    editor.press(Qt::CTRL | Qt::Key_0);
    QCOMPARE(editor.canvas().zoom(), 1.0);
    QVERIFY(!editor.flow().isModified());
}

void CanvasTest::writesAndResizesANote() {
    const EditorDriver& editor = *editor_;
    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_N);
    editor.type("Check <b>these</b>");
    editor.press(Qt::Key_Return);
    const QPointF grip = editor.scene().notes().front()->cardRect().bottomRight() - QPointF(3, 3);
    editor.drag(grip, grip + QPointF(83, 3));
    editor.picture("note");
    editor.press(Qt::CTRL | Qt::Key_S);
    const Note saved = loadFlow(editor.folder.path("test.flow.json")).notes.at(0);
    COMPARE_TEXT(saved.text, "Check <b>these</b>");
    QCOMPARE(saved.width, 320);
}

void CanvasTest::turnsDroppedFilesIntoSources() {
    const EditorDriver& editor = *editor_;
    COMPARE_TEXT(editor.configOf(editor.dropFile("crm.db")), R"({"connectionId":"crm","table":"customers"})");
    editor.waitForRows("bo@example.com|Bo|SE");
    QCOMPARE(editor.document().connections.members().size(), 1);
    editor.folder.write("tags.JSONL", R"({"tag": "", "note": null})");
    editor.dropFile("tags.JSONL");
    editor.waitForRows("tag|note\n|NULL");
    QVERIFY(editor.folder
                .run(chainOf(R"([{"type": "rows", "columns": ["city"], "rows": [["Oslo"]]},
        {"type": "writeExcel", "path": "cities.xlsx"}, {"type": "rows", "columns": ["sea"], "rows": [["Baltic"]]},
        {"type": "writeCsv", "path": "seas.csv.gz"}])"))
                .succeeded());
    editor.dropFile("cities.xlsx");
    editor.waitForRows("city\nOslo");
    editor.dropFile("seas.csv.gz");
    editor.waitForRows("sea\nBaltic");

    QMimeData picture;
    picture.setUrls({QUrl::fromLocalFile("/photo.png")});
    editor.drop(picture, {});
    editor.waitForWords("No node reads a file like");
}

ROWFLOW_SUITE(CanvasTest)

}

#include "canvas_test.moc"
