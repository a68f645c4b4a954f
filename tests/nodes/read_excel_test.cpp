#include "tests/nodes/file_flows.h"
#include "tests/nodes/made_workbook.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

std::string rowsOfBook(const MadeWorkbook& book, const std::string& settings = "",
                       const std::string& after = "") {
    const FlowFolder folder;
    book.save(folder.path("in.xlsx"));
    return rowsFrom(folder, "{'type': 'readExcel', 'path': 'in.xlsx'" + settings + "}" + after);
}

std::string rowsOfSheet(const std::string& lines, const std::string& settings = "",
                        const std::string& after = "") {
    return rowsOfBook({sheetRows(lines)}, settings, after);
}

std::string warningsOfBook(const MadeWorkbook& book) {
    const FlowFolder folder;
    book.save(folder.path("in.xlsx"));
    const FlowFolder::Outcome outcome =
        runNodes(folder, "{'type': 'readExcel', 'path': 'in.xlsx'}, {'type': 'writeCsv', 'path': 'out.csv'}");
    return fmt::format("{}{}", outcome.message, fmt::join(outcome.report.nodes.at(0).extras.warnings, "\n"));
}

const std::string doubled = ", {'type': 'compute', 'fields': [{'name': 'twice', 'expression': 'n * 2'}]}";

}

