#include "app/editor/model/wording.h"
#include "app/editor/review/text_difference.h"
#include "app/editor/window/work_area.h"
#include "tests/editor/editor_driver.h"

namespace rowflow::test {
namespace {

void openNames(EditorDriver& editor, const std::string& keyOperator = "similar") {
    editor.folder.write("typed.csv", "name\nStark Industires\nNorthwind\nNorthwind\nNorthwind\nHarbor Hotel\n"
                                     "Harbor Hotel\nGlobex Corporation\nQuux\n");
    editor.folder.write("firms.csv", "firm,id\nStark Industries,1\nNorthwind Traders,2\nNorthwind Foods,3\n"
                                     "Harbor Hotel 1,4\nHarbor Hotel 2,5\nGlobex Corporation,6\nInitech,7\n");
    editor.openChain(R"([{"id": "firms", "type": "readCsv", "path": "firms.csv"},
        {"id": "a", "type": "readCsv", "path": "typed.csv"},
        {"id": "b", "type": "lookup", "fields": ["id"], "from": {"in": "a.out", "reference": "firms.out"},
         "keys": [{"expression": "name", "column": "firm", "operator": ")" +
                     keyOperator + R"("}]}, {"id": "c", "type": "writeCsv", "path": "out.csv"}])");
    editor.canvas().goTo("b");
    editor.waitUntilIdle();
}

ReviewPane& openReview(const EditorDriver& editor) {
    editor.press(Qt::ALT | Qt::Key_5);
    editor.waitForWords("keys in doubt");
    return *editor.page().workArea().results->review;
}

std::string runSaved(EditorDriver& editor) {
    editor.press(Qt::CTRL | Qt::Key_S);
    return editor.folder.run(loadFlow(editor.folder.path("test.flow.json"))).succeeded()
               ? editor.folder.read("out.csv")
               : "failed";
}

}

class ReviewTest : public QObject {
    Q_OBJECT
private slots:
    void marksDifferences_data();
    void marksDifferences();
    void decisionsHoldInARun();
    void theSliderForecastsTheMatchRate();
    void aDecisionThatCannotBeSavedIsNotShown();
    void theTabComesWithASimilarKey();
};

void ReviewTest::marksDifferences_data() {
    QTest::addColumn<QString>("first");
    QTest::addColumn<QString>("second");
    QTest::addColumn<QString>("marked");
    QTest::newRow("order and case") << "SMITH, John"
                                    << "john smith"
                                    << "|";
    QTest::newRow("typo") << "Jonson Ltd"
                          << "Johnson Ltd"
                          << "|h";
    QTest::newRow("other word") << "Acme North"
                                << "Acme Foods Inc"
                                << "North|FoodsInc";
    QTest::newRow("number") << "Hotel 101"
                            << "Hotel 102"
                            << "1|2";
    QTest::newRow("abbreviation") << "Corp."
                                  << "Corporation"
                                  << "|oration";
    QTest::newRow("no spaces") << "北京大学"
                               << "南京大学"
                               << "北|南";
    QTest::newRow("empty") << ""
                           << "a"
                           << "|a";
}

void ReviewTest::marksDifferences() {
    QFETCH(const QString, first);
    QFETCH(const QString, second);
    QFETCH(const QString, marked);
    const auto marks = differingCharacters(first, second);
    const auto under = [](const QString& text, const QBitArray& bits) {
        QString letters;
        for (qsizetype at = 0; at < text.size(); ++at)
            letters += bits[at] ? text.mid(at, 1) : "";
        return letters;
    };
    QCOMPARE(under(first, marks[0]) + '|' + under(second, marks[1]), marked);
}

