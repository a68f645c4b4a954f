#include "tests/nodes/file_flows.h"
#include "tests/nodes/made_workbook.h"
#include "tests/nodes/python_workbook.h"
#include "tests/support/suites.h"

#include <sys/stat.h>

#include <fstream>
#include <thread>

namespace rowflow::test {
namespace {

const std::string newRows = "item,n,day\na,2.50,2026-03-14\nb,3.25,1902-01-01\n";

FlowFolder::Outcome writeSheet(const FlowFolder& folder, const std::string& sheet,
                               const std::string& more = "") {
    folder.write("in.csv", newRows);
    return runNodes(folder, "{'type': 'readCsv', 'path': 'in.csv'}, {'id': 'w', 'type': 'writeExcel', "
                            "'path': 'book.xlsx', 'sheet': '" +
                                sheet + "'" + more + "}");
}

std::string rowsOf(const FlowFolder& folder, const std::string& sheet) {
    return rowsFrom(folder, "{'type': 'readExcel', 'path': 'book.xlsx', 'sheet': '" + sheet + "'}");
}

std::string changedParts(const FlowFolder& folder) {
    return python(
        folder,
        "print(*sorted(name for name, xml in parts('old.xlsx').items() if parts().get(name) != xml))");
}

}

class EditWorkbookTest : public QObject {
    Q_OBJECT

private slots:
    void anAddedSheetLeavesTheRestAndASecondRunAddsNothing() {
        const FlowFolder folder;
        makeBook(folder, "report.add_chart(chart())\nreport['A1'] = '=Data!B2'\n"
                         "data['B2'].number_format = '0.000 \"kg\"'\ndata.add_table(Table(1, 'T', 'A1:B2'))");
        const std::string settings = ", 'filterRow': true, 'formats': {'n': '#,##0.0'}";
        COMPARE_TEXT(writeSheet(folder, "New", settings).message, "");
        COMPARE_TEXT(changedParts(folder),
                     "[Content_Types].xml xl/_rels/workbook.xml.rels xl/styles.xml xl/workbook.xml\n");
        COMPARE_TEXT(
            python(folder,
                   "book = openpyxl.load_workbook('book.xlsx')\nnew = book['New']\n"
                   "print(*book.sheetnames, book['Data']['B2'].number_format, "
                   "new['B2'].number_format, new['A1'].font.b, new['A2'].font.b, new.auto_filter.ref)"),
            "Data Report New 0.000 \"kg\" #,##0.0 True False A1:C3\n");
        VERIFY_SAYS(python(folder, "print(part('xl/workbook.xml'))"),
                    "localSheetId=\"2\" hidden=\"1\">'New'!$A$1:$C$3<");
        const std::string first = folder.read("book.xlsx");
        COMPARE_TEXT(writeSheet(folder, "New", settings).message, "");
        QVERIFY(folder.read("book.xlsx") == first);
        COMPARE_TEXT(writeSheet(folder, "New").message, "");
        COMPARE_TEXT(
            python(
                folder,
                "print('Filter' in part('xl/worksheets/sheet3.xml'), '_Filter' in part('xl/workbook.xml'))"),
            "False False\n");
        COMPARE_TEXT(rowsOf(folder, "New"), newRows);
    }

    void aReplacedSheetKeepsAllButItsCells() {
        const FlowFolder folder;
        makeBook(folder, "data.add_chart(chart(), 'F2')\ndata['A2'].comment = Comment('why?', 'me')\n"
                         "data['A2'].hyperlink = 'http://example.com/old'\ndata.merge_cells('A3:B3')\n"
                         "data.column_dimensions['A'].width = 30.5\ndata.column_dimensions['B'].width = 2\n"
                         "data.column_dimensions.group('C', 'E')\ndata.page_setup.orientation = 'landscape'");
        for (int run = 0; run < 2; ++run) {
            VERIFY_SAYS(writeSheet(folder, "Data").json["nodes"]["w"]["warnings"].items().at(0).text(),
                        "has comments");
            COMPARE_TEXT(python(folder,
                                "data = openpyxl.load_workbook('book.xlsx')['Data']\n"
                                "print(len(data._charts), data['A2'].comment.text, data['A2'].hyperlink, "
                                "len(data.merged_cells.ranges), "
                                "data.page_setup.orientation, data.freeze_panes, 'example' in "
                                "part('xl/worksheets/_rels/sheet1.xml.rels'), "
                                "*(f'{c.min}-{c.max}:{c.width}' for c in data.column_dimensions.values()))"),
                         "1 why? None 0 landscape A2 False 1-1:30.5 2-2:9.0 3-3:13.0 4-5:13.0\n");
        }
        COMPARE_TEXT(rowsOf(folder, "Data"), newRows);
    }

