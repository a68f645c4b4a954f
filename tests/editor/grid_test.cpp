#include "app/editor/forms/clause_picker.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/grid/column_header.h"
#include "app/editor/model/wording.h"
#include "tests/editor/editor_driver.h"

#include <QApplication>

namespace rowflow::test {

/// Work in the grid, and the steps that it adds to the flow.
class GridTest : public QObject {
    Q_OBJECT
private slots:
    void groupsThousandsOfQuantities();
    void arrangesWithoutChangingTheFlow();
    void aBarOfTheProfileFilters();
    void aFilterTakesValuesAsTheyAreShown();
    void aStepWorksOnTheView();
    void aBranchCoversNoWire();
    void asksBeforeAnExportThatLacksRows();
    void sumsNoDifferentUnits();
    void labelsEachBar();
    void theSidePanesSayWhatTheyDo();
    void aMenuHasEachMnemonicOnce();
    void sumsTheSelection();
    void exportsWhatIsShown();
    void chartsAResult();
    void aColumnsMenuAddsTheStep_data();
    void aColumnsMenuAddsTheStep();
    void picksAConditionInTheForm();
    void aLookupTakesAFileInPlace();
    void aFirstLookupTakesFewClicks();
};

namespace {

void openShops(EditorDriver& editor) {
    std::string text = "id,day,shop,tags,amount\n";
    for (int row = 1; row <= 3000; ++row)
        text += fmt::format("{},2026-{:02}-{:02},{},\"a;t{}\",{}\n", row, row % 12 + 1, row % 28 + 1,
                            std::array{"Rome", "Oslo", "Lyon ", ""}[row % 11 % 4], row % 3,
                            row * 37 % 5000 + (row % 4) * 0.25);
    editor.folder.write("shops.csv", text);
    editor.openChain(
        R"([{"id": "a", "type": "readCsv", "path": "shops.csv"}, {"id": "w", "type": "writeCsv", "path": "o.csv"}])");
}

template <class Widget>
Widget* named(const QWidget& parent, const QString& name) {
    const QList<Widget*> all = parent.findChildren<Widget*>();
    return *std::ranges::find_if(
        all, [&](const Widget* own) { return own->accessibleName() == name && own->isVisible(); });
}

const ChartPane& chartPaneOf(const EditorDriver& editor) {
    const QList<QFrame*> frames = editor.pane().findChildren<QFrame*>();
    return *dynamic_cast<ChartPane*>(
        *std::ranges::find_if(frames, [](QFrame* own) { return dynamic_cast<ChartPane*>(own); }));
}

void writeWorkbook(const EditorDriver& editor) {
    const FlowFolder::Outcome outcome = editor.folder.run(chainOf(R"([
        {"type": "rows", "columns": ["order", "customer", "amount"],
         "rows": [[1, "ADA", 5], [2, "bo ", 7], [3, "cy", 9], [4, "di", 2], [5, "nobody", 4], [6, "cy", 1], [7, "ed", 3]]},
        {"type": "writeExcel", "path": "book.xlsx", "sheet": "Orders"},
        {"type": "rows", "columns": ["customer", "city"],
         "rows": [["ada", "Rome"], ["bo", "Oslo"], ["cy", "Lyon"], ["di", "Bern"], ["ed", "Graz"]]},
        {"type": "writeExcel", "path": "book.xlsx", "sheet": "Customers"}])"));
    COMPARE_TEXT(outcome.message, "");
}

std::string sheetOf(const EditorDriver& editor, const std::string& file, const std::string& sheet) {
    editor.folder.run(chainOf(fmt::format(R"([{{"type": "readExcel", "path": "{}", "sheet": "{}"}},
                                             {{"type": "writeCsv", "path": "sheet.csv"}}])",
                                          file, sheet)));
    return editor.folder.read("sheet.csv");
}

}