void ReviewTest::decisionsHoldInARun() {
    EditorDriver editor;
    editor.folder.write("test-decisions.csv", "of another flow");
    openNames(editor);
    ReviewPane& pane = openReview(editor);
    const std::vector<DoubtfulPair> pairs = pane.table->pairs();
    QCOMPARE(pairs.size(), 4);
    QCOMPARE(pairs[0].rows, 3);
    const auto lineOf = [&](size_t pair, const char* match) {
        return fmt::format("{},{},{}\n", pairs[pair].texts.first, pairs[pair].texts.second, match);
    };
    const std::string header = "key,candidate,match\n";

    // Accepting skips the key's other candidate, and no key press waits for the scores.
    editor.press(Qt::Key_Y);
    editor.press(Qt::Key_N);
    COMPARE_TEXT(editor.folder.read("test-decisions-2.csv"), header + lineOf(0, "true") + lineOf(2, "false"));
    editor.waitForWords("1 key in doubt, in 2 rows");
    editor.picture("review");
    QCOMPARE(pane.table->pairs().size(), 4);
    QVERIFY(pane.table->currentPair()->texts == pairs[3].texts);

    editor.press(Qt::Key_N);
    editor.press(Qt::Key_Y);
    editor.press(Qt::CTRL | Qt::Key_Z);
    COMPARE_TEXT(editor.folder.read("test-decisions-2.csv"), header + lineOf(0, "true") + lineOf(2, "false"));
    pane.table->selectRow(2);
    editor.press(Qt::Key_Backspace);
    pane.table->selectRow(1);
    editor.press(Qt::Key_Y);
    COMPARE_TEXT(editor.folder.read("test-decisions-2.csv"), header + lineOf(1, "true"));
    const std::string row = "Northwind," + pairs[1].fields.toStdString() + '\n';
    COMPARE_TEXT(runSaved(editor), "name,id\nStark Industires,1\n" + row + row + row +
                                       "Harbor Hotel,\nHarbor Hotel,\nGlobex Corporation,6\nQuux,\n");
    COMPARE_TEXT(editor.folder.read("test-decisions.csv"), "of another flow");
    editor.press(Qt::ALT | Qt::Key_1);
    editor.waitForWords("62.5% matched");
}

void ReviewTest::theSliderForecastsTheMatchRate() {
    EditorDriver editor;
    openNames(editor);
    const FlowDocument before = editor.document();
    ReviewPane& pane = openReview(editor);
    std::set<QString> rates;
    for (const int x : {pane.slider->width() - 1, 1, pane.slider->width() / 3}) {
        QTest::mousePress(pane.slider, Qt::LeftButton, {}, {x, 10});
        const QString forecast = toQt(percentText(pane.slider->matchRate()));
        QVERIFY(editor.words().contains(forecast + " match"));
        QTest::mouseRelease(pane.slider, Qt::LeftButton, {}, {x, 10});
        editor.waitUntilIdle();
        waitUntil([&] { return !pane.isBusy(); }, "the review");
        QCOMPARE(editor.page().workArea().results->data->rows->rows().figures.front(), forecast + " matched");
        rates.insert(forecast);
    }
    QVERIFY(rates.size() > 1);
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(editor.document() == before);
}

void ReviewTest::aDecisionThatCannotBeSavedIsNotShown() {
    EditorDriver editor;
    openNames(editor);
    editor.flow().edit("set", [](FlowEdit& edit) { edit.set("b", "decisions", "decided.csv"); });
    const ReviewPane& pane = openReview(editor);
    editor.folder.write("decided.csv", "other,columns\n1,2\n");
    editor.press(Qt::Key_Y);
    editor.waitForWords("The decision was not saved");
    QVERIFY(pane.table->verdicts().empty());
}

void ReviewTest::theTabComesWithASimilarKey() {
    EditorDriver editor;
    openNames(editor, "=");
    const ResultsPanel& results = *editor.page().workArea().results;
    QVERIFY(!results.isTabVisible(ResultsPanel::Review));
    editor.press(Qt::Key_F8);
    editor.waitForWords("similar");
    editor.picture("misses-similar");
    editor.folder.write("firms.csv", editor.folder.read("firms.csv") + "Quux,8\n");
    editor.waitForWords("2 matched");
    editor.clickButton("Apply");
    openReview(editor);
    editor.press(Qt::CTRL | Qt::Key_Z);
    QVERIFY(!results.isTabVisible(ResultsPanel::Review));
    QCOMPARE(results.currentIndex(), ResultsPanel::Data);
}

ROWFLOW_SUITE(ReviewTest)

}

#include "review_test.moc"