    void aTableGrowsWithItsRows() {
        const FlowFolder folder;
        makeBook(folder, "data.add_table(Table(1, 'Sales', 'A1:B2'))\nreport['A1'] = 'sum'\nreport['A2'] = "
                         "'=SUM(Sales[n])'");
        COMPARE_TEXT(writeSheet(folder, "Data", ", 'filterRow': true").message, "");
        COMPARE_TEXT(
            python(folder,
                   "data = openpyxl.load_workbook('book.xlsx')['Data']\ntable = data.tables['Sales']\n"
                   "print(table.ref, table.autoFilter.ref, data.auto_filter.ref, *table.column_names)"),
            "A1:C3 A1:C3 None item n day\n");
        COMPARE_TEXT(rowsOf(folder, "Data"), newRows);
        VERIFY_SAYS(rowsOf(folder, "Report"), "cell A2 has a formula whose value was never saved");
    }

    void whatTheRowsWouldDestroyIsRefusedAtTheirNode() {
        const std::vector<std::array<std::string, 4>> cases{
            {"data['B1'] = 'x'\ndata.add_table(Table(1, 'T', 'A1:B2'))", "", "Data", "has other columns"},
            {"data.add_table(Table(1, 'T', 'A1:B3', totalsRowCount=1))", "", "Data", "has a totals row"},
            {"data.add_table(Table(1, 'T', 'B1:B2'))", "", "Data", "starts in A1"},
            {"book.create_chartsheet('Plot').add_chart(chart())", "", "plot", "may be a chart"},
            {"", "link('xl/worksheets/_rels/sheet1.xml.rels', 'pivotTable', 'p.xml')", "Data",
             "has a pivot table"}};
        for (const auto& [before, after, sheet, refusal] : cases) {
            const FlowFolder folder;
            makeBook(folder, before, after);
            const FlowFolder::Outcome outcome =
                writeSheet(folder, "Fine",
                           "}, {'id': 'second', 'type': 'writeExcel', 'path': "
                           "'book.xlsx', 'from': {'in': 'n0.out'}, 'sheet': '" +
                               sheet + "'");
            VERIFY_SAYS(outcome.message, refusal);
            VERIFY_SAYS(outcome.message, "\"second\"");
            QVERIFY(folder.read("book.xlsx") == folder.read("old.xlsx"));
        }
    }

    void aWorkbookThatCannotBeEditedIsLeftAlone() {
        const std::vector<std::pair<std::string, std::string>> cases{
            {"rewrite('xl/workbook.xml', lambda xml: xml.replace('schemas.openxmlformats.org', "
             "'purl.oclc.org/ooxml'))",
             "Strict Open XML"},
            {"link('_rels/.rels', 'origin', 'origin.sigs')", "is signed"},
            {"rewrite('xl/styles.xml', lambda xml: xml.encode('utf-16'))", "not UTF-8"},
            {"rewrite('xl/styles.xml', lambda xml: xml[:-9])", "is damaged"},
            {"rewrite('xl/worksheets/sheet1.xml', lambda xml: xml[:-9])", "is damaged"}};
        for (const auto& [change, refusal] : cases) {
            const FlowFolder folder;
            makeBook(folder, "", change);
            VERIFY_SAYS(writeSheet(folder, "Data").message, refusal);
            QVERIFY(folder.read("book.xlsx") == folder.read("old.xlsx"));
            COMPARE_TEXT(writeSheet(folder, "Data", ", 'dropOtherSheets': true").message, "");
        }
    }

    void aLoneSheetIsRenamedOnlyIfNothingRefersToIt() {
        const FlowFolder folder;
        const std::string alone = "book.remove(report)\nbook.save('book.xlsx')\nexit()";
        makeBook(folder, "data.add_chart(chart())\n" + alone);
        VERIFY_SAYS(writeSheet(folder, "").message, "to \"Data\" to replace its cells");
        makeBook(folder, alone);
        COMPARE_TEXT(writeSheet(folder, "").message, "");
        COMPARE_TEXT(rowsOf(folder, "Sheet1"), newRows);
        COMPARE_TEXT(python(folder, "print('secret' in str(parts()), 'sharedStrings' in str(parts()))"),
                     "False False\n");
    }

