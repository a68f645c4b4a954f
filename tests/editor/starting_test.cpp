#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QClipboard>
#include <QProcess>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>

namespace rowflow::test {

/// What a newcomer meets first.
class StartingTest : public QObject {
    Q_OBJECT
private slots:
    void printsHelpWithoutADisplay();
    void opensADataFile_data();
    void opensADataFile();
    void refusesADamagedFlow();
    void pastesAFile();
    void findsNodesByOtherToolsWords();
    void showsTheManual();
    void runsPastALooseNode();
    void asksForParameters();
};

void StartingTest::printsHelpWithoutADisplay() {
    QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        variables.remove(name);
    for (const auto& [option, expected] : {std::pair{"--help", "--example"}, {"--version", "rowflow "}}) {
        QProcess process;
        process.setProcessEnvironment(variables);
        process.start(QCoreApplication::applicationDirPath() + "/../bin/rowflow", {option});
        QVERIFY(process.waitForFinished());
        QCOMPARE(process.exitStatus(), QProcess::NormalExit);
        QCOMPARE(process.exitCode(), 0);
        QVERIFY(process.readAllStandardOutput().contains(expected));
    }
}

void StartingTest::opensADataFile_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("row");
    QTest::newRow("CSV") << "orders.csv"
                         << "1|Ada@example.com";
    QTest::newRow("JSON that is no flow") << "people.json"
                                          << "7|Cy";
    QTest::newRow("SQLite") << "crm.db"
                            << "ada@example.com|Ada";
}

void StartingTest::opensADataFile() {
    QFETCH(QString, file);
    QFETCH(QString, row);
    EditorDriver editor;
    editor.folder.write("people.json", R"([{"id": 7, "name": "Cy"}])");
    editor.window->open(toQt(editor.folder.path(file.toStdString())));
    editor.waitForRows(row.toStdString());
    // Saving must not write the flow over the data.
    QVERIFY(editor.flow().path().isEmpty());
}

void StartingTest::refusesADamagedFlow() {
    EditorDriver editor;
    editor.folder.write("bad.flow.json", R"([{"id": 7}])");
    editor.window->open(toQt(editor.folder.path("bad.flow.json")));
    editor.waitForWords("Cannot open bad.flow.json");
}

void StartingTest::pastesAFile() {
    EditorDriver editor;
    auto* copied = new QMimeData;
    copied->setUrls({QUrl::fromLocalFile(toQt(editor.folder.path("orders.csv")))});
    QApplication::clipboard()->setMimeData(copied);
    editor.press(Qt::CTRL | Qt::Key_V);
    editor.waitForRows("1|Ada@example.com");
    QApplication::clipboard()->setText(toQt(editor.folder.path("crm.db")));
    editor.press(Qt::CTRL | Qt::Key_V);
    editor.waitForRows("ada@example.com|Ada");
    QCOMPARE(editor.document().nodes.size(), 2);
}

void StartingTest::findsNodesByOtherToolsWords() {
    EditorDriver editor;
    editor.press(Qt::Key_Return);
    auto* palette = editor.page().workArea().nodePalette;
    for (const auto& [words, type] :
         std::vector<std::pair<QString, std::string>>{{"vlookup", "lookup"},
                                                      {"Group By", "aggregate"},
                                                      {"merge", "lookup"},
                                                      {"append", "union"},
                                                      {"remove dup", "distinct"},
                                                      {"formula", "compute"},
                                                      {"where", "filter"},
                                                      {"sum", "aggregate"},
                                                      {"rename", "select"},
                                                      {"text to columns", "split"},
                                                      {"diff", "compare"},
                                                      {"melt", "unpivot"},
                                                      {"export excel", "writeExcel"},
                                                      {"order by", "sort"},
                                                      {"pivot", "pivot"},
                                                      {"join", "join"}}) {
        editor.press(Qt::Key_Tab);
        editor.type(words);
        editor.press(Qt::Key_Return);
        QCOMPARE(editor.document().nodes.size(), 1);
        COMPARE_TEXT(editor.document().nodes.front().type, type);
        editor.press(Qt::CTRL | Qt::Key_Z);

        palette->findChild<QLineEdit*>()->setText(words);
        const QListWidgetItem* best = palette->findChild<QListWidget*>()->currentItem();
        QVERIFY(best);
        COMPARE_TEXT(best->data(Qt::UserRole).toString().toStdString(), type);
    }
}

void StartingTest::showsTheManual() {
    EditorDriver editor;
    const auto choose = [&](const QString& text) {
        for (QAction* action : editor.page().actions()) {
            if (action->text().remove('&') == text)
                action->trigger();
        }
    };
    choose("Manual");
    auto* page = editor.window->findChild<QTextBrowser*>();
    QVERIFY(page && page->toPlainText().contains("The ten-minute tutorial"));
    QTRY_VERIFY(page->verticalScrollBar()->value() > 0);
    editor.picture("manual");
    emit page->anchorClicked(QUrl("docs/editor.md"));
    QVERIFY(page->toPlainText().startsWith("The editor"));
    editor.picture("manual-page");
    emit page->anchorClicked(QUrl("performance.md#the-editor-editor"));
    QTRY_COMPARE(page->cursorForPosition({40, 10}).block().text(), "The editor (editor)");
    delete page->window();

    choose("Functions");
    page = editor.window->findChild<QTextBrowser*>();
    QVERIFY(page && page->toPlainText().contains("SPLIT_PART"));
    editor.picture("functions");
    delete page->window();
    choose("About Rowflow");
    editor.waitForWords(qVersion());
}

void StartingTest::runsPastALooseNode() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "writeCsv", "path": "out.csv"}])");
    editor.press(Qt::Key_Escape);
    editor.press(Qt::Key_Tab);
    editor.type("filter");
    editor.press(Qt::Key_Return);
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForWords("Wrote out.csv. Left out 1 unfinished node.");
    COMPARE_TEXT(editor.folder.read("out.csv"), editor.folder.read("orders.csv"));

    editor.flow().edit("connect", [](FlowEdit& edit) { edit.wire({{"a", "out"}, {"filter", "in"}}); });
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForWords("cannot run until");
}

void StartingTest::asksForParameters() {
    EditorDriver editor;
    FlowDocument flow = chainOf(R"json([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "filter", "condition": "country = PARAM('country')"},
        {"id": "c", "type": "select", "columns": ["id"]},
        {"id": "d", "type": "writeCsv", "path": "${param:output}"}])json");
    flow.parameters = Json::parse(R"({"output": "out.csv", "country": null})");
    editor.openText(formatFlow(flow));
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.type("FR");
    editor.picture("parameters");
    editor.press(Qt::Key_Return);
    editor.waitForWords("Wrote out.csv");
    COMPARE_TEXT(editor.folder.read("out.csv"), "id\n3\n");

    // The last values are offered again, and a path starts from the flow's folder.
    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_Return);
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.type("other.csv");
    editor.press(Qt::Key_Return);
    editor.waitForWords("Wrote other.csv");
    COMPARE_TEXT(editor.folder.read("other.csv"), "id\n3\n");
    QVERIFY(!editor.flow().isModified());

    // The rows on show follow them, until their default is edited.
    editor.clickAt(editor.header("c"));
    QTRY_COMPARE(editor.rows(), "id\n3");
    editor.flow().edit("edit", [](FlowEdit& edit) { edit.flow.parameters.set("country", "DE"); });
    QTRY_COMPARE(editor.rows(), "id\n1");
}

ROWFLOW_SUITE(StartingTest)

}

#include "starting_test.moc"
