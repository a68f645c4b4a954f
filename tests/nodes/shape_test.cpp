#include "runtime/text/ascii.h"
#include "tests/nodes/file_flows.h"
#include "tests/nodes/made_workbook.h"
#include "tests/nodes/random_filters.h"
#include "tests/nodes/written_tables.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

struct Reading {
    std::string rows;
    /// Why it failed.
    std::string refusal;
    std::string warnings;
    int64_t skipped = 0;
};

/// `after` is more nodes, each with a comma in front.
Reading readingOf(const FlowFolder& folder, const std::string& path, const Tuning& tuning = {},
                  const std::string& settings = "", const std::string& after = "") {
    const char* type = path.ends_with(".xlsx")   ? "readExcel"
                       : path.ends_with(".json") ? "readJson"
                                                 : "readCsv";
    const auto outcome = runNodes(
        folder,
        fmt::format(
            "{{'id': 'r', 'type': '{}', 'path': '{}'{}}}{}, {{'type': 'writeCsv', 'path': 'rows.out'}}", type,
            path, settings, after),
        {tuning});
    if (!outcome.succeeded())
        return {"", outcome.message};
    const Json& node = outcome.json["nodes"]["r"];
    return {folder.read("rows.out"), "", node["warnings"].isNull() ? "" : node["warnings"].compact(),
            node["rows"]["skipped"].toInt()};
}

Dialect randomDialect(std::mt19937& random) {
    return {oneOf(random, {',', ',', ';', ';', '\t', '|'}),
            oneOf(random, {Dialect::WhereNeeded, Dialect::WhereNeeded, Dialect::OnText, Dialect::OnAll}),
            random() % 8 == 0, oneOf(random, {"\n", "\r\n"})};
}

Tuning randomTuning(std::mt19937& random) {
    return {1 + static_cast<unsigned>(random() % 2), oneOf<size_t>(random, {1, 3, 4096}), random() % 4 != 0};
}

/// The table with what people put around it. An empty row is a blank line.
std::vector<TextRow> dressed(const MadeTable& table, bool hasHeader, std::mt19937& random) {
    std::vector<TextRow> rows;
    if (hasHeader && random() % 3 == 0) {
        rows.push_back({oneOf(random, {"Sales of March", "Umsatz nach Filiale", "Stock, by branch"})});
        if (random() % 2 == 0)
            rows.push_back({"Exported:", "2026-03-31"});
        if (random() % 2 == 0 || !table.isTyped)
            rows.emplace_back();
    }
    if (hasHeader)
        rows.push_back(table.names);
    for (const TextRow& row : table.rows) {
        rows.push_back(row);
        if (hasHeader && random() % 60 == 0)
            rows.push_back(table.names);
    }
    const bool hasSums = std::ranges::any_of(table.sums, [](const std::string& sum) { return !sum.empty(); });
    if (hasSums && random() % 3 == 0)
        rows.emplace_back(table.sums)[0] =
            oneOf(random, {"Total", "Grand total:", "Summe", "Totaal", "Итого", "合计", ""});
    if (random() % 4 == 0) {
        rows.emplace_back();
        if (random() % 2 == 0)
            rows.push_back({"For internal use only"});
        rows.push_back(
            {oneOf(random, {"Source: our own books", "Exported by Ann on 31 March", "(12 rows)"})});
    }
    return rows;
}

std::string asCsv(const std::vector<TextRow>& rows, const Dialect& dialect, size_t leastCells = 0) {
    std::string text;
    for (TextRow row : rows) {
        row.resize(std::max(row.size(), leastCells));
        text += std::ranges::all_of(row, &std::string::empty)
                    ? Dialect{dialect.separator, {}, false, dialect.lineEnd}.line(row)
                    : dialect.line(row);
    }
    return text;
}

/// Plain numbers are stored as such.
MadeWorkbook asWorkbook(const std::vector<TextRow>& rows) {
    std::string lines;
    for (const TextRow& row : rows) {
        for (const std::string& cell : row) {
            bool isNumber = false;
            QString::fromStdString(cell).toDouble(&isNumber);
            lines += !isNumber ? QString::fromStdString(cell)
                                     .replace('\n', "&#10;")
                                     .replace('|', "&#124;")
                                     .replace("#1 ", "&#35;1 ")
                                     .toStdString()
                     : cell.find('.') == std::string::npos ? '#' + cell
                                                           : fmt::format(" s='1'><v>{}</v>", cell);
            lines += '|';
        }
        lines += '\n';
    }
    lines.pop_back();
    return {.rows = sheetRows(lines), .formats = {"0.00"}};
}