    void onlyFormulasThatDependOnTheSheetLoseTheirValues() {
        const std::vector<std::pair<std::string, bool>> formulas{{"Data!B2", true},
                                                                 {"SUM('data'!$B:$B)", true},
                                                                 {"SUM(Data:Other!Z1)", true},
                                                                 {"Twice+1", true},
                                                                 {"A1*2", true},
                                                                 {"G1", true},
                                                                 {"Other!A1", true},
                                                                 {"SUM(1:1)", true},
                                                                 {"INDIRECT(A9)", true},
                                                                 {"OFFSET(A9,-8,0)", true},
                                                                 {"SUM(A9:INDEX(B9:B10,1))", true},
                                                                 {"Z6", true},
                                                                 {"Y6", true},
                                                                 {"A9*2", false},
                                                                 {"\"Data!B2\"", false},
                                                                 {"[1]Data!B2", false},
                                                                 {"Rate+Other!B1", false},
                                                                 {"LOG10(A9)", false},
                                                                 {"SUM(2:3)", false},
                                                                 {"MyData!A1", false}};
        std::string row;
        std::string expected;
        for (const auto& [formula, isStale] : formulas) {
            row += "'''=" + formula + " ''', ";
            expected += isStale ? "None " : "7 ";
        }
        const FlowFolder folder;
        makeBook(
            folder,
            "report.append([" + row +
                "])\nbook.create_sheet('Other')['A1'] = '=Report!A1'\n"
                "report['Y5'] = report['Y6'] = '=0'",
            "rewrite('xl/workbook.xml', lambda xml: re.sub('<definedNames ?/>', '<definedNames>'\n"
            "    '<definedName name=\"Twice\">2*total</definedName><definedName "
            "name=\"Total\">Data!$B$2</definedName>'\n"
            "    '<definedName name=\"Rate\">Report!$A$9</definedName></definedNames>', xml))\n"
            "rewrite('xl/worksheets/sheet2.xml', lambda xml: re.sub('<row r=\"5\".*</row>',\n"
            "    '<row r=\"5\"><c r=\"Y5\"><f t=\"shared\" si=\"0\" ref=\"Y5:Y6\">X5</f><v>7</v></c>'\n"
            "    '<c r=\"Z5\"><f t=\"array\" ref=\"Z5:Z6\">Data!B2:B3</f><v>7</v></c></row>'\n"
            "    '<row><c r=\"X6\"><f>Data!B2</f><v>7</v></c><c><f t=\"shared\" "
            "si=\"0\"/><v>7</v></c><c><v>7</v></c></row>', xml))\n"
            "rewrite('xl/calcChain.xml', lambda xml: '<calcChain/>')\n"
            "link('xl/_rels/workbook.xml.rels', 'calcChain', 'calcChain.xml')\n"
            "rewrite('[Content_Types].xml', lambda xml: xml.replace('</Types>',\n"
            "    '<Override PartName=\"/xl/calcChain.xml\" ContentType=\"application/xml\"/></Types>'))\n");
        COMPARE_TEXT(writeSheet(folder, "Data").message, "");
        COMPARE_TEXT(
            python(folder,
                   "book = openpyxl.load_workbook('book.xlsx', data_only=True)\n"
                   "print(*(c.value for c in book['Report'][1][:" +
                       std::to_string(formulas.size()) +
                       "]), "
                       "book['Report']['Y6'].value, book['Report']['Z6'].value, 'calcChain' in str(parts()), "
                       "'fullCalcOnLoad=\"1\"' in part('xl/workbook.xml'))"),
            expected + "None None False True\n");
        VERIFY_SAYS(rowsFrom(folder, "{'type': 'readExcel', 'path': 'book.xlsx', 'sheet': 'Report', 'range': "
                                     "'Z6:Z6', 'header': false}"),
                    "cell Z6 has a formula whose value was never saved");
    }

    void aPivotTableOverTheSheetIsRefreshedOnOpening() {
        const FlowFolder folder;
        makeBook(folder, "",
                 "link('xl/_rels/workbook.xml.rels', 'pivotCacheDefinition', 'cache.xml')\n"
                 "rewrite('xl/cache.xml', lambda xml: '<pivotCacheDefinition><cacheSource><worksheetSource "
                 "ref=\"A1:B2\" sheet=\"Data\"/></cacheSource></pivotCacheDefinition>')");
        const std::string refreshes = "print('refreshOnLoad=\"1\"' in part('xl/cache.xml'))";
        COMPARE_TEXT(writeSheet(folder, "Report").message, "");
        COMPARE_TEXT(python(folder, refreshes), "False\n");
        COMPARE_TEXT(writeSheet(folder, "Data").message, "");
        COMPARE_TEXT(python(folder, refreshes), "True\n");
    }