class ReadExcelTest : public QObject {
    Q_OBJECT

private slots:
    void oneValueInTwoFormatsIsOneGroup() {
        const FlowFolder folder;
        MadeWorkbook{.rows = sheetRows("n|day\n#2| s='2'><v>46024</v>\n s='1'><v>2</v>| s='3'><v>46024</v>"),
                     .formats = {"0.00", "yyyy-mm-dd", "yyyy-mm-dd hh:mm"}}
            .save(folder.path("in.xlsx"));
        const std::string reader = "{'type': 'readExcel', 'path': 'in.xlsx'}";
        COMPARE_TEXT(rowsFrom(folder, reader), "n,day\n2,2026-01-02\n2.00,2026-01-02 00:00:00\n");
        COMPARE_TEXT(rowsFrom(folder, reader + ", {'type': 'distinct'}"), "n,day\n2,2026-01-02\n");
    }
    void numbersGoByTheirFormats() {
        const std::vector<std::array<std::string, 3>> cases{
            {"General", "0.30000000000000004", "0.3"},
            {"General", "8.1999999999999993", "8.2"},
            {"General", "1.2345678901234501E+18", "1234567890123450000"},
            {"General", "9007199254740993", "9007199254740993"},
            {"General", "2.5000000000000001E-7", "0.00000025"},
            {"General", "1E+300", "1e+300"},
            {"General", "-0", "0"},
            {"General", "5.0", "5"},
            {"4", "1234.5", "1234.50"},
            {"0.0", "1.256", "1.256"},
            {"#,##0.00;[Red]-#,##0.00", "-3", "-3.00"},
            {"0.00%", "0.5", "0.5"},
            {"h:mm", "1.25", "30:00:00"},
            {"00000", "123", "00123"},
            {"00000", "1234567", "1234567"},
            {"00000", "1.5", "1.5"},
            {"000\\-00\\-0000", "12345678", "012-34-5678"},
            {"000\\.000\\.000\\-00", "1234567890", "012.345.678-90"},
            {"\"No.0-\"0000", "42", "No.0-0042"},
            {"[&lt;=99999]00000;00000-0000", "501", "00501"},
            {"[&lt;=99999]00000;00000-0000", "5011234", "00501-1234"},
            {"[&lt;=9999999]###-####;(###) ###-####", "2125550100", "(212) 555-0100"},
            {"#\\ ##0", "12345", "12345"},
            {"14", "46095", "2026-03-14"},
            {"14", "46095.5", "2026-03-14 12:00:00"},
            {"14", "59", "1900-02-28"},
            {"14", "60", "1900-02-29"},
            {"14", "61", "1900-03-01"},
            {"14", "1E+9", "1000000000"},
            {"[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "46095", "2026-03-14"},
            {"mmm", "46095", "2026-03-14"},
            {"22", "46095", "2026-03-14 00:00:00"},
            {"22", "46095.395833333299", "2026-03-14 09:30:00"},
            {"22", "46095.999999999993", "2026-03-15 00:00:00"},
            {"h:mm AM/PM", "0.39583333333333331", "09:30:00"},
            {"mm:ss.0", "1.7361111111111111E-5", "00:00:01.5"},
            {"[h]:mm", "1.5625", "37:30:00"}};
        MadeWorkbook book;
        std::string lines = "n";
        std::string expected = "n\n";
        for (const auto& [format, stored, shown] : cases) {
            book.formats.push_back(format);
            lines += fmt::format("\n s=\"{}\"><v>{}</v>", book.formats.size(), stored);
            expected += shown + '\n';
        }
        book.rows = sheetRows(lines);
        COMPARE_TEXT(rowsOfBook(book), expected);
        COMPARE_TEXT(rowsOfBook({sheetRows("day\n s=\"1\"><v>44633</v>\n s=\"1\"><v>0</v>"),
                                 "",
                                 {"14"},
                                 "<workbookPr date1904='1'/>"}),
                     "day\n2026-03-14\n1904-01-01\n");
    }

    void cellsOfEveryKindKeepTheirPlaces() {
        const std::string strings = "<si><t/></si><si><r><t>ri</t></r><r><rPr><b/></rPr><t>ch</t></r>"
                                    "<rPh><t>guide</t></rPh></si><si><t>a_x000D_b_x005F_x0041_&amp;&#233;"
                                    "_xD83D__xDE00_</t></si>";
        COMPARE_TEXT(
            rowsOfBook(
                {sheetRows("a|b|c\n t=\"s\"><v>1</v>|| t=\"s\"><v>2</v>\n"
                           "| t=\"b\"><v>1</v>| t=\"s\"><v>0</v>\n"
                           "><f>1+1</f><v>2</v>| t=\"str\"><f>A1</f><v>x</v>| t=\"str\"><f>B9</f><v/>\n"
                           " t=\"d\"><v>2026-03-14T09:30:00</v>| t=\"e\"><v>#N/A</v>|<![CDATA[<row>]]>"),
                 strings}),
            "a,b,c\nrich,,\"a\rb_x0041_&é😀\"\n,true,\n2,x,\n2026-03-14 09:30:00,,<row>\n");
    }

    void theTableIsFoundAsInACsvFile() {
        const std::string clean = "id,note,note_2\n1,a,\n2,,b\n";
        COMPARE_TEXT(rowsOfSheet("id|note |note\n#1|a||&#32;\n&#32;\n#2||b\n\n"), clean);
        COMPARE_TEXT(rowsOfSheet("|Orders of March\nid|note|note\n#1|a\n#2||b"), clean);
        COMPARE_TEXT(rowsOfSheet("Orders\nExported:|14.03.2026\n\n||id|note|note\n||#1|a\n||#2||b"), clean);
        COMPARE_TEXT(rowsOfSheet("x|y|z\n|id|note|note|w\n|#1|a\n|#2||b\nTotal|#3", ", 'range': '$b$2:D4'"),
                     clean);
        COMPARE_TEXT(rowsOfSheet("id||c\n#1|||late"), "id,column2,c,column4\n1,,,late\n");
        COMPARE_TEXT(rowsOfSheet("a|b\nc|d", ", 'header': false, 'range': 'B:B'"), "column1\nb\nd\n");
        VERIFY_SAYS(rowsOfSheet("a", ", 'range': 'C3:A1'"), "is not a range");
        VERIFY_SAYS(rowsOfSheet("a", ", 'range': 'C3'"), "is empty in that range");
        VERIFY_SAYS(rowsOfSheet("a", ", 'sheet': 'Date'"), "Did you mean \"Data\"");

        const FlowFolder folder;
        MadeWorkbook{sheetRows("Orders\n\nid|n\n#1|#2\n\n#3|#4")}.save(folder.path("in.xlsx"));
        const Json report =
            runNodes(folder, "{'id': 'r', 'type': 'readExcel', 'path': 'in.xlsx'}", {{2, 1}}).json;
        QCOMPARE(report["nodes"]["r"]["rows"]["skipped"].toInt(), 3);
    }

    void aDeclaredTableGivesTheRange() {
        const auto withTable = [](const std::string& lines, const std::string& attributes) {
            return MadeWorkbook{
                .rows = sheetRows(lines),
                .parts = {
                    {"xl/_rels/data.xml.rels",
                     "<Relationships><Relationship Id='t' Type='x/table' Target='t.xml'/></Relationships>"},
                    {"xl/t.xml", "<table displayName='Stock' " + attributes + "/>"}}};
        };
        const MadeWorkbook book = withTable("a|b|c|d\n|part|n|aside\n|nut|#4\n|bolt|#7\n|Mean|#5.5\nSigned",
                                            "ref='B2:C5' totalsRowCount='1'");
        COMPARE_TEXT(rowsOfBook(book), "part,n\nnut,4\nbolt,7\n");
        COMPARE_TEXT(rowsOfBook(book, ", 'skip': false"), "part,n\nnut,4\nbolt,7\nMean,5.5\n");
        COMPARE_TEXT(rowsOfBook(book, ", 'range': 'A1:B2'"), "a,b\n,part\n");

        const FlowFolder folder;
        withTable("part|n\nnut|#4\nbolt|#7", "ref='A1:B2'").save(folder.path("in.xlsx"));
        const Json node =
            runNodes(folder, "{'id': 'r', 'type': 'readExcel', 'path': 'in.xlsx'}").json["nodes"]["r"];
        QCOMPARE(node["rows"]["skipped"].toInt(), 1);
        VERIFY_SAYS(node["warnings"].compact(), "row 3: it may be data");
    }

    void aFormulaThatSumsItsColumnDeclaresTotals() {
        COMPARE_TEXT(rowsOfSheet("k|n\na|#1\nb|#2\nBoth|><f>SUM(B2:B3)</f>"), "k,n\na,1\nb,2\n");
        COMPARE_TEXT(rowsOfSheet("n|running\n#1|#1\n#2|><f>SUM(A$2:A3)</f><v>3</v>"),
                     "n,running\n1,1\n2,3\n");
    }

    void otherFormulasOverItsColumnMakeSummaries() {
        COMPARE_TEXT(rowsOfSheet("k|n\na|#10\nb|#20\nc|#66\n|><f>AVERAGE(B2:B4)</f><v>32</v>"),
                     "k,n\na,10\nb,20\nc,66\n");
        COMPARE_TEXT(rowsOfSheet("k|n\na|#100\nb|#50\nRevenue|><f>SUM(B2:B3)</f><v>150</v>\nc|#30\nd|#40\n"
                                 "Costs|><f>SUM(B5:B6)</f><v>70</v>\nProfit|><f>B4-B7</f><v>80</v>"),
                     "k,n\na,100\nb,50\nc,30\nd,40\n");
        VERIFY_SAYS(rowsOfSheet("k|n\na|#10\nb|#21\nGap|><f>B3-B2</f><v>11</v>"), "may be data or a summary");
        COMPARE_TEXT(warningsOfBook({sheetRows("k|n\na|#10\nb|><f>B2+5</f><v>15</v>")}), "");
    }

    void formatsWithTwoUnitsInAColumnAreRefused() {
        const auto rowsWith = [](const std::string& first, const std::string& second) {
            return rowsOfBook({.rows = sheetRows("k|n\na| s='1'><v>5</v>\nb| s='2'><v>500</v>"),
                               .formats = {first, second}});
        };
        VERIFY_SAYS(rowsWith("0.00\" Dr\"", "0.00\" Cr\""), "cell B3: it is shown in cr");
        VERIFY_SAYS(rowsWith("0 \"kg\"", "0 \"g\""), "cell B3: it is shown in g");
        VERIFY_SAYS(rowsWith("[$EUR-407] 0.00", "\"$\"0"), "\"types\"");
        COMPARE_TEXT(rowsWith("00 \"day\"", "0.0 \"days\""), "k,n\na,5\nb,500.0\n");
        VERIFY_SAYS(rowsWith("0,\"K\"", "0.0,,\"M\""), "k,n\na,5\n");
    }

    void workbooksOfAPatternInTwoCurrenciesAreRefused() {
        const FlowFolder folder;
        for (const auto& [name, format] : {std::pair{"a.xlsx", "\"$\"0"}, {"b.xlsx", "[$EUR-407] 0"}})
            MadeWorkbook{.rows = sheetRows("k|n\na| s='1'><v>5</v>"), .formats = {format}}.save(
                folder.path(name));
        VERIFY_SAYS(rowsFrom(folder, "{'type': 'readExcel', 'path': '*.xlsx'}"),
                    "in this and the earlier files");
    }

    void aMergedCellStandsInEachOfItsRows() {
        COMPARE_TEXT(rowsOfBook({.rows = sheetRows("zone|Sales\n|q1|q2\nNorth|#1|#2\n|#3\n|#5|#6"),
                                 .afterRows = "<mergeCells><mergeCell ref='A1:A2'/><mergeCell ref='B1:C1'/>"
                                              "<mergeCell ref='A3:A4'/></mergeCells>"}),
                     "zone,q1,q2\nNorth,1,2\nNorth,3,\n,5,6\n");
        const std::string many = "k|n" + QByteArray("\na|#1").repeated(15'000).toStdString();
        QVERIFY(rowsOfBook({.rows = sheetRows(many + "\nlate|#2\n|#3\n|#4\nb|#1"),
                            .afterRows = "<mergeCells><mergeCell ref='A15002:A15004'/></mergeCells>"})
                    .ends_with("a,1\nlate,2\nlate,3\nlate,4\nb,1\n"));
    }

    void zerosInPlaceOfValuesAreNotRead() {
        const std::string uncalculated = "<calcPr fullCalcOnLoad='1'/>";
        const std::string zero = "a|n\n#2|><f>A2-2</f><v>0</v>";
        VERIFY_SAYS(rowsOfBook({.rows = sheetRows(zero), .properties = uncalculated}),
                    "cell B2 has a formula whose value was never saved");
        COMPARE_TEXT(rowsOfSheet(zero), "a,n\n2,0\n");
        COMPARE_TEXT(
            rowsOfBook({.rows = sheetRows(zero + "\n#5|><f>A3-2</f><v>3</v>"), .properties = uncalculated}),
            "a,n\n2,0\n5,3\n");
    }

    void whatOtherProgramsWriteIsRead() {
        const std::string styles =
            "<styleSheet><cellXfs><xf numFmtId='0'/><mc:AlternateContent><mc:Choice><xf "
            "numFmtId='14'/></mc:Choice>"
            "<mc:Fallback><xf numFmtId='2'/></mc:Fallback></mc:AlternateContent><xf numFmtId='0'/><xf "
            "numFmtId='14'/>"
            "</cellXfs></styleSheet>";
        COMPARE_TEXT(
            rowsOfBook({.rows = sheetRows("a|b|c\n s='1'><v>5</v>| s='2'><v>800</v>| s='3'><v>46095</v>"),
                        .parts = {{"xl/styles.xml", styles}},
                        .slash = '\\'}),
            "a,b,c\n5.00,800,2026-03-14\n");
    }

    void numbersInTextHaveTheirValues() {
        COMPARE_TEXT(rowsOfSheet("n\n#1.234\n1.234,50\n7 ", "", doubled),
                     "n,twice\n1.234,2.468\n\"1.234,50\",2469.00\n7 ,14\n");
        COMPARE_TEXT(rowsOfSheet("n|m\n#1.234|2,5", "", doubled), "n,m,twice\n1.234,\"2,5\",2.468\n");
        COMPARE_TEXT(rowsOfSheet("n\n#1.234\n1.234", ", 'decimalMark': ','", doubled),
                     "n,twice\n1.234,2.468\n1234,2468\n");
        VERIFY_SAYS(rowsOfSheet("n\n#1.234\n1,234", "", doubled),
                    "\"decimalMark\" on the reader. The row is from row 3");
    }

    void whatHasNoValueIsNeverQuietlyNull() {
        const std::string failing = "n\n t=\"e\"><v>#DIV/0!</v>\n t=\"e\"><v>#REF!</v>\n#4";
        COMPARE_TEXT(rowsOfSheet(failing), "n\n#DIV/0!\n#REF!\n4\n");
        VERIFY_SAYS(rowsOfSheet(failing, "", doubled), "row 2 of sheet \"Data\" of in.xlsx");
        COMPARE_TEXT(rowsOfSheet(failing, ", 'nulls': ['#DIV/0!', '#REF!']", doubled),
                     "n,twice\n#DIV/0!,\n#REF!,\n4,8\n");
        VERIFY_SAYS(rowsOfSheet("a|n\n#1|><f>A2</f><v/>"),
                    "row 2: cell B2 has a formula whose value was never saved");
        VERIFY_SAYS(rowsOfSheet("n\nx\n#1", ", 'types': {'n': 'int'}"),
                    "in.xlsx, sheet \"Data\", row 2: \"x\"");
    }

    void aLateRemarkBesideTheTableKeepsItsRow() {
        const FlowFolder folder;
        MadeWorkbook{sheetRows("n" + QByteArray("\n#1").repeated(20'000).toStdString() + "|late")}.save(
            folder.path("in.xlsx"));
        const Json node =
            runNodes(folder, "{'id': 'r', 'type': 'readExcel', 'path': 'in.xlsx'}").json["nodes"]["r"];
        QCOMPARE(node["rows"]["out"].toInt(), 20'000);
        VERIFY_SAYS(node["warnings"].compact(), "cell B20001");
    }

    void anySpellingOfTheXmlGivesTheSameRows() {
        std::mt19937 random(3);
        const auto oneOf = [&](const std::vector<std::string>& choices) {
            return choices[random() % choices.size()];
        };
        for (int round = 0; round < 30; ++round) {
            const std::string prefix = oneOf({"", "", "x:"});
            const bool isUnusual = round % 3 == 0;
            std::string rows;
            std::string expected = "column1,column2\n";
            for (int row = 1; row < 60; ++row) {
                const std::string text =
                    oneOf({"a", "&lt;", "&#x41;", "é", isUnusual ? "<![CDATA[</sheetData>]]>" : "b"});
                rows += fmt::format(
                    "<{0}row{1}>{2}<{0}c><{0}v>{3}</{0}v></{0}c><{0}c t=\"inlineStr\"><{0}is><{0}t>{4}"
                    "</{0}t></{0}is></{0}c></{0}row>",
                    prefix,
                    oneOf({"", fmt::format(" r{0}={1}{2}{1}", isUnusual ? " " : "", isUnusual ? '\'' : '"',
                                           row)}),
                    oneOf({"", "\r\n ", isUnusual ? "<!-- <row r=\"9\"> -->" : ""}), row, text);
                expected += fmt::format("{},{}\n", row,
                                        text == "&lt;"     ? "<"
                                        : text == "&#x41;" ? "A"
                                        : text[0] == '<'   ? "</sheetData>"
                                                           : text);
            }
            const std::string sheet =
                fmt::format("<{0}worksheet><{0}sheetData>{1}</{0}sheetData></{0}worksheet>", prefix, rows);
            COMPARE_TEXT(
                rowsOfBook({.parts = {{"xl/data.xml", sheet}}}, ", 'header': false, 'range': 'A1:B59'"),
                expected);
        }
    }

    void otherFilesAreNamedForWhatTheyAre() {
        const FlowFolder folder;
        const auto refusalOf = [&](const std::string& bytes) {
            folder.write("in.xlsx", bytes);
            return rowsFrom(folder, "{'type': 'readExcel', 'path': 'in.xlsx'}");
        };
        const std::string compound = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + std::string(600, '\0');
        const std::u16string stream = u"EncryptedPackage";
        VERIFY_SAYS(refusalOf(compound), "old .xls format");
        VERIFY_SAYS(refusalOf(compound + std::string(reinterpret_cast<const char*>(stream.data()), 32)),
                    "is encrypted");
        VERIFY_SAYS(refusalOf("a,b\n1,2\n"), "readCsv");
        VERIFY_SAYS(refusalOf("<html>"), "a web page");
        VERIFY_SAYS(refusalOf(""), "is empty");
        MadeWorkbook{sheetRows("a\nb")}.save(folder.path("in.xlsx"));
        VERIFY_SAYS(rowsFrom(folder, "{'type': 'readCsv', 'path': 'in.xlsx'}"), "readExcel");
        std::string whole = folder.read("in.xlsx");
        VERIFY_SAYS(refusalOf(whole.substr(0, whole.size() / 2)), "cut short");
        whole[whole.find("xl/data.xml") + 30] ^= 1;
        VERIFY_SAYS(refusalOf(whole), "is damaged");
        VERIFY_SAYS(rowsOfBook({.parts = {{"content.xml", "<a/>"}}}), "OpenDocument");
        VERIFY_SAYS(rowsOfSheet("a\n t=\"s\"><v>7</v>"), "cell A2 is not a shared string");
        VERIFY_SAYS(rowsOfBook({sheetRows("a", 5) + sheetRows("b", 2)}), "out of order");
        VERIFY_SAYS(rowsOfBook({"<row><c></row>"}), "XML is not sound");
        VERIFY_SAYS(rowsOfBook({.parts = {{"xl/book.xml", "<!DOCTYPE a [<!ENTITY b 'c'>]><a/>"}}}),
                    "DOCTYPE");
    }

    void whatWouldUnpackToTooMuchIsRefused() {
        std::string spaces(65 << 20, ' ');
        VERIFY_SAYS(rowsOfBook({spaces}), "more than 200 times its size");
        std::mt19937 random(6);
        for (size_t at = 0; at < spaces.size(); at += 1 + random() % 200)
            spaces[at] = '\n';
        VERIFY_SAYS(rowsOfBook({"<row>" + spaces + "</row>"}), "takes more than 64 MB");
        const FlowFolder folder;
        MadeWorkbook{sheetRows("a")}.save(folder.path("whole.xlsx"));
        const auto claiming = [&](const std::string& part, uint32_t size) {
            std::string bytes = folder.read("whole.xlsx");
            std::memcpy(&bytes[bytes.rfind(part) - 22], &size, sizeof size);
            folder.write("in.xlsx", bytes);
            return rowsFrom(folder, "{'type': 'readExcel', 'path': 'in.xlsx'}");
        };
        VERIFY_SAYS(claiming("xl/strings.xml", 2'000'000'000), "more than 1024 MB");
        VERIFY_SAYS(claiming("xl/styles.xml", 70'000'000), "more than 64 MB");
        VERIFY_SAYS(claiming("xl/data.xml", 10), "larger than it says");
    }

    void aWorkbookFromOpenpyxlIsALookupTable() {
        const FlowFolder folder;
        folder.write("make.py", "import datetime, openpyxl\n"
                                "book = openpyxl.Workbook()\n"
                                "book.active.append(['Nothing here'])\n"
                                "sheet = book.create_sheet('Prices')\n"
                                "sheet.append(['code', 'price', 'since'])\n"
                                "sheet.append([7, 0.1 + 0.2, datetime.date(2026, 3, 14)])\n"
                                "book.save('prices.xlsx')\n");
        printedBy(folder, "/usr/bin/python3 make.py");
        for (const bool onConnection : {true, false}) {
            FlowDocument flow = chainOf("[{\"type\": \"rows\", \"columns\": [\"k\"], \"rows\": [[\"7\"], "
                                        "[\"8\"]]}, {\"type\": \"lookup\", "
                                        "\"lookupConnectionId\": \"ref\", \"keys\": [{\"expression\": \"k\", "
                                        "\"column\": \"code\"}]}, "
                                        "{\"type\": \"writeCsv\", \"path\": \"out.csv\"}]");
            Json connection = Json::object({{"type", "file"}, {"path", "prices.xlsx"}});
            (onConnection ? connection : flow.nodes[1].config)
                .set(onConnection ? "sheet" : "table", "prices");
            flow.connections.set("ref", connection);
            const std::string message = folder.run(flow).message;
            COMPARE_TEXT(message + folder.read("out.csv"), "k,code,price,since\n7,7,0.3,2026-03-14\n8,,,\n");
        }
    }

    void aPatternReadsManyWorkbooks() {
        const FlowFolder folder;
        MadeWorkbook{sheetRows("id|n\n#1|#2")}.save(folder.path("a.xlsx"));
        MadeWorkbook{sheetRows("Title\nN|id\n t=\"s\"><v>0</v>|#3"), "<si><t>4</t></si>"}.save(
            folder.path("b.xlsx"));
        folder.write("~$a.xlsx", "locked");
        COMPARE_TEXT(rowsFrom(folder, "{'type': 'readExcel', 'path': '*.xlsx', 'fileColumn': 'file'}"),
                     "id,n,file\n1,2,a.xlsx\n3,4,b.xlsx\n");
    }
};

ROWFLOW_SUITE(ReadExcelTest)

}

#include "read_excel_test.moc"
