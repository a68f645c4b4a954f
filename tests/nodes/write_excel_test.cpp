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
        MadeWorkbook{sheetRows("earlier")}.save(folder.path("out.xlsx"));
        const std::string earlier = folder.read("out.xlsx");
        folder.write("in.csv", "t\n" + std::string(32'768, 'x') + '\n');
        VERIFY_SAYS(runNodes(folder, toWorkbook).message, "32767 characters");
        folder.write("in.csv", QByteArray("a,").repeated(16'384).toStdString() + "a\n");
        VERIFY_SAYS(runNodes(folder, toWorkbook).message, "from 1 to 16384 columns");
        folder.write("in.csv", "t\n" + QByteArray("a\n").repeated(1'048'576).toStdString());
        VERIFY_SAYS(runNodes(folder, toWorkbook).message, "1,048,576 rows");
        VERIFY_SAYS(runNodes(folder, sheetNodes("a/b")).message, "does not allow the name");
        VERIFY_SAYS(runNodes(folder, sheetNodes("a") + ", " + sheetNodes("A")).message, "is already used");
        VERIFY_SAYS(
            runNodes(folder,
                     sheetNodes("a") + ", {'type': 'writeCsv', 'path': 'out.xlsx', 'from': {'in': 'n0.out'}}")
                .message,
            "is also written by");
        QVERIFY(folder.read("out.xlsx") == earlier);
    }

    void formatsShowValuesAndLeaveThemAsTheyAre() {
        const FlowFolder folder;
        const std::string rows =
            "n,share,day,at,utc,took,code\n"
            "1234.567,0.125,2026-03-14,2026-03-14 09:30:00.25,2026-03-14T09:30:00Z,120:00:01,007\n"
            "-0.50,1,1899-12-31,2026-03-15 10:00:00,,01:00:00,x\n";
        folder.write("in.csv", rows);
        const FlowFolder::Outcome outcome = runNodes(
            folder,
            R"({'type': 'readCsv', 'path': 'in.csv'}, {'type': 'writeExcel', 'path': 'out.xlsx', 'formats': {)"
            R"('N': '#,##0.00 \"<&>\";[Red]-0.00', 'share': '0.0%', 'day': 'dd.mm.yyyy', 'at': 'd mmm h:mm AM/PM', )"
            R"('utc': 'dd.mm.yy hh:mm\"Z\"', 'took': '[h]:mm', 'code': '@'}})");
        COMPARE_TEXT(outcome.message, "");
        COMPARE_TEXT(
            printedBy(folder, "/usr/bin/python3 -c \"import openpyxl; print(*(c.number_format for c in "
                              "openpyxl.load_workbook('out.xlsx').active[2]), sep='|')\""),
            "#,##0.00 \"<&>\";[Red]-0.00|0.0%|dd.mm.yyyy|d mmm h:mm AM/PM|dd.mm.yy hh:mm\"Z\"|[h]:mm|@\n");
        COMPARE_TEXT(rowsFrom(folder, fromWorkbook), rows);
    }

    void formatsThatAreWrongOrWouldChangeAValueAreRefused() {
        const FlowFolder folder;
        folder.write("in.csv",
                     "n,day,utc,took,ok,text\n1,2026-03-14,2026-03-14T09:30:00Z,120:00:00,true,x\n");
        const auto runWith = [&](const std::string& formats) {
            return runNodes(folder,
                            "{'type': 'readCsv', 'path': 'in.csv'}, {'id': 'w', 'type': 'writeExcel', "
                            "'path': 'out.xlsx', 'formats': {" +
                                formats + "}}");
        };
        for (const char* code : {"0 kg", "0.0 m", "[Pink]0", "[Red0", "0\\\"", "0*", "TT.MM.JJJJ", "0@"})
            VERIFY_SAYS(runWith(fmt::format("'n': '{}'", code)).message, "is no format of Excel's");
        for (const char* formats : {"'n': 'dd.mm.yyyy'", "'n': '00000'", "'day': '0.00'", "'day': 'hh:mm'",
                                    "'utc': 'dd.mm.yyyy hh:mm'", "'took': 'hh:mm'"})
            VERIFY_SAYS(runWith(formats).message, "would be read back as");
        VERIFY_SAYS(runWith("'n': '0;0;0;@;0'").message, "more than four sections");
        VERIFY_SAYS(runWith("'n': '#.##0,00'").message, "marks out of order");
        VERIFY_SAYS(runWith("'n': '" + std::string(256, '#') + "'").message, "1 to 255 characters");
        VERIFY_SAYS(runWith("'ok': '0'").message, "no formats for true and false");
        VERIFY_SAYS(runWith("'dya': '0'").message, "Did you mean \"day\"");
        COMPARE_TEXT(folder.read("out.xlsx"), "");
        for (const char* code : {"General", "0.00E+00", "# ?/?", "[$€-407] #,##0.00_);(0)", "[>=1000]0.0,;0"})
            COMPARE_TEXT(runWith(fmt::format("'n': '{}'", code)).message, "");
        VERIFY_SAYS(runWith("'text': '0.00'").json["nodes"]["w"]["warnings"].items().at(0).text(),
                    "has no effect");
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
        const auto sheetsAfter = [&](const std::string& nodes) {
            const std::string message = runNodes(folder, nodes).message;
            return message + printedBy(folder, "/usr/bin/python3 -c \"import openpyxl; "
                                               "print(*openpyxl.load_workbook('out.xlsx').sheetnames)\"");
        };
        COMPARE_TEXT(sheetsAfter(sheetNodes("Data")), "Data\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("data")), "data\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("")), "Sheet1\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("A") + ", " + sheetNodes("B")), "Sheet1 A B\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("A") + ", " + sheetNodes("Renamed")), "Sheet1 A B Renamed\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("B") + ", " + sheetNodes("C", ", 'dropOtherSheets': true")),
                     "B C\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("Ä", ", 'dropOtherSheets': true")), "Ä\n");
        COMPARE_TEXT(sheetsAfter(sheetNodes("") + ", " + sheetNodes("ä")), "ä Sheet1\n");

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
