#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QProcess>
#include <QTreeWidget>

namespace rowflow::test {

class JourneyTest : public QObject {
    Q_OBJECT
private slots:
    void buildsRunsAndSavesAFlow();
    void buildsAFlowByKeyboardAlone();
    void opensAnExampleFromTheFirstScreen();
};

void JourneyTest::buildsRunsAndSavesAFlow() {
    EditorDriver editor;
    editor.clickButton("New flow");
    editor.picture("empty");
    QVERIFY(editor.document().nodes.empty());

    const std::string orders = editor.dropFile("orders.csv", {-420, -120});
    editor.waitForRows("2|bo@example.com |1|3.00|NULL");

    editor.drag(editor.output(orders), editor.output(orders) + QPointF(88, 0));
    editor.picture("search");
    editor.type("look");
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.wires(), "readCsv.out>lookup.in");

    editor.doubleClickAt(editor.header("lookup"));
    editor.picture("lookup-new");
    editor.clickButton("Connections…");
    editor.picture("connections-new");
    editor.press(Qt::Key_Return);
    editor.type("crm");
    editor.fill("path", toQt(editor.folder.path("crm.db")));
    editor.clickButton("Test");
    editor.waitForWords("It works. 1 table: customers.");
    editor.picture("connections");
    editor.clickButton("Apply");
    editor.fill("table", "customers");
    editor.fill("keys[0].expression", "LOWER(TRIM(email))");
    editor.waitForWords("text: ada@example.com, bo@example.com, nobody@example.com");
    editor.fill("keys[0].column", "email");
    editor.waitForWords("overwrites the row's own");
    editor.picture("lookup-overwrites");
    editor.clickButton("Get fields…", editor.field("fields"));
    editor.picture("get-fields");
    editor.clickButton("Use these");
    editor.waitForRows("1|Ada@example.com|2|12.50|DE|Ada");
    editor.picture("lookup");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("lookup"),
                 R"~({"lookupConnectionId":"crm","table":"customers",)~"
                 R"~("keys":[{"expression":"LOWER(TRIM(email))","column":"email"}],"fields":["name"]})~");

    QMimeData compute;
    compute.setData(nodeTypeMime, "compute");
    editor.drop(compute, editor.output("lookup") + QPointF(188, -38));
    editor.drag(editor.output("lookup"), editor.input("compute"));
    editor.doubleClickAt(editor.header("compute"));
    editor.type("total\t");
    editor.type("qty * pr");
    editor.picture("completion");
    editor.press(Qt::Key_Return);
    editor.waitForWords("decimal: 25.00, 3.00, 1.00");
    editor.press(Qt::Key_Return);

    editor.press(Qt::Key_Tab);
    editor.type("write csv");
    editor.press(Qt::Key_Return);
    editor.press(Qt::Key_Return);
    editor.type(toQt(editor.folder.path("out.csv")));
    editor.press(Qt::Key_Return);
    editor.waitForRows("3|nobody@example.com|4|0.25|FR|NULL|1.00");
    QCOMPARE(editor.folder.read("out.csv"), "");

    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForRun();
    const std::string written = editor.folder.read("out.csv");
    COMPARE_TEXT(written, "id,email,qty,price,country,name,total\n1,Ada@example.com,2,12.50,DE,Ada,25.00\n"
                          "2,bo@example.com ,1,3.00,,Bo,3.00\n3,nobody@example.com,4,0.25,FR,,1.00\n");
    QCOMPARE(editor.scene().wires().begin()->second->label(), "3");
    QVERIFY(editor.scene().nodes().at("lookup")->look().figures.endsWith("66.7% matched"));

    editor.press(Qt::CTRL | Qt::Key_S);
    editor.picture("save");
    editor.type(toQt(editor.folder.path("built")));
    if (QApplication::activePopupWidget())
        editor.press(Qt::Key_Escape);
    editor.press(Qt::Key_Return);
    QTRY_VERIFY(!editor.flow().isModified());
    COMPARE_TEXT(editor.configOf(orders), R"({"path":"orders.csv"})");
    QCOMPARE(editor.scene().wires().begin()->second->label(), "3");

    QVERIFY(QFile::remove(toQt(editor.folder.path("out.csv"))));
    QCOMPARE(QProcess::execute(QCoreApplication::applicationDirPath() + "/../bin/flowrun",
                               {toQt(editor.folder.path("built.flow.json")), "--quiet"}),
             0);
    COMPARE_TEXT(editor.folder.read("out.csv"), written);
}

void JourneyTest::buildsAFlowByKeyboardAlone() {
    EditorDriver editor;
    editor.press(Qt::Key_Return);
    editor.press(Qt::Key_Tab);
    editor.type("read csv");
    editor.press(Qt::Key_Return);
    editor.press(Qt::Key_Return);
    editor.type(toQt(editor.folder.path("orders.csv")));
    editor.press(Qt::Key_Return);

    editor.press(Qt::Key_Tab);
    editor.type("filter");
    editor.press(Qt::Key_Return);
    editor.press(Qt::Key_Return);
    editor.type("qty > 1");
    editor.press(Qt::Key_Return);
    editor.press(Qt::Key_F2);
    editor.type("Large orders");
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.document().findNode("filter")->name, "Large orders");

    editor.press(Qt::Key_Escape);
    editor.press(Qt::Key_F6);
    editor.press(Qt::Key_F6);
    editor.type("select");
    editor.press(Qt::Key_Return);
    editor.press(Qt::CTRL | Qt::Key_F);
    editor.type("qty");
    editor.press(Qt::Key_Return);
    editor.press(Qt::CTRL | Qt::Key_K);
    editor.picture("wire-to");
    editor.type("rejected select");
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.wires(), "filter.rejected>select.in readCsv.out>filter.in");

    editor.press(Qt::CTRL | Qt::Key_L);
    editor.press(Qt::Key_Right);
    QVERIFY(editor.scene().selection().nodes == std::set<std::string>{"select"});
    editor.press(Qt::Key_Return);
    editor.waitForWords("until the settings are complete");
    editor.press(Qt::Key_Tab);
    editor.press(Qt::Key_Space);
    editor.press(Qt::Key_Space);
    editor.press(Qt::Key_Return);
    editor.press(Qt::CTRL | Qt::Key_Return);
    COMPARE_TEXT(editor.configOf("select"), R"({"columns":["email","qty","price","country"]})");
    editor.waitForRows("bo@example.com |1|3.00|NULL");

    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_K);
    editor.press(Qt::Key_Return);
    COMPARE_TEXT(editor.wires(), "readCsv.out>filter.in");
}

void JourneyTest::opensAnExampleFromTheFirstScreen() {
    EditorDriver editor;
    editor.picture("welcome");
    auto* examples = editor.window->findChild<WelcomePage*>()->findChild<QListWidget*>();
    for (int row = 0; row < examples->count(); ++row) {
        EditorDriver::click(examples->viewport(), examples->visualItemRect(examples->item(row)).center());
        QVERIFY(!editor.flow().path().startsWith(ROWFLOW_SOURCE_DIR));
        editor.waitForRows("order_id");
        editor.press(Qt::CTRL | Qt::Key_Return);
        editor.waitForRun();
        QVERIFY(editor.page().runner.outcome() == RunStatus::Succeeded);
        editor.picture(QString("example-%1").arg(row));
        editor.press(Qt::CTRL | Qt::Key_W);
    }
    QVERIFY(examples->count() >= 3);
}

ROWFLOW_SUITE(JourneyTest)

}

#include "journey_test.moc"
