#include "analysis/results/visible_text.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>
#include <QClipboard>

namespace rowflow::test {

class DataTest : public QObject {
    Q_OBJECT
private slots:
    void showsWhatCannotBeSeen();
    void profilesAndCopiesRows();
    void copiesNoFormula();
    void aJoinPreviewHasNoFalseMisses();
    void aStoppedRunChangesNothing();
    void dropsStaleResults();
};

namespace {

std::string numberedRows(int count) {
    std::string text = "n\n";
    for (int row = 1; row <= count; ++row)
        text += std::to_string(row) + '\n';
    return text;
}

}

void DataTest::showsWhatCannotBeSeen() {
    QCOMPARE(visibleText("  a b "), "··a b·");
    QCOMPARE(visibleText("a\tb\r\nc\u00A0d\u200B"), "a→b‹CR›↵c⍽d‹U+200B›");
    QCOMPARE(visibleRuns("·").front().isStandIn, false);
}

void DataTest::profilesAndCopiesRows() {
    EditorDriver editor;
    editor.folder.write("odd.json", R"([{"t": "<b>x</b>", "n": 10}, {"t": "", "n": 9}, {"t": null, "n": 9},
                                        {"t": " a\tb\u00a0\u200b", "n": null}, {"t": "NULL", "n": 9.5}])");
    editor.openChain(R"([{"type": "readJson", "path": "odd.json"}])");
    editor.picture("odd-cells");
    const TableState& table = editor.pane().table;
    QTRY_VERIFY(table.profileOf(0) && table.profileOf(1));
    const ColumnProfile& text = *table.profileOf(0);
    QCOMPARE(QList({text.nulls, text.empties, text.distinct, text.untidy}), QList<uint64_t>({1, 1, 4, 1}));
    COMPARE_TEXT(table.profileOf(1)->least + ' ' + table.profileOf(1)->greatest, "9 10");

    editor.press(Qt::ALT | Qt::Key_1);
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_C);
    QTRY_COMPARE(QApplication::clipboard()->text(),
                 "t\tn\n<b>x</b>\t10\n\"\"\t9\n\t9\n\" a\tb\u00A0\u200B\"\t\nNULL\t9.5\n");
}

void DataTest::copiesNoFormula() {
    EditorDriver editor;
    editor.folder.write("notes.csv", "note,n\n=SUM(A1:A9),-5\n- item,2\n");
    editor.openChain(R"([{"type": "readCsv", "path": "notes.csv"}])");
    editor.press(Qt::ALT | Qt::Key_1);
    editor.press(Qt::CTRL | Qt::Key_A);
    editor.press(Qt::CTRL | Qt::Key_C);
    QTRY_COMPARE(QApplication::clipboard()->text(), "'=SUM(A1:A9)\t-5\n- item\t2\n");
}

void DataTest::aJoinPreviewHasNoFalseMisses() {
    EditorDriver editor;
    editor.folder.write("many.csv", numberedRows(300'000));
    editor.openChain(R"([{"id": "a", "type": "rows", "columns": ["n"], "rows": [["299999"], ["0"]]},
        {"id": "b", "type": "readCsv", "path": "many.csv"},
        {"id": "c", "type": "join", "from": {"left": "a.out", "right": "b.out"}, "keys": [{"left": "n", "right": "n"}]}])");
    editor.clickAt(editor.output("c", "unmatchedLeft"));
    QTRY_COMPARE(editor.rows(), "n\n0");
}

void DataTest::aStoppedRunChangesNothing() {
    EditorDriver editor;
    editor.folder.write("many.csv", numberedRows(1'000'000));
    editor.openChain(R"~([{"type": "readCsv", "path": "many.csv"},
        {"type": "compute", "fields": [{"name": "h", "expression": "SHA256(REPEAT(n, 1000))"}]},
        {"type": "writeCsv", "path": "out.csv"}])~");
    const std::vector<std::string> files = editor.folder.names();
    editor.press(Qt::CTRL | Qt::Key_Return);
    waitUntil(
        [&] {
            return editor.page().runner.fraction() &&
                   editor.scene().wires().begin()->second->label().size() > 1;
        },
        "a live row count");
    editor.picture("running");
    editor.clickButton("Stop");
    editor.waitForWords("Stopped. No file or table was changed.");
    QVERIFY(editor.folder.names() == files);
}

void DataTest::dropsStaleResults() {
    LatestJob job;
    QList<int> received;
    for (int number = 1; number <= 20; ++number) {
        job.start(
            [&received, number](const LatestJob::Ticket& ticket) {
                ticket.deliver([&received, number] { received << number; });
            },
            {});
        LatestJob::waitForAll();
    }
    QCoreApplication::processEvents();
    QCOMPARE(received, QList{20});
}

ROWFLOW_SUITE(DataTest)

}

#include "data_test.moc"