void GridTest::groupsThousandsOfQuantities() {
    QCOMPARE(withThousands("-1234567.1234") + ' ' + withThousands("999") + ' ' + withThousands("01234") +
                 ' ' + withThousands("$1234"),
             "-1,234,567.1234 999 01234 $1234");
    QVERIFY(holdsQuantities({"paid", {Type::Int}}) && !holdsQuantities({"customer_id", {Type::Int}}));
}

void GridTest::arrangesWithoutChangingTheFlow() {
    EditorDriver editor;
    openShops(editor);
    editor.choose("shop", 0, {});
    editor.picture("cell-menu");
    editor.clickEntry("Show Only This Value");
    editor.cell("amount", -1);
    const QPoint sortButton = ColumnHeader::sortButton(editor.pane().grid->rectOf({4, -1})).center();
    EditorDriver::click(editor.pane().grid->viewport(), sortButton);
    QTest::qWait(QApplication::doubleClickInterval() / 4);
    EditorDriver::click(editor.pane().grid->viewport(), sortButton);
    editor.press(Qt::CTRL | Qt::SHIFT | Qt::Key_F);
    editor.type("T2");
    editor.waitForWords("273 of 3,000 rows");
    editor.choose("amount", -1, {"Filter…"});
    editor.picture("filter-popup");
    named<QComboBox>(*editor.front(), "What to pick")->setCurrentText("is less than");
    editor.type("4000");
    editor.press(Qt::Key_Return);
    editor.waitUntilIdle();
    editor.picture("arranged");
    const std::string shown = editor.rows();
    QVERIFY(shown.find("|Oslo|a;t2|39") < 60);
    QVERIFY(!editor.flow().isModified());

    editor.clickButton("Add to the flow");
    editor.waitUntilIdle();
    COMPARE_TEXT(editor.wires(), "a.out>filter.in filter.out>sort.in sort.out>w.in");
    QVERIFY(editor.pane().table.arrangement() == Arrangement());
    COMPARE_TEXT(editor.rows(), shown);
    QCOMPARE(editor.flow().history().index(), 1);
}

void GridTest::aBarOfTheProfileFilters() {
    EditorDriver editor;
    openShops(editor);
    for (const char* column : {"shop", "amount", "day"}) {
        editor.choose(column, -1, {"Profile"});
        editor.waitForWords("3,000 rows: ");
        editor.picture(QString("profile-") + column);
        auto* bars = named<QListWidget>(editor.pane(), "Bars");
        const uint64_t rows = bars->item(1)->data(Qt::UserRole + 1).toULongLong();
        EditorDriver::click(bars->viewport(), bars->visualItemRect(bars->item(1)).center());
        editor.waitForWords(groupedNumber(rows) + " of 3,000 rows");
        editor.clickButton("Clear");
    }
}

void GridTest::aFilterTakesValuesAsTheyAreShown() {
    EditorDriver editor;
    editor.folder.write("few.csv", "id,amount\n1,5.00\n2,1000.00\n3,1500.00\n");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "few.csv"}])");
    editor.choose("amount", -1, {"Filter…"});
    auto* tests = named<QComboBox>(*editor.front(), "What to pick");
    tests->setFocus();
    tests->setCurrentText("is at most");
    tests->showPopup();
    editor.press(Qt::Key_Down);
    editor.press(Qt::Key_Return);
    QCOMPARE(tests->currentText(), "is more than");
    QVERIFY(editor.pane().table.arrangement() == Arrangement());
    editor.type("1,0");
    editor.press(Qt::Key_Return);
    editor.waitForWords("Type a number");
    editor.picture("filter-refused");
    editor.type("00");
    editor.press(Qt::Key_Return);
    editor.waitUntilIdle();
    COMPARE_TEXT(editor.rows(), "id|amount\n3|1500.00");
}

