#include "analysis/testing/test_run.h"
#include "app/editor/panels/data_pane.h"
#include "app/editor/panels/node_palette.h"
#include "tests/editor/editor_driver.h"

namespace rowflow::test {
namespace {

constexpr const char* threeSteps = R"~([{"id": "a", "type": "readCsv", "path": "orders.csv"},
    {"id": "b", "type": "filter", "condition": "qty > 1"},
    {"id": "c", "type": "compute", "fields": [{"name": "twice", "expression": "qty * 2"}]},
    {"id": "d", "type": "select", "columns": ["qty", "twice"], "after": ["b"]}])~";

}

class InnerFlowsTest : public QObject {
    Q_OBJECT
private slots:
    void aSelectionBecomesAFlowThatOpensAndIsOffered() {
        EditorDriver editor;
        editor.openChain(threeSteps);
        editor.canvas().goTo("d");
        editor.waitForRows("qty|twice\n2|4");
        const std::string before = editor.rows();
        editor.scene().select({.nodes = {"b", "c"}});
        editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_M);
        editor.chooseFile("double.flow.json");
        waitUntil([&] { return editor.document().findNode("flow") != nullptr; }, "the new node");
        COMPARE_TEXT(editor.wires(), "a.out>flow.in flow.out>d.in");
        COMPARE_TEXT(editor.document().findNode("d")->config["after"].compact(), R"(["flow"])");
        editor.waitForRows("twice");
        editor.picture("inner-flow");
        editor.canvas().goTo("d");
        editor.waitForRows(before);
        QCOMPARE(editor.page()
                     .workArea()
                     .nodePalette->findChild<QListWidget*>()
                     ->findItems("double", Qt::MatchExactly)
                     .size(),
                 1);

        editor.doubleClickAt(editor.header("flow"));
        waitUntil([&] { return editor.flow().title() == "double.flow.json"; }, "the inner flow's tab");
        COMPARE_TEXT(editor.wires(), "b.out>c.in c.out>out.in in.out>b.in");
        editor.canvas().goTo("c");
        editor.waitForRows("twice");
        editor.picture("inner-flow-opened");
    }

    void itsParametersAreAFormAndItsProblemsShowAtItsNode() {
        EditorDriver editor;
        editor.folder.write(
            "least.flow.json",
            R"~({"version": 1, "parameters": {"least": 1}, "nodes": [{"id": "in", "type": "flowInput"},
            {"id": "f", "type": "filter", "config": {"condition": "qty >= CAST(PARAM('least') AS int)"}}, {"id": "out", "type": "flowOutput"}],
            "edges": [{"from": "in.out", "to": "f.in"}, {"from": "f.out", "to": "out.in"}]})~");
        editor.openChain(
            R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}, {"id": "b", "type": "flow", "path": "least.flow.json"}])");
        editor.canvas().goTo("b");
        editor.press(Qt::Key_Return);
        editor.fill("parameters.least", "nothing");
        editor.waitForWords("b / f: ");
        editor.fill("parameters.least", "3");
        editor.waitForRows("nobody@example.com");
        editor.picture("inner-flow-form");
    }

    void trustCoversTheFlowsThatAFlowUses() {
        EditorDriver editor;
        editor.folder.write(
            "home.flow.json",
            R"({"version": 1, "nodes": [{"id": "r", "type": "rows", "config": {"columns": ["v"], "rows": [["${env:PATH}"]]}},
            {"id": "out", "type": "flowOutput"}], "edges": [{"from": "r.out", "to": "out.in"}]})");
        const std::string user = R"({"id": "b", "type": "flow", "path": "home.flow.json"})";
        editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}])");
        editor.flow().edit("add", [](FlowEdit& edit) {
            edit.add({.id = "b",
                      .type = "flow",
                      .position = Position{400, 0},
                      .config = Json::object({{"path", "home.flow.json"}})});
        });
        editor.canvas().goTo("b");
        editor.waitForWords("is not used until you trust it");

        editor.restart();
        editor.openChain('[' + user + ']');
        QVERIFY(!editor.flow().isTrusted());
        editor.waitForWords("the variable PATH");
        editor.flow().setTrusted(true);
        editor.canvas().goTo("b");
        editor.waitForRows("/bin");
    }

    void theRowsOnShowBecomeATest() {
        EditorDriver editor;
        editor.openChain(threeSteps);
        editor.canvas().goTo("d");
        editor.waitForRows("qty|twice");
        editor.page().workArea().results->data->steps->chooseTest();
        editor.chooseFile("twice.test.json");
        editor.waitForWords("Wrote twice.test.json");
        editor.folder.write("orders.csv", "");
        const FlowTest test = loadTest(editor.folder.path("twice.test.json"));
        FlowDocument flow = editor.document();
        const auto failure = [&] {
            return runTest(test, flow, TestMode::Compare, builtinRegistry(), editor.folder.environment())
                .at(0)
                .failure;
        };
        COMPARE_TEXT(failure(), "");
        flow.findNode("b")->config.set("condition", "qty > 99");
        QVERIFY(failure().ends_with("missing rows"));
    }

    void deletingANodeTakesItOutOfAfter() {
        FlowDocument flow = chainOf(threeSteps);
        FlowEdit(flow, builtinRegistry()).remove({.nodes = {"b"}}, true);
        QVERIFY(!flow.findNode("d")->config.has("after"));
    }
};

ROWFLOW_SUITE(InnerFlowsTest)

}

#include "inner_flows_test.moc"
