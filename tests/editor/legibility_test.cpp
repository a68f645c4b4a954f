#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>

namespace rowflow::test {

/// Nothing is cut off, covered, or alike where it differs.
class LegibilityTest : public QObject {
    Q_OBJECT
private slots:
    void showsAllOfALongExpression();
    void tellsKeptColumnsFromDroppedOnes();
    void showsAJoinsMatchRate();
    void keepsRoomForTheCanvas();
    void keepsANewNodeClearOfTheMinimap();
    void namesNodesWhenZoomedOut();
    void drawsNoIconWithoutRoom();
};

void LegibilityTest::showsAllOfALongExpression() {
    EditorDriver editor;
    const auto terms = [](int count) { return QStringList(count, "qty * price").join(" + ").toStdString(); };
    editor.openChain(fmt::format(R"([{{"id": "a", "type": "readCsv", "path": "orders.csv"}},
        {{"id": "b", "type": "compute", "fields": [{{"name": "x", "expression": "{}"}},
                                                   {{"name": "y", "expression": "{}"}}]}}])",
                                 terms(14), terms(90)));
    editor.doubleClickAt(editor.header("b"));
    editor.waitForRows("|x|y");
    editor.picture("long-expression");
    const auto* fitting = editor.field("fields[0].expression")->findChild<QPlainTextEdit*>();
    QVERIFY(fitting->document()->firstBlock().lineCount() > 1);
    for (const QTextCursor::MoveOperation end : {QTextCursor::Start, QTextCursor::End}) {
        QTextCursor cursor = fitting->textCursor();
        cursor.movePosition(end);
        QVERIFY(fitting->viewport()->rect().contains(fitting->cursorRect(cursor)));
    }
    QVERIFY(
        editor.field("fields[1].expression")->findChild<QPlainTextEdit*>()->verticalScrollBar()->isVisible());
}

void LegibilityTest::tellsKeptColumnsFromDroppedOnes() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "select", "drop": ["id"]}, {"id": "c", "type": "select", "columns": ["qty"]},
        {"id": "d", "type": "select", "rename": {"qty": "n"}}])");
    QCOMPARE(editor.scene().nodes().at("b")->look().subtitle, "Select · Drop: id");
    QCOMPARE(editor.scene().nodes().at("c")->look().subtitle, "Select · Keep: qty");
    QCOMPARE(editor.scene().nodes().at("d")->look().subtitle, "Select · Rename: qty");
}

void LegibilityTest::showsAJoinsMatchRate() {
    EditorDriver editor;
    editor.openText(
        R"({"version": 1, "nodes": [{"id": "a", "type": "readCsv", "config": {"path": "orders.csv"}},
        {"id": "b", "type": "join", "config": {"keys": [{"left": "id", "right": "id"}]}}],
        "edges": [{"from": "a.out", "to": "b.left"}, {"from": "a.out", "to": "b.right"}]})");
    editor.doubleClickAt(editor.header("b"));
    editor.waitForWords("100% matched");
    editor.picture("join-dialog");
    for (const QLabel* label : editor.front()->findChildren<QLabel*>()) {
        if (label->text().contains("% matched"))
            QTRY_VERIFY(label->width() >= label->fontMetrics().horizontalAdvance(label->text()));
    }
}

void LegibilityTest::keepsRoomForTheCanvas() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}])");
    editor.window->resize(editor.window->minimumSize());
    QTRY_VERIFY(editor.page().workArea().height() < 600);
    editor.picture("small-window");
    QVERIFY(editor.canvas().height() >= 200);
}

void LegibilityTest::keepsANewNodeClearOfTheMinimap() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"}])");
    Canvas& canvas = editor.canvas();
    const QList<QWidget*> parts = canvas.findChildren<QWidget*>();
    const auto found = std::ranges::find(parts, QString("Minimap"), &QWidget::accessibleName);
    QVERIFY(found != parts.end());
    const QRect minimap = (*found)->geometry();
    QMimeData limit;
    limit.setData(nodeTypeMime, "limit");
    editor.drop(limit, canvas.mapToScene(minimap.topLeft()));
    for (int added = 0; added < 3; ++added) {
        const QRect card =
            canvas.mapFromScene(editor.scene().soleSelected<NodeItem>()->cardRect()).boundingRect();
        QVERIFY(canvas.viewport()->rect().contains(card));
        QVERIFY(!card.intersects(minimap));
        editor.press(Qt::Key_Tab);
        editor.type("limit");
        editor.press(Qt::Key_Return);
    }
}

void LegibilityTest::namesNodesWhenZoomedOut() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "filter", "condition": "qty > 1"}, {"id": "c", "type": "writeCsv", "path": "o.csv"}])");
    editor.flow().edit("rename", [](FlowEdit& edit) {
        edit.rename("a", "Orders of this month");
        edit.rename("b", "Hill");
    });
    for (const double zoom : {0.55, 0.37, 0.22}) {
        editor.canvas().setZoom(zoom);
        editor.picture(QString("zoom-%1").arg(zoom * 100));
        const QRect inside =
            editor.canvas()
                .mapFromScene(editor.scene().nodes().at("b")->cardRect().adjusted(20, 8, -20, -8))
                .boundingRect();
        const QImage card = editor.canvas().viewport()->grab(inside).toImage();
        std::set<int> linesWithInk;
        for (int pixel = 0; pixel < card.width() * card.height(); ++pixel) {
            if (card.pixelColor(pixel % card.width(), pixel / card.width()).lightness() < 150)
                linesWithInk.insert(pixel / card.width());
        }
        QVERIFY2(linesWithInk.size() >= 7, qPrintable(QString::number(zoom)));
    }
}

void LegibilityTest::drawsNoIconWithoutRoom() {
    QTest::failOnWarning(QRegularExpression("QPainter"));
    QVERIFY(icon("search").pixmap(0, 0).isNull());
}

ROWFLOW_SUITE(LegibilityTest)

}

#include "legibility_test.moc"