void GridTest::aStepWorksOnTheView() {
    EditorDriver editor;
    editor.folder.write("few.csv", "day,shop,paid\n2026-01-03,a,1.5\n2026-01-01,a,2.5\n2026-01-02,b,4.5\n");
    editor.openChain(
        R"([{"id": "a", "type": "readCsv", "path": "few.csv"}, {"id": "w", "type": "writeCsv", "path": "o.csv"}])");
    editor.choose("day", 0, {"Hide This Value"});
    editor.waitUntilIdle();
    editor.choose("shop", -1, {"Group By"});
    editor.waitForRows("shop|rows|total_paid\na|1|2.5\nb|1|4.5");
    COMPARE_TEXT(editor.wires(), "a.out>filter.in a.out>w.in filter.out>aggregate.in");

    editor.flow().history().undo();
    editor.clickAt(editor.header("a"));
    editor.waitForRows("2026-01-03");
    editor.choose("day", -1, {"Sort Ascending"});
    editor.waitUntilIdle();
    editor.choose("paid", -1, {"Running Total"});
    editor.waitForRows("2026-01-01|a|2.5|2.5\n2026-01-02|b|4.5|7.0\n2026-01-03|a|1.5|8.5");
    editor.waitForWords("Later nodes get the view's order too.");
    COMPARE_TEXT(editor.wires(), "a.out>sort.in compute.out>w.in sort.out>compute.in");

    editor.choose("shop", 1, {"Hide This Value"});
    editor.waitUntilIdle();
    editor.choose("paid", -1, {"Rank"});
    editor.waitForRows("2.5|2.5|1\n2026-01-03|a|1.5|8.5|2");
    QVERIFY(editor.wires().find("compute.out>w.in") != std::string::npos);
}

void GridTest::aBranchCoversNoWire() {
    EditorDriver editor;
    editor.openText(R"({"version": 1, "nodes": [
        {"id": "a", "type": "readCsv", "position": [0, 0], "config": {"path": "orders.csv"}},
        {"id": "w", "type": "writeCsv", "position": [560, 0], "config": {"path": "all.csv"}}],
        "edges": [{"from": "a.out", "to": "w.in"}]})");
    editor.clickAt(editor.header("a"));
    editor.waitForRows("nobody");
    editor.choose("id", 0, {"Hide This Value"});
    editor.waitUntilIdle();
    editor.clickButton("Write to…");
    editor.chooseFile("part.xlsx");
    QTRY_COMPARE(editor.document().nodes.size(), 4);
    editor.waitUntilIdle();
    editor.picture("branch");
    QVERIFY(positionOf(*editor.document().findNode("filter")).y() > NodeShape::headerHeight);
}

void GridTest::asksBeforeAnExportThatLacksRows() {
    EditorDriver editor;
    editor.folder.write("bad.csv", "qty\n2\nx\n1\n1\n");
    editor.openChain(R"~([{"id": "a", "type": "readCsv", "path": "bad.csv"},
        {"id": "b", "type": "compute", "fields": [{"name": "t", "expression": "qty * 2"}]},
        {"id": "c", "type": "aggregate", "fields": [{"name": "s", "expression": "SUM(t)"}]}])~");
    editor.clickAt(editor.header("c"));
    editor.waitForRows("s\n8");
    editor.waitUntilIdle();
    editor.clickButton("Export…");
    editor.waitForWords("rows are missing");
    editor.picture("export-lacks-rows");
    editor.clickButton("Export anyway");
    editor.chooseFile("total.csv");
    editor.waitForWords("Exported 1 row to total.csv, without the rows that failed.");
}

void GridTest::sumsNoDifferentUnits() {
    EditorDriver editor;
    editor.folder.write("few.csv", "net,tax,eur\n$10.00,$1.00,€5.00\n$20.00,$2.00,€6.00\n");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "few.csv"}])");
    EditorDriver::click(editor.pane().grid->viewport(), editor.cell("net", 0));
    editor.press(Qt::SHIFT | Qt::Key_Right);
    editor.waitForWords("Count 2 · Sum 11.00");
    editor.press(Qt::SHIFT | Qt::Key_Right);
    editor.waitForWords("Count 3 · No sum: the units differ");
}

