#include "app/editor/forms/record_field.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QTableWidget>

namespace rowflow::test {

class FormsTest : public QObject {
    Q_OBJECT
private slots:
    void everyTypeHasAFormThatChangesNothing();
    void writesTheSmallestSettings();
    void editsSetsOfColumns();
    void hidesWhatDoesNotApply();
    void hidesWhatIsForOtherConnections();
    void expressionsShowFaultsAndSeeEarlierFields();
    void asksBeforeDiscardingEdits();
    void getsKeysFromBothSides();
    void namesATableForEachRow();
    void editsTypedRowsInAGrid();
    void aProblemLeadsToItsSetting();
    void aProblemNamesSettingsByTheirLabels();
    void editsParameters();
};

void FormsTest::everyTypeHasAFormThatChangesNothing() {
    EditorDriver editor;
    editor.press(Qt::CTRL | Qt::Key_N);
    for (const NodeType& type : editor.flow().registry.nodeTypes()) {
        editor.page().workArea().commands->addNextToSelection(type);
        const OpenFlow::Snapshot before = editor.flow().snapshot();
        editor.press(Qt::Key_Return);
        for (const Setting& setting : type.settings)
            QCOMPARE(editor.field(setting.key)->isVisible(), !setting.advanced &&
                                                                 setting.forConnections.empty() &&
                                                                 applies(setting, type.settings, {}));
        editor.picture("form-" + toQt(type.type));
        editor.clickButton("Apply");
        QVERIFY(editor.document() == *before);
    }
}

void FormsTest::writesTheSmallestSettings() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "select", "columns": [{"column": "id", "as": "key"}, "qty"]},
        {"id": "c", "type": "writeCsv", "separator": ";", "bom": "${param:bom}", "path": "o.csv", "typo": 1}])");
    editor.doubleClickAt(editor.header("b"));
    editor.field("columns[0].as")->focus();
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::Key_Delete);
    editor.fill("columns[1].as", "count");
    editor.clickButton("Move up", editor.field("columns[1]")->parentWidget());
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("b"), R"({"columns":[{"column":"qty","as":"count"},"id"]})");

    editor.doubleClickAt(editor.header("c"));
    editor.fill("separator", ",");
    editor.fill("maxErrors", "5");
    editor.field("typo")->focus();
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::Key_Delete);
    editor.picture("advanced");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("c"), R"({"bom":"${param:bom}","path":"o.csv","maxErrors":5})");
    editor.press(Qt::CTRL | Qt::Key_Z);
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(!editor.flow().isModified());
}

void FormsTest::editsSetsOfColumns() {
    EditorDriver editor;
    editor.folder.write("wide.csv", "id,q1,q2,q_note,remark\n1,2,3,x,y\n");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "wide.csv"},
        {"id": "b", "type": "select", "columns": ["id", {"except": [{"type": "text"}], "like": "q%"}]},
        {"id": "c", "type": "distinct", "keys": ["id", {"like": "q%", "typo": 1}]}])");
    editor.doubleClickAt(editor.header("b"));
    editor.waitForWords("2 columns: q1, q2");
    editor.fill("columns[0].as", "key");
    editor.fill("columns[1].like", "z%");
    editor.waitForWords("column is named like");
    editor.fill("columns[1].like", "%1");
    editor.waitForRows("key|q1\n1|2");
    editor.picture("column-set");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("b"),
                 R"({"columns":[{"column":"id","as":"key"},{"except":[{"type":"text"}],"like":"%1"}]})");

    editor.doubleClickAt(editor.header("c"));
    editor.fill("keys[0]", "key");
    editor.clickButton("+ Add set");
    editor.type("k%");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("c"), R"({"keys":["key",{"like":"q%","typo":1},{"like":"k%"}]})");
}

void FormsTest::hidesWhatDoesNotApply() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "writeSql", "connectionId": "crm", "table": "t", "mode": "upsert", "keys": ["id"]}])");
    editor.doubleClickAt(editor.header("b"));
    QVERIFY(editor.field("keys")->isVisible());
    QTRY_COMPARE(editor.field("table")->findChild<QComboBox*>()->itemText(0), "customers");
    editor.field("mode")->focus();
    editor.press(Qt::Key_Up);
    QVERIFY(!editor.field("keys")->isVisible());
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("b"), R"({"connectionId":"crm","table":"t","mode":"replace"})");
}

void FormsTest::hidesWhatIsForOtherConnections() {
    OpenFlow flow(registryWithServer());
    flow.edit("build", [](FlowEdit& edit) {
        edit.addConnection("near", Json::object({{"type", "sqlite"}}));
        edit.addConnection("far", Json::object({{"type", "server"}}));
        edit.add({"a", "readSql", "", {}, Json::object({{"connectionId", "near"}})});
    });
    FormContext context(flow);
    context.owner = "a";
    RecordField form({{.key = "timeout", .forConnections = {"server"}}}, Json::object(), context);
    QVERIFY(!form.find("timeout")->isVisibleTo(&form));
    context.flow.findNode("a")->config.set("connectionId", "far");
    emit context.changed();
    QVERIFY(form.find("timeout")->isVisibleTo(&form));
}

