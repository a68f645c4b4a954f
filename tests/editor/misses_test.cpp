#include "analysis/diagnosis_words.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"
#include "tests/support/planted_misses.h"

#include <QApplication>
#include <QComboBox>

namespace rowflow::test {
namespace {

DiagnosisPane& paneOf(const EditorDriver& editor) {
    return *editor.page().workArea().results->diagnosis;
}

const Diagnosis& awaitDiagnosis(const EditorDriver& editor) {
    waitUntil([&] { return paneOf(editor).diagnosis() != nullptr; }, "the diagnosis");
    QTest::qWait(20);
    return *paneOf(editor).diagnosis();
}

QTreeWidget& causesIn(const EditorDriver& editor) {
    const QList<QTreeWidget*> trees = paneOf(editor).findChildren<QTreeWidget*>();
    return **std::ranges::find(trees, "Causes", &QWidget::accessibleName);
}

void chooseCause(const EditorDriver& editor, int row) {
    QTreeWidget& list = causesIn(editor);
    list.scrollToItem(list.topLevelItem(row));
    EditorDriver::click(list.viewport(), list.visualItemRect(list.topLevelItem(row)).center());
}

/// Runs the flow.
double matchRateOfRun(const EditorDriver& editor) {
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForRun();
    const std::vector<NodeFigures>& figures = editor.page().runner.figures();
    return std::ranges::find(figures, "m", &NodeFigures::id)->matchRate.value_or(0);
}

}

class MissesTest : public QObject {
    Q_OBJECT
private slots:
    void plantedMissesAreShownAndEachFixGivesItsForecast();
    void keysAreSuggestedForANewJoin();
    void keysAreSuggestedInTheForm();
    void theFormOfALookupOffersItsWiredTable();
    void aRunSumsUpACompare();
    void anUntrustedServerIsNotContacted();
};

void MissesTest::plantedMissesAreShownAndEachFixGivesItsForecast() {
    EditorDriver editor;
    plantMisses(editor.folder);
    editor.openText(formatFlow(plantedFlow(false)));
    QCOMPARE(matchRateOfRun(editor), 0.88);
    editor.clickAt(editor.scene().nodes().at("m")->rateRect().center());
    awaitDiagnosis(editor);
    editor.waitForWords("100,000 rows: 88,000 matched (88%), 12,000 missed.");
    editor.picture("misses");

    const FlowDocument before = editor.document();
    for (int row = 0; row < std::ssize(plantedCauses); ++row) {
        const PlantedCause& planted = plantedCauses[row];
        const CauseCount cause = awaitDiagnosis(editor).causes.at(row);
        COMPARE_TEXT(causesIn(editor).topLevelItem(row)->text(0).toStdString(), planted.title);
        QCOMPARE(causesIn(editor).topLevelItem(row)->text(1), groupedNumber(planted.rows));
        chooseCause(editor, row);
        QCOMPARE(editor.words().contains("Recovers"), planted.recovered > 0);
        if (planted.recovered == 0)
            continue;
        const double rate = static_cast<double>(plantedMatches + planted.recovered) / plantedRows;
        editor.waitForWords("Recovers " + counted(planted.recovered, "row") + ": " + toQt(percentText(rate)));
        editor.waitForWords(planted.mergedKeys == 0
                                ? "Changes no match"
                                : "Changes the match of " + counted(planted.changedMatches, "row") +
                                      ". Merges " + counted(planted.mergedKeys, "key"));
        editor.clickButton("Apply");
        QCOMPARE(editor.flow().history().index(), 1);
        QCOMPARE(matchRateOfRun(editor), rate);
        QCOMPARE(awaitDiagnosis(editor).today.matched, cause.fix.value_or(Fix()).forecast.matched);
        editor.press(Qt::CTRL | Qt::Key_Z);
        QVERIFY(editor.document() == before);
    }

    chooseCause(editor, static_cast<int>(plantedCauses.size()));
    editor.picture("misses-all");
    chooseCause(editor, static_cast<int>(plantedCauses.size()) + 1);
    editor.waitForWords("The table repeats 2 keys, in 4 rows.");
    editor.picture("misses-duplicates");
    auto* bar = paneOf(editor).findChild<CauseBar*>();
    EditorDriver::click(bar, bar->rectOf(Cause::Absent).center().toPoint());
    editor.waitForWords("most frequent of 110 keys");
    editor.picture("misses-absent");
    editor.clickButton("Export…");
    editor.press(Qt::Key_Return);
    editor.waitForWords("Wrote 110 absent keys");
    QVERIFY(editor.folder.read("absent-keys.csv")
                .starts_with("account,rows,nearest,edits,exact\nshpo-77x,300,shop-77x,1,"));
}

void MissesTest::keysAreSuggestedForANewJoin() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "crm", "type": "readSql", "connectionId": "crm", "table": "customers"},
                         {"id": "orders", "type": "readCsv", "path": "orders.csv"},
                         {"id": "m", "type": "join", "from": {"left": "orders.out"}}])");
    editor.clickAt(editor.header("m"));
    editor.drag(editor.output("crm"), editor.input("m", "right"));
    editor.waitForWords("66.7% overlap");
    editor.picture("suggestions");
    editor.clickButton("LOWER(TRIM(email)) = email");
    COMPARE_TEXT(editor.configOf("m"), "{\"keys\":[{\"left\":\"LOWER(TRIM(email))\",\"right\":\"email\"}]}");
    QVERIFY(!editor.words().contains("Suggested keys"));
    editor.press(Qt::Key_F8);
    editor.waitForWords("3 rows: 2 matched (66.7%), 1 missed.");
}