void GridTest::labelsEachBar() {
    EditorDriver editor;
    std::string text = "shop,paid\n";
    for (int row = 10; row < 50; ++row)
        text += fmt::format("Shop {0},{0}.5\n", row);
    editor.folder.write("forty.csv", text);
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "forty.csv"}])");
    editor.clickButton("Chart");
    const ChartPane& pane = chartPaneOf(editor);
    QTRY_COMPARE(pane.chart().points.size(), 40);
    editor.picture("chart-forty");
    pane.save(toQt(editor.folder.path("chart.svg")));
    QCOMPARE(toQt(editor.folder.read("chart.svg")).count("Shop "), 40);
}

void GridTest::theSidePanesSayWhatTheyDo() {
    EditorDriver editor;
    std::string text = "at,paid\n";
    for (int day = 1; day <= 28; ++day)
        text += fmt::format("2026-01-{:02}T23:30:00-05:00,{}\n", day, day == 9 ? "oops" : "1.5");
    editor.folder.write("late.csv", text);
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "late.csv"}])");
    editor.choose("at", -1, {"Profile"});
    editor.waitForWords("cut at midnight UTC");
    editor.clickButton("Chart");
    editor.waitForWords(R"("Sum of paid": "oops" in column "paid" is not a number)");
    EditorDriver::click(editor.pane().grid->viewport(), editor.cell("paid", -1));
    editor.waitForWords("Count 28 · No sum: some cells cannot be added");
}

void GridTest::aMenuHasEachMnemonicOnce() {
    EditorDriver editor;
    openShops(editor);
    editor.choose("amount", 0, {});
    QTRY_VERIFY(QApplication::activePopupWidget());
    QList<QKeySequence> taken;
    for (const QAction* action : QApplication::activePopupWidget()->actions()) {
        const QKeySequence key = QKeySequence::mnemonic(action->text());
        QVERIFY2(key.isEmpty() || !taken.contains(key), qPrintable(action->text()));
        taken << key;
    }
    editor.clickEntry("Rename…");
    editor.waitForWords("The new name");
    QVERIFY(editor.front()->width() >= 380);
}

void GridTest::sumsTheSelection() {
    EditorDriver editor;
    openShops(editor);
    EditorDriver::click(editor.pane().grid->viewport(), editor.cell("amount", 0));
    editor.press(Qt::SHIFT | Qt::Key_Down);
    editor.press(Qt::SHIFT | Qt::Key_Down);
    editor.waitForWords("Count 3 · Sum 223.5");
    editor.picture("selection");
    EditorDriver::click(editor.pane().grid->viewport(), editor.cell("id", -1));
    editor.waitForWords("Count 3,000 · Sum 4,501,500");
}

void GridTest::exportsWhatIsShown() {
    EditorDriver editor;
    editor.folder.write("notes.csv", "n,note\n1,=SUM(A1:A9)\n3,b\n2,c\n");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "notes.csv"}])");
    editor.choose("note", 1, {"Hide This Value"});
    editor.choose("n", -1, {"Sort Descending"});
    editor.waitUntilIdle();
    editor.clickButton("Export…");
    editor.chooseFile("shown");
    editor.waitForWords("Exported 2 rows to shown.csv");
    COMPARE_TEXT(editor.folder.read("shown.csv"), "\xEF\xBB\xBFn,note\n2,c\n1,'=SUM(A1:A9)\n");
    editor.page().workArea().results->data->exportTo(toQt(editor.folder.path("notes.csv")));
    editor.waitForWords("The flow needs notes.csv");
}

void GridTest::chartsAResult() {
    EditorDriver editor;
    openShops(editor);
    editor.clickButton("Chart");
    const ChartPane& pane = chartPaneOf(editor);
    QTRY_COMPARE(pane.chart().title, "Sum of amount by month of day");
    QCOMPARE(pane.chart().points.size(), 12);
    editor.picture("chart-bars");
    named<QComboBox>(pane, "Kind of chart")->setFocus();
    editor.press(Qt::Key_Down);
    QTRY_COMPARE(pane.chart().points.size(), 84);
    editor.picture("chart-line");
    editor.clickButton("Save as a picture…");
    editor.chooseFile("chart.png");
    QCOMPARE(QImage(toQt(editor.folder.path("chart.png"))).size(), QSize(1600, 900));
    pane.save(toQt(editor.folder.path("chart.svg")));
    QVERIFY(editor.folder.read("chart.svg").find("Sum of amount by day") != std::string::npos);
}