/// Groups of 11,000 rows, which is more than the sample.
std::vector<TextRow> largeTable(bool hasSubtotals, const std::string& label) {
    std::vector<TextRow> rows{{"zone", "n"}};
    int64_t total = 0;
    for (const std::string zone : {"North", "South"}) {
        int64_t sum = 0;
        for (int row = 0; row < 11'000; ++row) {
            rows.push_back({zone, std::to_string(row % 97)});
            sum += row % 97;
        }
        total += sum;
        if (hasSubtotals)
            rows.push_back({zone + " Total", std::to_string(sum)});
    }
    rows.push_back({label, std::to_string(total)});
    return rows;
}

const std::string counted = ", {'type': 'aggregate', 'fields': [{'name': 'rows', 'expression': 'COUNT(*)'}]}";

}

class ShapeTest : public QObject {
    Q_OBJECT

private slots:
    void aTableInAnyDialectComesBackOrIsRefused() {
        const FlowFolder folder;
        int refused = 0;
        const int all = timesRounds(400);
        for (int seed = 0; seed < all; ++seed) {
            std::mt19937 random(seed);
            const Dialect dialect = randomDialect(random);
            const bool isWorkbook = seed % 5 == 0;
            const MadeTable table =
                MadeTable::random(random, !isWorkbook && random() % (dialect.separator == ';' ? 4 : 16) < 3);
            const bool hasHeader = !table.isTyped || random() % 4 != 0;
            const std::vector<TextRow> rows = dressed(table, hasHeader, random);
            const std::string text = asCsv(rows, dialect, random() % 2 == 0 ? table.names.size() : 0);
            const std::string path = isWorkbook ? "in.xlsx" : oneOf(random, {"in.csv", "in.txt"});
            if (isWorkbook)
                asWorkbook(rows).save(folder.path(path));
            else
                folder.write(path, text);
            const Reading reading = readingOf(folder, path, randomTuning(random));
            refused += reading.refusal.empty() ? 0 : 1;
            QVERIFY2(!reading.refusal.empty() || reading.rows == table.asPlainCsv(hasHeader),
                     fmt::format("seed {}:\n{}is read as\n{}", seed, text, reading.rows).c_str());
        }
        qInfo("refused %d of %d tables", refused, all);
        QVERIFY(refused * 50 <= all);
    }

    void nothingOfAPlainTableIsSkippedOrConverted() {
        const FlowFolder folder;
        for (int seed = 0; seed < timesRounds(400); ++seed) {
            std::mt19937 random(seed);
            MadeTable table = MadeTable::random(random, false);
            if (seed % 4 == 0 && !isDigit(table.rows[0][0][0]))
                table.rows.back()[0] = "Total";
            if (seed % 7 == 0 && table.names.size() > 2 && std::ranges::count(table.sums, "") == 1) {
                for (size_t column = 1; column < table.names.size(); ++column)
                    table.names[column] = std::to_string(2020 + column);
            }
            const std::string plain = table.asPlainCsv();
            const std::string path = seed % 5 == 0 ? "in.xlsx" : "in.csv";
            table.rows.insert(table.rows.begin(), table.names);
            if (seed % 5 == 0)
                asWorkbook(table.rows).save(folder.path(path));
            else
                folder.write(path, plain);
            const Reading reading = readingOf(folder, path, randomTuning(random));
            COMPARE_TEXT(reading.refusal + reading.rows, plain);
            QCOMPARE(reading.skipped, 0);
        }
    }