    void aFlowReadsOneSheetAndWritesAnotherAgainAndAgain() {
        const FlowFolder folder;
        makeBook(folder, "report.append(['n', 'more'])\nreport.append([6, '=A2+1'])");
        for (int run = 0; run < 2; ++run) {
            COMPARE_TEXT(runNodes(folder, "{'type': 'readExcel', 'path': 'book.xlsx', 'sheet': 'Report'}, "
                                          "{'type': 'writeExcel', 'path': 'book.xlsx', 'sheet': 'Data'}")
                             .message,
                         "");
            COMPARE_TEXT(rowsOf(folder, "Data"), "n,more\n6,7\n");
        }
        COMPARE_TEXT(changedParts(folder), "xl/styles.xml xl/worksheets/sheet1.xml\n");
    }

    void datesCountFromTheWorkbooksEpoch() {
        const FlowFolder folder;
        makeBook(folder, "book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904");
        COMPARE_TEXT(writeSheet(folder, "New").message, "");
        COMPARE_TEXT(
            python(folder, "print(*(c.value for c in openpyxl.load_workbook('book.xlsx')['New']['C']))"),
            "day 2026-03-14 00:00:00 1902-01-01\n");
        COMPARE_TEXT(rowsOf(folder, "New"), newRows);
    }

    void prefixesAndOddPartsAreFollowed() {
        const FlowFolder folder;
        makeBook(folder, "report['A1'] = 'x'\nreport['A2'] = '=Data!B2'",
                 "for name in ['workbook', 'styles', 'worksheets/sheet1', 'worksheets/sheet2']:\n"
                 "    rewrite(f'xl/{name}.xml', lambda xml: re.sub(r'<(/?)(?=\\w)', r'<\\1x:', xml)"
                 ".replace('xmlns=', 'xmlns:x=').replace('xmlns:r=', 'xmlns:q=').replace(' r:id', ' q:id'))");
        for (const char* sheet : {"Data", "Data", "New"}) {
            COMPARE_TEXT(writeSheet(folder, sheet, ", 'filterRow': true").message, "");
            COMPARE_TEXT(rowsOf(folder, sheet), newRows);
        }
        COMPARE_TEXT(
            python(folder,
                   "book = openpyxl.load_workbook('book.xlsx', data_only=True)\n"
                   "print(book['Data']['C2'].value, book['Data'].auto_filter.ref, book['New']['A1'].font.b, "
                   "book['Report']['A2'].value)"),
            "2026-03-14 00:00:00 A1:C3 True None\n");

        MadeWorkbook{.rows = sheetRows("a\n s='1'><v>2</v>"), .formats = {"0.00"}, .slash = '\\'}.save(
            folder.path("book.xlsx"));
        COMPARE_TEXT(writeSheet(folder, "New").message, "");
        COMPARE_TEXT(rowsOf(folder, "Data") + rowsOf(folder, "New"), "a\n2.00\n" + newRows);
    }

    void aChangeByAnotherProgramIsNotLost() {
        const FlowFolder folder;
        makeBook(folder, "");
        QCOMPARE(::mkfifo(folder.path("pipe.csv").c_str(), 0600), 0);
        // More than a pipe holds and binding reads, so the run has begun by the time it is taken.
        std::jthread other([&] {
            std::ofstream pipe(folder.path("pipe.csv"));
            pipe << "a\n"
                 << QByteArray(QByteArray(200, 'x') + '\n').repeated(250'000).toStdString() << std::flush;
            folder.write("book.xlsx", "theirs");
        });
        VERIFY_SAYS(runNodes(folder, "{'type': 'readCsv', 'path': 'pipe.csv'}, "
                                     "{'type': 'writeExcel', 'path': 'book.xlsx', 'sheet': 'New'}")
                        .message,
                    "has changed since this run read it");
        COMPARE_TEXT(folder.read("book.xlsx"), "theirs");
    }
};

ROWFLOW_SUITE(EditWorkbookTest)

}

#include "edit_workbook_test.moc"