void GridTest::aColumnsMenuAddsTheStep_data() {
    QTest::addColumn<QString>("column");
    QTest::addColumn<QString>("entries");
    QTest::addColumn<QString>("rows");
    const auto step = [](const char* column, const char* entries, const char* rows) {
        QTest::newRow(entries) << column << entries << rows;
    };
    step("the shop", "Keep This Value", "the shop|tags|sum\n Rome|a;b|10.5\n Rome|e|4");
    step("the shop", "Exclude This Value", "the shop|tags|sum\nNULL|c;d|9");
    step("sum", "Sort/Ascending", "the shop|tags|sum\n Rome|e|4\nNULL|c;d|9\n Rome|a;b|10.5");
    step("tags", "Remove", "the shop|sum\n Rome|10.5\nNULL|9\n Rome|4");
    step("sum", "Change Type/Text", "the shop|tags|sum\n Rome|a;b|10.5\nNULL|c;d|9\n Rome|e|4");
    step("the shop", "Trim", "the shop|tags|sum\nRome|a;b|10.5\nNULL|c;d|9\nRome|e|4");
    step("tags", "Split/Into Columns",
         "the shop|tags_1|tags_2|sum\n Rome|a|b|10.5\nNULL|c|d|9\n Rome|e|NULL|4");
    step("tags", "Split/Into Rows",
         "the shop|tags|sum\n Rome|a|10.5\n Rome|b|10.5\nNULL|c|9\nNULL|d|9\n Rome|e|4");
    step("the shop", "Fill Down", "the shop|tags|sum\n Rome|a;b|10.5\n Rome|c;d|9\n Rome|e|4");
    step("the shop", "Group By", "the shop|rows|total_sum\n Rome|2|14.5\nNULL|1|9");
    step("tags", "Pivot…", "a;b|c;d|e\n10.5|9|4");
    step("sum", "Running Total",
         "the shop|tags|sum|running_sum\n Rome|a;b|10.5|10.5\nNULL|c;d|9|19.5\n Rome|e|4|23.5");
    step("sum", "Rank", "the shop|tags|sum|sum_rank\n Rome|a;b|10.5|1\nNULL|c;d|9|2\n Rome|e|4|3");
}

void GridTest::aColumnsMenuAddsTheStep() {
    QFETCH(const QString, column);
    QFETCH(const QString, entries);
    QFETCH(const QString, rows);
    EditorDriver editor;
    editor.folder.write("few.csv", "the shop,tags,sum\n\" Rome\",a;b,10.5\n,c;d,9\n\" Rome\",e,4\n");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "few.csv"}])");
    editor.choose(column.toStdString(), 0, entries.split('/'));
    QCOMPARE(editor.document().nodes.size(), 2);
    editor.waitUntilIdle();
    QTRY_COMPARE(toQt(editor.rows()), rows);
    QVERIFY(editor.page().previewer.findings().empty());
}

