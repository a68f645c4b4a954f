#include "tests/editor/editor_driver.h"

namespace rowflow::test {

class ShapingTest : public QObject {
    Q_OBJECT
private slots:
    void aUnionTakesManyWires();
    void anAggregateIsCheckedAsItIsTyped();
    void aPreviewSaysThatItsTotalsAreOfASample();
};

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

void ShapingTest::aPreviewSaysThatItsTotalsAreOfASample() {
    EditorDriver editor;
    editor.folder.write("long.csv", "n\n" + QByteArray("1234567\n").repeated(300'000).toStdString());
    editor.openChain("[{\"type\": \"readCsv\", \"path\": \"long.csv\"}, {\"id\": \"t\", \"type\": "
                     "\"aggregate\", \"fields\": [{\"name\": \"rows\", \"expression\": \"COUNT(*)\"}]}]");
    editor.clickAt(editor.header("t"));
    editor.waitForWords("has seen only the first");
    editor.picture("sampled-total");
    editor.press(Qt::Key_F7);
    editor.waitForRows("300000");
    QVERIFY(!editor.words().contains("has seen only the first"));
}

ROWFLOW_SUITE(ShapingTest)

}

#include "shaping_test.moc"
