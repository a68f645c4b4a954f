#include "tests/nodes/file_flows.h"
#include "tests/nodes/made_workbook.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

const std::string toWorkbook =
    "{'type': 'readCsv', 'path': 'in.csv'}, {'type': 'writeExcel', 'path': 'out.xlsx'}";
const std::string fromWorkbook = "{'type': 'readExcel', 'path': 'out.xlsx'}";

/// Each sheet's name and frozen cell, and then its cells as the letter of their type and their value.
std::string asOpenpyxlReads(const FlowFolder& folder) {
    folder.write("show.py", "import openpyxl\n"
                            "for sheet in openpyxl.load_workbook('out.xlsx'):\n"
                            "    print(sheet.title, sheet.freeze_panes)\n"
                            "    for row in sheet.iter_rows(min_row=2):\n"
                            "        print('|'.join(f'{cell.data_type}:{cell.value}' for cell in row))\n");
    return printedBy(folder, "/usr/bin/python3 show.py");
}

std::string sheetNodes(const std::string& sheet, const std::string& more = "") {
    return "{'type': 'rows', 'columns': ['a'], 'rows': [['1']]}, {'type': 'writeExcel', 'path': 'out.xlsx', "
           "'sheet': '" +
           sheet + "'" + more + "}";
}

}

class WriteExcelTest : public QObject {
    Q_OBJECT

private slots:
    void cellsHaveRealTypesAndComeBackAsTheyWent() {
        const FlowFolder folder;
        const std::string rows =
            "n,id,code,day,at,utc,ok,text\n"
            "12.50,9007199254740993,007,2026-03-14,2026-03-14 09:30:00,2026-03-14T09:30:00Z,true,=1+1\n"
            "-3,123456789012345,12,1899-12-31,2026-03-14 09:30:00.25,,false, <a> & b\n"
            "about 8,1234567890123.456,,9999-12-31,,,,#N/A\n";
        folder.write("in.csv", rows);
        COMPARE_TEXT(runNodes(folder, toWorkbook + ", " + sheetNodes("Q&A")).message, "");
        COMPARE_TEXT(
            asOpenpyxlReads(folder),
            "Sheet1 A2\n"
            "n:12.5|s:9007199254740993|s:007|d:2026-03-14 00:00:00|d:2026-03-14 09:30:00|"
            "d:2026-03-14 09:30:00|b:True|s:=1+1\n"
            "n:-3|n:123456789012345|s:12|s:1899-12-31|d:2026-03-14 09:30:00.250000|n:None|b:False|s: <a> & "
            "b\n"
            "s:about 8|s:1234567890123.456|n:None|d:9999-12-31 00:00:00|n:None|n:None|n:None|s:#N/A\n"
            "Q&A A2\nn:1\n");
        COMPARE_TEXT(rowsFrom(folder, fromWorkbook), rows);
    }

    void randomRowsComeBackWhateverTheBatches() {
        const std::vector<std::string> pieces{"a",  "_x", "0041", "_", "\x01", "\r",          "\n",
                                              "\t", " ",  "<",    "&", "é",    "\xEF\xBF\xBF"};
        std::mt19937 random(4);
        std::string rows = "n,at,text\n";
        for (int row = 0; row < 3000; ++row) {
            std::string text = ",";
            for (size_t count = random() % 8; count > 0; --count)
                text += pieces[random() % pieces.size()];
            rows += fmt::format("{}.{:0{}},{}-03-14 09:30:{:02}.{:05}7,\"{}\"\n", random() % 100'000,
                                random() % 10, 1 + random() % 6, 1950 + random() % 8000, random() % 60,
                                random() % 100'000, text);
        }
        const FlowFolder folder;
        folder.write("in.csv", rows);
        QVERIFY(runNodes(folder, toWorkbook, {{1, 7}}).succeeded());
        const std::string first = folder.read("out.xlsx");
        QVERIFY(runNodes(folder, toWorkbook, {{3}}).succeeded());
        QVERIFY(folder.read("out.xlsx") == first);
        COMPARE_TEXT(rowsFrom(folder, fromWorkbook), rows);
    }

    void whatASheetCannotHoldIsRefused() {
        const FlowFolder folder;
        folder.write("out.xlsx", "earlier");
        folder.write("in.csv", "t\n" + std::string(32'768, 'x') + '\n');
        VERIFY_SAYS(runNodes(folder, toWorkbook).message, "32767 characters");
        folder.write("in.csv", QByteArray("a,").repeated(16'384).toStdString() + "a\n");
        VERIFY_SAYS(runNodes(folder, toWorkbook).message, "from 1 to 16384 columns");
        folder.write("in.csv", QByteArray("a\n").repeated(1'048'577).toStdString());
        VERIFY_SAYS(runNodes(folder, toWorkbook).message, "1,048,576 rows");
        VERIFY_SAYS(runNodes(folder, sheetNodes("a/b")).message, "does not allow the name");
        VERIFY_SAYS(runNodes(folder, sheetNodes("a") + ", " + sheetNodes("A")).message, "is already used");
        VERIFY_SAYS(
            runNodes(folder,
                     sheetNodes("a") + ", {'type': 'writeCsv', 'path': 'out.xlsx', 'from': {'in': 'n0.out'}}")
                .message,
            "is also written by");
        COMPARE_TEXT(folder.read("out.xlsx"), "earlier");
    }

    void dataOnALaterSheetIsPointedOut() {
        const FlowFolder folder;
        QVERIFY(runNodes(folder, sheetNodes("Cover") + ", " + sheetNodes("Sales")).succeeded());
        const auto refusalOf = [&](const std::string& column) {
            return rowsFrom(folder, fromWorkbook + ", {'type': 'select', 'columns': ['" + column + "']}");
        };
        VERIFY_SAYS(refusalOf("amount"), "the first of 2 sheets, unless \"sheet\" names \"Sales\".");
        QVERIFY(refusalOf("aa").find("sheets") == std::string::npos);
        VERIFY_SAYS(rowsFrom(folder, "{'type': 'readExcel', 'path': 'out.xlsx', 'range': 'C3'}"),
                    "Set \"sheet\" to \"Sales\".");
    }

    void otherSheetsAreNotLost() {
        const FlowFolder folder;
        const auto writeOver = [&](const std::string& nodes) {
            MadeWorkbook{sheetRows("a")}.save(folder.path("out.xlsx"));
            return runNodes(folder, nodes).message;
        };
        VERIFY_SAYS(writeOver(sheetNodes("Result")), "sheet \"Data\" that would be lost");
        COMPARE_TEXT(rowsFrom(folder, fromWorkbook), "a\n");
        COMPARE_TEXT(writeOver(sheetNodes("data")), "");
        COMPARE_TEXT(writeOver(sheetNodes("")), "");
        COMPARE_TEXT(writeOver(sheetNodes("Result", ", 'dropOtherSheets': true")), "");
        VERIFY_SAYS(runNodes(folder, sheetNodes("Renamed")).message, "sheet \"Result\" that would be lost");

        const std::string cutShort = folder.read("out.xlsx").substr(0, 300);
        const std::string encrypted = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + std::string(600, '\0');
        for (const std::string& unreadable : {encrypted, cutShort}) {
            folder.write("out.xlsx", unreadable);
            VERIFY_SAYS(runNodes(folder, sheetNodes("")).message, "may have sheets that would be lost");
            QVERIFY(folder.read("out.xlsx") == unreadable);
        }
    }
};

ROWFLOW_SUITE(WriteExcelTest)

}

#include "write_excel_test.moc"