void GridTest::picksAConditionInTheForm() {
    EditorDriver editor;
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "orders.csv"},
        {"id": "b", "type": "filter", "condition": "id = 1 OR id = 3"}, {"id": "c", "type": "aggregate", "groupBy": ["country"], "fields": [{"name": "most"}]}])");
    editor.doubleClickAt(editor.header("b"));
    editor.waitForRows("nobody");
    named<QComboBox>(*editor.front(), "Column to pick")->setCurrentText("email");
    named<QComboBox>(*editor.front(), "What to pick")->setCurrentText("contains");
    EditorDriver::click(named<QLineEdit>(*editor.front(), "Value to pick"));
    editor.type("ada");
    editor.press(Qt::Key_Return);
    editor.picture("picker-filter");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.configOf("b"), R"({"condition":"(id = 1 OR id = 3) AND email ILIKE '%ada%'"})");

    editor.doubleClickAt(editor.header("c"));
    editor.waitForRows("Ada");
    editor.picture("picker-aggregate");
    named<QComboBox>(*editor.front(), "Column to pick")->setCurrentText("price");
    named<QComboBox>(*editor.front(), "What to pick")->setCurrentText("Greatest");
    editor.clickButton("Use");
    editor.waitForRows("country|most\nDE|12.50");
}

void GridTest::aLookupTakesAFileInPlace() {
    EditorDriver editor;
    writeWorkbook(editor);
    editor.folder.write("who.csv", "customer\ncy\n");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "who.csv"},
        {"id": "b", "type": "lookup", "keys": [{"expression": "customer", "column": "customer"}]}])");
    editor.doubleClickAt(editor.header("b"));
    editor.clickButton("File…");
    editor.chooseFile("book.xlsx");
    QTRY_VERIFY(QApplication::activePopupWidget());
    editor.picture("sheets");
    editor.press(Qt::Key_Down);
    editor.press(Qt::Key_Return);
    editor.waitForRows("customer|city\ncy|Lyon");
    editor.picture("lookup-file");
    editor.clickButton("Apply");
    COMPARE_TEXT(editor.document().connections["book"].compact(), R"({"type":"file","path":"book.xlsx"})");
    COMPARE_TEXT(editor.document().findNode("b")->config["table"].text(), "Customers");
}

void GridTest::aFirstLookupTakesFewClicks() {
    EditorDriver editor;
    writeWorkbook(editor);
    EditorDriver::mouseActions = 0;
    editor.clickButton("Open…", editor.window->findChild<WelcomePage*>());
    editor.chooseFile("book.xlsx");
    editor.waitForRows("order|customer|amount");
    editor.choose("customer", -1, {"Look Up In"});
    editor.picture("look-up-in");
    editor.clickEntry("book.xlsx › Customers");
    // Letter case and stray spaces are mended by the key that is found, and the rest is explained.
    editor.waitForWords("85.7% matched");
    editor.waitUntilIdle();
    editor.waitForWords("Matched on LOWER(TRIM(customer)) = customer.");
    editor.picture("first-lookup");
    editor.clickAt(editor.scene().nodes().at("lookup")->rateRect().center());
    editor.waitForWords("7 rows: 6 matched");
    editor.picture("first-misses");
    QTabBar* tabs = editor.page().workArea().results->tabBar();
    EditorDriver::click(tabs, tabs->tabRect(ResultsPanel::Data).center());
    editor.choose("city", 4, {"Hide This Value"});
    editor.waitForWords("6 of 7 rows");
    editor.clickButton("Write to…");
    editor.chooseFile("result.xlsx");
    editor.clickAt(editor.output("lookup", "unmatched"));
    editor.waitForRows("amount\n5|nobody|4");
    editor.clickButton("Write to…");
    editor.press(Qt::Key_Return);
    editor.clickButton("Run");
    editor.waitForWords("Wrote result.xlsx");
    editor.picture("first-result");
    COMPARE_TEXT(sheetOf(editor, "result.xlsx", "Result"),
                 "order,customer,amount,city\n1,ADA,5,Rome\n2,bo "
                 ",7,Oslo\n3,cy,9,Lyon\n4,di,2,Bern\n6,cy,1,Lyon\n7,ed,3,Graz\n");
    COMPARE_TEXT(sheetOf(editor, "result.xlsx", "Unmatched"), "order,customer,amount\n5,nobody,4\n");
    qInfo("%d mouse actions", EditorDriver::mouseActions);
    QVERIFY(EditorDriver::mouseActions <= 15);
}

ROWFLOW_SUITE(GridTest)

}

#include "grid_test.moc"
