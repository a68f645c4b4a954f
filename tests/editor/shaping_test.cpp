#include "nodes/builtins.h"
#include "tests/editor/editor_driver.h"
#include "tests/support/staged_nodes.h"

namespace rowflow::test {

class ShapingTest : public QObject {
    Q_OBJECT
private slots:
    void aUnionTakesManyWires();
    void anAggregateIsCheckedAsItIsTyped();
    void columnsThatComeFromRowsAreLearnedOnce();
    void anEditCancelsTheBindingBeforeIt();
    void aPivotShowsTheColumnsThatItFound();
    void windowsAndRulesAreTriedInTheirForms();

private:
    /// With the node "tally", and "stuck", which binds until that is cancelled.
    void restartWithTestNodes(EditorDriver& editor);

    Registry registry_;
    std::atomic<int> stuckBindings_ = 0;
};

void ShapingTest::restartWithTestNodes(EditorDriver& editor) {
    if (registry_.nodeTypes().empty()) {
        registerBuiltins(registry_);
        registry_.add(tallyNode());
        registry_.add({.type = "stuck",
                       .title = "Stuck",
                       .category = "Shape",
                       .inputs = {{"in"}},
                       .bind = [this](BindContext&) -> BoundNode {
                           ++stuckBindings_;
                           const auto leave = qScopeGuard([this] { --stuckBindings_; });
                           for (;; QThread::msleep(5))
                               throwIfCancelled();
                       }});
    }
    editor.window.reset();
    editor.window = std::make_unique<EditorWindow>(registry_, keychainOver(editor.keychain), QString());
    editor.window->show();
    QVERIFY(QTest::qWaitForWindowExposed(editor.window.get()));
    editor.front();
}

void ShapingTest::aUnionTakesManyWires() {
    EditorDriver editor;
    editor.openChain("[{\"id\": \"a\", \"type\": \"rows\", \"columns\": [\"n\"], \"rows\": [[\"1\"]]}, "
                     "{\"id\": \"b\", \"type\": \"rows\", \"columns\": [\"n\"], \"rows\": [[\"2\"]]}, "
                     "{\"id\": \"u\", \"type\": \"union\", \"from\": {}}]");
    editor.drag(editor.output("b"), editor.input("u"));
    editor.drag(editor.output("a"), editor.input("u"));
    editor.drag(editor.output("a"), editor.input("u"));
    COMPARE_TEXT(editor.wires(), "a.out>u.in b.out>u.in");
    editor.clickAt(editor.header("u"));
    editor.waitForRows("n\n2\n1");
    editor.picture("union");
}

void ShapingTest::anAggregateIsCheckedAsItIsTyped() {
    EditorDriver editor;
    editor.openChain("[{\"type\": \"rows\", \"columns\": [\"g\", \"qty\"], \"rows\": [[\"a\", \"1\"], "
                     "[\"a\", \"2\"]]}, {\"id\": \"t\", \"type\": \"aggregate\", \"groupBy\": [\"g\"], "
                     "\"fields\": [{\"name\": \"n\", \"expression\": \"0\"}]}]");
    editor.doubleClickAt(editor.header("t"));
    editor.fill("fields[0].expression", "qty + 1");
    editor.waitForWords("A group has many values of qty");
    editor.fill("fields[0].expression", "SUM(qty) * 2");
    editor.waitForRows("a|6");
    QVERIFY(!editor.words().contains("sums up a group"));
    editor.picture("aggregate");
}

void ShapingTest::columnsThatComeFromRowsAreLearnedOnce() {
    EditorDriver editor;
    restartWithTestNodes(editor);
    editor.folder.write("kinds.csv", "kind,n\na,1\nb,2\na,3\n");
    editor.openChain(
        "[{\"id\": \"r\", \"type\": \"readCsv\", \"path\": \"kinds.csv\"}, {\"type\": \"tally\"}, "
        "{\"id\": \"s\", \"type\": \"select\", \"columns\": [\"b\"]}, "
        "{\"type\": \"writeCsv\", \"path\": \"out.csv\"}]");
    editor.clickAt(editor.header("s"));
    editor.waitForRows("b\n1");
    LatestJob::waitForAll();
    talliedRows = 0;
    editor.clickAt(editor.header("r"));
    editor.waitForRows("a|3");
    QCOMPARE(talliedRows.load(), 0U);

    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForRun();
    COMPARE_TEXT(editor.folder.read("out.csv"), "b\n1\n");
    QCOMPARE(talliedRows.load(), 3U);

    editor.folder.write("kinds.csv", "kind,n\nc,1\n");
    editor.clickAt(editor.header("s"));
    editor.waitForRows("has no column \"b\"");
}

void ShapingTest::anEditCancelsTheBindingBeforeIt() {
    EditorDriver editor;
    restartWithTestNodes(editor);
    editor.openChain("[{\"id\": \"r\", \"type\": \"readCsv\", \"path\": \"orders.csv\"}, "
                     "{\"id\": \"l\", \"type\": \"limit\", \"count\": 1}]");
    editor.flow().edit("Get stuck", [](FlowEdit& edit) {
        edit.flow.findNode("l")->type = "stuck";
        edit.flow.findNode("l")->config = Json::object();
    });
    waitUntil([&] { return stuckBindings_ == 1; }, "the binding");
    editor.press(Qt::CTRL | Qt::Key_Return);
    waitUntil([&] { return stuckBindings_ == 2; }, "the run's binding");
    editor.press(Qt::CTRL | Qt::Key_Period);
    editor.waitForWords("Stopped. No file");
    QCOMPARE(stuckBindings_.load(), 1);
    editor.press(Qt::CTRL | Qt::Key_Z);
    waitUntil([&] { return stuckBindings_ == 0; }, "the binding to end");
}

void ShapingTest::aPivotShowsTheColumnsThatItFound() {
    EditorDriver editor;
    editor.folder.write("sales.csv", "region,month,x\nNorth,2026-02,1\nSouth,2026-01,2\n");
    editor.openChain(
        "[{\"type\": \"readCsv\", \"path\": \"sales.csv\"}, {\"id\": \"p\", \"type\": \"pivot\", "
        "\"groupBy\": [\"region\"], \"column\": \"month\", "
        "\"fields\": [{\"name\": \"total\", \"expression\": \"SUM(x)\"}]}]");
    editor.doubleClickAt(editor.header("p"));
    editor.waitForRows("South|2|NULL");
    editor.waitForWords("the columns \"2026-01\", \"2026-02\"");
    editor.picture("pivot");
}

void ShapingTest::windowsAndRulesAreTriedInTheirForms() {
    EditorDriver editor;
    editor.folder.write("sales.csv", "x\n3\n4\n");
    editor.openChain(
        "[{\"type\": \"readCsv\", \"path\": \"sales.csv\"}, {\"id\": \"w\", \"type\": \"compute\", "
        "\"fields\": [{\"name\": \"so_far\", \"expression\": \"0\"}]}, "
        "{\"id\": \"c\", \"type\": \"check\", \"rules\": [\"x > 0\"]}]");
    editor.doubleClickAt(editor.header("w"));
    editor.fill("fields[0].expression", "SUM(x) OVER (ORDER BY x)");
    editor.waitForRows("4|7");
    QVERIFY(!editor.words().contains("looks at other rows"));
    editor.picture("window");
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.doubleClickAt(editor.header("c"));
    editor.fill("rules[0].condition", "so_far < 5");
    editor.waitForWords("so_far is 7, and the rule wants less than 5");
    editor.picture("check");
}

ROWFLOW_SUITE(ShapingTest)

}

#include "shaping_test.moc"