    void allReadersAgreeOnATableSavedInManyWays() {
        const std::vector<TextRow> plain{{"zone", "day", "amount"},
                                         {"North", "2026-03-14", "1200.50"},
                                         {"North", "2026-02-27", "80.25"},
                                         {"South", "2026-01-30", "950.00"},
                                         {"South", "2026-03-15", "-9.75"}};
        const std::vector<TextRow> local{plain[0],
                                         {"North", "14.03.2026", "1.200,50"},
                                         {"North", "27.02.2026", "80,25"},
                                         {"South", "30.01.2026", "950,00"},
                                         {"South", "15.03.2026", "-9,75"}};
        const std::vector<TextRow> report{{"Sales by zone"},
                                          {},
                                          plain[0],
                                          {"", "", "EUR"},
                                          plain[1],
                                          plain[2],
                                          {"North Total", "", "1280.75"},
                                          plain[0],
                                          plain[3],
                                          plain[4],
                                          {"South Total", "", "940.25"},
                                          {"Grand Total", "", "2221.00"},
                                          {},
                                          {"Source: the till"}};
        const FlowFolder folder;
        folder.write("plain.csv", asCsv(plain, {}));
        folder.write("quoted.csv", "\xEF\xBB\xBF" + asCsv(plain, {',', Dialect::OnAll, false, "\r\n"}));
        folder.write("local.csv", asCsv(local, {';'}));
        folder.write("commas.csv", asCsv(local, {}));
        folder.write("told.csv", "sep=|\n" + asCsv(plain, {'|', Dialect::OnText, false, "\n"}));
        folder.write("report.csv", asCsv(report, {}));
        folder.write("padded.tsv", asCsv(report, {'\t'}, 4));
        printedBy(folder, "iconv -t UTF-16 padded.tsv > wide.txt; gzip -k report.csv; mkdir parts; "
                          "head -3 plain.csv > parts/1.csv; sed 2,3d local.csv > parts/2.csv");
        asWorkbook(plain).save(folder.path("plain.xlsx"));
        asWorkbook(report).save(folder.path("report.xlsx"));
        asWorkbook(local).save(folder.path("typed.xlsx"));
        std::vector<TextRow> merged = plain;
        merged[2][0] = merged[4][0] = "";
        MadeWorkbook book = asWorkbook(merged);
        book.afterRows = "<mergeCells><mergeCell ref='A2:A3'/><mergeCell ref='A4:A5'/></mergeCells>";
        book.save(folder.path("merged.xlsx"));
        std::vector<std::string> records;
        for (const TextRow& row : std::span(plain).subspan(1))
            records.push_back(
                fmt::format("{{\"zone\": \"{}\", \"day\": \"{}\", \"amount\": {}}}", row[0], row[1], row[2]));
        folder.write("lines.json", fmt::format("{}\n", fmt::join(records, "\n")));
        folder.write("array.json", fmt::format("[{}]", fmt::join(records, ",\r\n ")));

        const std::string flow =
            ", {'type': 'sort', 'orderBy': 'amount'}, {'type': 'aggregate', 'groupBy': ['zone'], 'fields': ["
            "{'name': 'sum', 'expression': 'SUM(amount)'}, {'name': 'day', 'expression': 'FIRST(CAST(day AS "
            "date))'}]}";
        for (const char* path :
             {"plain.csv", "quoted.csv", "local.csv", "commas.csv", "told.csv", "report.csv", "padded.tsv",
              "wide.txt", "report.csv.gz", "parts/*.csv", "plain.xlsx", "report.xlsx", "typed.xlsx",
              "merged.xlsx", "lines.json", "array.json"}) {
            const Reading reading = readingOf(folder, path, {2, 2}, "", flow);
            COMPARE_TEXT(
                fmt::format("{}: {}{}{}", path, reading.refusal, reading.warnings, reading.rows),
                fmt::format("{}: zone,sum,day\nSouth,940.25,2026-03-15\nNorth,1280.75,2026-02-27\n", path));
        }
    }

    void totalsAreFoundAtTheEndOfLargeFiles() {
        const FlowFolder folder;
        for (const char* label : {"Total", "Kaikki alueet"}) {
            std::vector<TextRow> rows = largeTable(false, label);
            folder.write("in.csv", asCsv(rows, {}));
            asWorkbook(rows).save(folder.path("in.xlsx"));
            rows.push_back({"Exported by Ann"});
            folder.write("noted.csv", asCsv(rows, {}));
            printedBy(folder, "gzip -kf noted.csv");
            for (const auto& [path, skipped] :
                 {std::pair{"in.csv", 1}, {"in.xlsx", 1}, {"noted.csv", 2}, {"noted.csv.gz", 2}}) {
                for (const Tuning& tuning : {Tuning{2}, Tuning{2, 50}}) {
                    const Reading reading = readingOf(folder, path, tuning, "", counted);
                    COMPARE_TEXT(path + reading.refusal + reading.rows, path + std::string("rows\n22000\n"));
                    QCOMPARE(reading.skipped, skipped);
                }
            }
        }
    }

    void totalsAreFoundAtTheEndOfAPipe() {
        const FlowFolder folder;
        folder.write("in.csv", asCsv(largeTable(false, "Total"), {}));
        printedBy(folder, "mkfifo pipe; (timeout 60 sh -c 'cat in.csv > pipe' > /dev/null 2>&1 &)");
        COMPARE_TEXT(readingOf(folder, "pipe", {2}, "", counted).rows, "rows\n22000\n");
    }