void FormsTest::expressionsShowFaultsAndSeeEarlierFields() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "compute", "fields": [{"name": "qty", "expression": "qty * 10"},
                                                  {"name": "qty", "expression": "qty + 1"}]}])");
    editor.doubleClickAt(editor.header("b"));
    editor.waitForWords("21, 11, 41");
    editor.fill("fields[1].expression", "'é' || qtty + 1");
    editor.waitForWords("qtty");
    const auto* edit = editor.field("fields[1].expression")->findChild<QPlainTextEdit*>();
    QTRY_COMPARE(edit->extraSelections().value(0).cursor.selectedText(), "qtty");
    editor.picture("fault");
    editor.fill("fields[1].expression", "1 / (qty - 10)");
    editor.waitForWords("A run would fail");
    editor.press(Qt::Key_Escape);
    editor.clickButton("Discard");
    QVERIFY(!editor.flow().isModified());
}

void FormsTest::asksBeforeDiscardingEdits() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "filter", "condition": "qty > 1"}])");
    editor.doubleClickAt(editor.header("b"));
    editor.press(Qt::Key_Escape);
    QCOMPARE(editor.front(), editor.window.get());

    editor.doubleClickAt(editor.header("b"));
    editor.fill("condition", "qty > 2");
    QWidget* dialog = editor.front();
    editor.press(Qt::Key_Escape);
    editor.waitForWords("Apply your changes?");
    QCOMPARE(editor.front()->focusWidget()->property("text"), "Apply");
    editor.picture("discard");
    editor.press(Qt::Key_Escape);
    QCOMPARE(editor.front(), dialog);
    editor.press(Qt::Key_Escape);
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.configOf("b"), R"({"condition":"qty > 2"})");

    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_O);
    editor.clickButton("Remove");
    editor.press(Qt::Key_Escape);
    editor.clickButton("Discard");
    QCOMPARE(editor.front(), editor.window.get());
    QVERIFY(editor.document().connections.has("crm"));
}

void FormsTest::getsKeysFromBothSides() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "customers"}])");
    editor.doubleClickAt(editor.header("b"));
    editor.waitForWords("Keys: It needs a value");
    COMPARE_TEXT(editor.rows().substr(0, 9), "id|email|");
    editor.clickButton("Get fields…", editor.field("keys"));
    editor.clickButton("Use these");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.document().findNode("b")->config["keys"].compact(),
                 R"([{"expression":"email","column":"email"}])");
}

void FormsTest::namesATableForEachRow() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "customers", "fields": ["name"],
         "keys": [{"expression": "email", "column": "email", "operator": "BETWEEN", "upper": "'z'"}]}])");
    editor.doubleClickAt(editor.header("b"));
    QVERIFY(editor.field("keys[0].upper")->isVisible());
    editor.clickButton("Decide for each row, by an expression", editor.field("table"));
    editor.fill("table.expression", "'custom' || 'ers'");
    editor.waitForWords("text: customers");
    editor.picture("per-row");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.document().findNode("b")->config["table"].compact(),
                 R"({"expression":"'custom' || 'ers'"})");
}

void FormsTest::editsTypedRowsInAGrid() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "rows", "columns": ["code"], "rows": [["007"]]}])");
    editor.doubleClickAt(editor.header("a"));
    editor.clickButton("+ Add", editor.field("columns"));
    editor.type("name");
    editor.clickButton("+ Add row");
    editor.type("008");
    editor.press(Qt::Key_Return);
    editor.waitForRows("code|name\n007|NULL\n008|NULL");
    editor.picture("grid");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("a"), R"({"columns":["code","name"],"rows":[["007",""],["008",""]]})");
}

void FormsTest::aProblemLeadsToItsSetting() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "customers",
         "keys": [{"expression": "email", "column": "emial"}]}])");
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForRun();
    QCOMPARE(editor.page().workArea().results->findings().size(), 1);
    QCOMPARE(editor.page().workArea().results->findings().front().settingLabel, "Keys 1 › In the table");
    editor.picture("problems");
    editor.press(Qt::ALT | Qt::Key_2);
    editor.press(Qt::Key_Down);
    editor.press(Qt::Key_Return);
    editor.front();
    QVERIFY(editor.field("keys[0].column")->isAncestorOf(QApplication::focusWidget()));
}

void FormsTest::aProblemNamesSettingsByTheirLabels() {
    EditorDriver editor;
    editor.openChain(R"([{"type": "readCsv", "path": "absent.csv"}, {"type": "readCsv", "path": "orders.csv"},
        {"type": "filter", "condition": "qyt > 1"}])");
    editor.press(Qt::ALT | Qt::Key_2);
    const auto& findings = editor.page().workArea().results->findings();
    waitUntil([&] { return findings.size() == 2; }, "the problems");
    QVERIFY2(findings[0].message.contains("Check \"File\";"), qPrintable(findings[0].message));
    QCOMPARE(findings[1].withSetting(),
             "Condition: At position 1 of \"qyt > 1\": There is no column \"qyt\". Did you mean \"qty\"?");
    editor.picture("labels");
}

void FormsTest::editsParameters() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "${param:file}"}])");
    editFlowSettings(editor.page().workspace, editor.window.get());
    editor.clickButton("+ Add");
    editor.type("file\torders.csv");
    editor.picture("parameters");
    editor.press(Qt::Key_Return);
    editor.waitForRows("Ada@example.com");
    COMPARE_TEXT(editor.document().parameters.compact(), R"({"file":"orders.csv"})");
}

ROWFLOW_SUITE(FormsTest)

}

#include "forms_test.moc"