void MissesTest::keysAreSuggestedInTheForm() {
    EditorDriver editor;
    editor.openChain(R"([{"type": "readCsv", "path": "orders.csv"},
                         {"id": "m", "type": "lookup", "lookupConnectionId": "crm", "fields": ["name"]}])");
    editor.doubleClickAt(editor.header("m"));
    editor.fill("table", "customers");
    editor.waitForWords("66.7% overlap");
    editor.picture("suggestions-form");
    editor.clickButton("LOWER(TRIM(email)) = email");
    editor.waitForRows("1|Ada@example.com|2|12.50|DE|Ada");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.document().findNode("m")->config["keys"].compact(),
                 "[{\"expression\":\"LOWER(TRIM(email))\",\"column\":\"email\"}]");
}

void MissesTest::theFormOfALookupOffersItsWiredTable() {
    EditorDriver editor;
    editor.folder.write("people.csv", "mail,tier\nada@example.com,gold\n");
    editor.openChain(R"([{"id": "r", "type": "readCsv", "path": "people.csv"},
                         {"id": "o", "type": "readCsv", "path": "orders.csv"},
                         {"id": "m", "type": "lookup", "fields": ["tier"],
                          "from": {"in": "o.out", "reference": "r.out"}}])");
    editor.doubleClickAt(editor.header("m"));
    editor.waitForWords("overlap");
    QVERIFY(!editor.field("table")->isVisible());
    const auto* offered = editor.field("fields[0].column")->findChild<QComboBox*>();
    waitUntil([&] { return offered->findText("mail") >= 0; }, "the columns of the wire");
    editor.clickButton("LOWER(TRIM(email)) = mail");
    editor.waitForRows("1|Ada@example.com|2|12.50|DE|gold");
    editor.picture("wired-lookup-form");
}

void MissesTest::aRunSumsUpACompare() {
    EditorDriver editor;
    editor.folder.write("old.csv", "id,price\n1,5\n2,6\n");
    editor.folder.write("new.csv", "id,price,stock\n1,5.5,0\n3,7,0\n");
    editor.openChain(R"([{"id": "old", "type": "readCsv", "path": "old.csv"},
                         {"id": "new", "type": "readCsv", "path": "new.csv"},
                         {"id": "c", "type": "compare", "keys": ["id"],
                          "from": {"before": "old.out", "after": "new.out"}},
                         {"type": "writeCsv", "path": "out.csv"}])");
    editor.press(Qt::CTRL | Qt::Key_Return);
    editor.waitForRun();
    COMPARE_TEXT(editor.page().runner.figures().at(2).summary,
                 "1 added, 1 removed, 1 changed (1 in \"price\"), 0 same; only after has \"stock\"");
    editor.picture("compare-run");
    editor.doubleClickAt(editor.header("c"));
    editor.waitForRows("changed|1|5.5|0");
    editor.picture("compare-form");
}

void MissesTest::anUntrustedServerIsNotContacted() {
    EditorDriver editor;
    FlowDocument flow = chainOf(R"([{"type": "readCsv", "path": "orders.csv"},
        {"id": "m", "type": "lookup", "lookupConnectionId": "crm", "table": "customers",
         "keys": [{"expression": "email", "column": "email"}]}])");
    flow.connections = Json::object({{"crm", Json::object({{"type", "server"},
                                                           {"host", editor.folder.path("crm.db")},
                                                           {"password", "hunter2"}})}});
    editor.openText(formatFlow(flow));
    editor.clickAt(editor.header("m"));
    editor.press(Qt::Key_F8);
    editor.waitForWords("is not used until you trust this flow");
    QCOMPARE(serverLog().contacts.load(), 0);
    editor.flow().setTrusted(true);
    editor.waitForWords("3 rows: 0 matched (0%), 3 missed.");
}

ROWFLOW_SUITE(MissesTest)

}

#include "misses_test.moc"