    void lateSubtotalsAreSkippedOrRefused() {
        const FlowFolder folder;
        const std::vector<TextRow> rows = largeTable(true, "Grand Total");
        folder.write("in.csv", asCsv(rows, {}));
        asWorkbook(rows).save(folder.path("in.xlsx"));
        COMPARE_TEXT(readingOf(folder, "in.csv", {2}, "", counted).rows, "rows\n22000\n");
        COMPARE_TEXT(readingOf(folder, "in.xlsx", {2}, "", counted).rows, "rows\n22000\n");
        // Binding reads a little further than its sample, and must not reach the end.
        folder.write("in.csv", asCsv(rows, {',', Dialect::OnAll}));
        printedBy(folder, "gzip in.csv");
        VERIFY_SAYS(readingOf(folder, "in.csv.gz", {2}, "", counted).refusal,
                    "line 11002: the row holds totals");
        COMPARE_TEXT(readingOf(folder, "in.csv.gz", {2}, ", 'skip': true", counted).rows, "rows\n22000\n");
    }

    void subtotalsOfManyLevelsAreAllSkipped() {
        std::string text = "zone,shop,n\n";
        int all = 0;
        for (const char* zone : {"North", "East", "South"}) {
            int inZone = 0;
            for (int shop = 1; shop <= 100; ++shop) {
                text += fmt::format("{0},s{1},{1}\n{0},s{1},7\n,s{1} Total,{2}\n", zone, shop, shop + 7);
                inZone += shop + 7;
            }
            text += fmt::format("{} Total,,{}\n", zone, inZone);
            all += inZone;
        }
        const FlowFolder folder;
        folder.write("in.csv", text + fmt::format("Grand Total,,{}\n", all));
        const Reading reading = readingOf(folder, "in.csv", {2, 3}, "", counted);
        COMPARE_TEXT(reading.warnings + reading.rows, "rows\n600\n");
    }

    void whatMayAsWellBeNoDataIsRefused() {
        const FlowFolder folder;
        for (const auto& [text, refusal] :
             {std::pair{"k,t,n\na,x,10\nb,y,5\nTotal,,99\n", "line 4: \"Total, 99\" may be data or totals"},
              {"k,n\na,10\nb,20\n,30\n", "line 4"},
              {"k,n\na,120.25\nb,79.5\nc,11\nRest,210.75\n", "line 5"},
              {"k,n\nItaly,1357\nNorth,1000\nSouth,357\n", "line 2"},
              {"k,n\nFeb,12\nMar,31\nQ1,43\nApr,14\n", "line 4"},
              {"Ann,red\nBob,red\nCat,red\nDan,blue\n", "may be the header"}}) {
            folder.write("in.csv", text);
            VERIFY_SAYS(readingOf(folder, "in.csv").refusal, refusal);
        }
    }

    void dataThatResemblesASummaryIsKeptWithAWarning() {
        const FlowFolder folder;
        for (const auto& [text, warning] : {std::pair{"k,n\na,10\nb,25\nc,7\nd,13\nTotal,48\n", "line 6"},
                                            {"k,n\na,10\nb,25\nTotal,99\n", "line 4"},
                                            {"k,n\nAcme,10\nReport Writers Guild,\n", "may be a footer"}}) {
            folder.write("in.csv", text);
            const Reading reading = readingOf(folder, "in.csv");
            COMPARE_TEXT(reading.rows, text);
            VERIFY_SAYS(reading.warnings, warning);
        }
    }

    void aLateRemarkInAnUnnamedColumnKeepsItsRow() {
        const FlowFolder folder;
        const auto readingAfter = [&](int rows) {
            folder.write("in.csv",
                         "id,n,,\n" + QByteArray("1,5,,\n").repeated(rows).toStdString() + "2,6,checked,\n");
            return readingOf(folder, "in.csv");
        };
        QVERIFY(readingAfter(500).rows.ends_with("1,5,\n2,6,checked\n"));
        const Reading late = readingAfter(50'000);
        QVERIFY(late.rows.ends_with("1,5\n2,6\n"));
        VERIFY_SAYS(late.warnings, "line 50002: \\\"checked\\\" is left out");
    }
};

ROWFLOW_SUITE(ShapeTest)

}

#include "shape_test.moc"
