#include "connections/formats/csv/csv_format.h"
#include "connections/formats/csv/csv_index.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

std::string randomCell(std::mt19937& random) {
    static constexpr const char* pieces[] = {"a",  "bc",   "é", ",", ";", "\"",
                                             "\n", "\r\n", " ", "*", "-", "0123456789abcdef"};
    std::string cell;
    for (size_t count = random() % (random() % 8 == 0 ? 40 : 4); count > 0; --count)
        cell += pieces[random() % 3 == 0 ? random() % std::size(pieces) : random() % 3];
    return cell;
}

std::string plainlyQuoted(const std::string& cell, bool always) {
    if (!always && cell.find_first_of(",\"\r\n") == std::string::npos)
        return cell;
    return '"' + QString::fromStdString(cell).replace("\"", "\"\"").toStdString() + '"';
}

std::vector<int32_t> cellEndsOf(const CsvIndex& index) {
    return {index.cellEnds.get(),
            index.cellEnds.get() + (index.rowEnds.empty() ? 0 : index.rowEnds.back() + 1)};
}

FlowDocument copyFlow(const std::string& between = "") {
    return chainOf("[{\"id\": \"r\", \"type\": \"readCsv\", \"path\": \"in.csv\"}, " + between +
                   "{\"type\": \"writeCsv\", \"path\": \"out.csv\"}]");
}

}

class CsvTest : public QObject {
    Q_OBJECT

private slots:
    void theVectorScannerAgreesWithThePlainOne() {
        std::mt19937 random(1);
        int vectorised = 0;
        for (int round = 0; round < 3000; ++round) {
            std::string text;
            for (size_t cells = random() % 40; cells > 0; --cells) {
                text += random() % 150 == 0 ? randomCell(random)
                                            : plainlyQuoted(randomCell(random), random() % 3 == 0);
                text += random() % 4 != 0 ? "," : random() % 2 == 0 ? "\n" : "\r\n";
            }
            const size_t size = random() % (text.size() + 1);
            text += std::string(64, '"');
            const CsvSyntax syntax{',', round % 10 == 0 ? '\r' : '\n'};
            const std::optional<CsvIndex> quick = indexCsvQuickly({text.data(), size}, syntax);
            if (!quick)
                continue;
            ++vectorised;
            const CsvIndex plain = indexCsvPlainly({text.data(), size}, syntax);
            QCOMPARE(quick->rowEnds, plain.rowEnds);
            QCOMPARE(cellEndsOf(*quick), cellEndsOf(plain));
            QCOMPARE(quick->lines, plain.lines);
            QCOMPARE(quick->openQuote, plain.openQuote);
            QVERIFY(plain.brokenRows.empty());
        }
        QVERIFY(vectorised > 2000);
    }

    void randomTablesComeOutAsTheyWentIn() {
        const FlowFolder folder;
        std::mt19937 random(2);
        for (int round = 0; round < 60; ++round) {
            const bool allQuoted = round % 3 == 0;
            const char* lineEnd = round % 2 == 0 ? "\n" : "\r\n";
            std::string input = fmt::format("id,a,b{}", lineEnd);
            std::string expected = "id,a,b\n";
            for (size_t row = random() % 300; row > 0; --row) {
                const std::string a = randomCell(random);
                const std::string b = randomCell(random);
                input += fmt::format("{},{},{}{}", row, plainlyQuoted(a, allQuoted),
                                     plainlyQuoted(b, allQuoted), lineEnd);
                expected += fmt::format("{},{},{}\n", row, plainlyQuoted(a, false), plainlyQuoted(b, false));
            }
            folder.write("in.csv", input);
            const auto outcome = folder.run(copyFlow(), {{3, size_t{1} << (random() % 13), round % 5 != 0}});
            COMPARE_TEXT(outcome.message + folder.read("out.csv"), expected);
        }
    }

    void cellsAfterTheSampleNeedNotFitTheGuess() {
        const FlowFolder folder;
        std::string rows = "n\n";
        for (int row = 0; row < 12'000; ++row)
            rows += "5\n";
        const std::string doubling =
            "{\"type\": \"compute\", \"fields\": [{\"name\": \"m\", \"expression\": \"n * 2\"}]}, ";

        folder.write("in.csv", rows + "5.75\n");
        QVERIFY(folder.run(copyFlow(doubling)).succeeded());
        QVERIFY(folder.read("out.csv").ends_with("5,10\n5.75,11.50\n"));
        for (const std::string late : {"007", "\"1,234\"", "five"}) {
            folder.write("in.csv", rows + late + '\n');
            QVERIFY(folder.run(copyFlow()).succeeded());
            QVERIFY(folder.read("out.csv") == rows + late + '\n');
            QVERIFY2(folder.run(copyFlow(doubling)).message.find("\"types\"") != std::string::npos,
                     late.c_str());
        }
    }

    void aRowMayBeLongButNotEndless() {
        const FlowFolder folder;
        const std::string longRow = "a,b\n1,\"" + std::string(3 << 20, '\n') + "\"\n2,x\n";
        folder.write("in.csv", longRow);
        QVERIFY(folder.run(copyFlow()).succeeded());
        QVERIFY(folder.read("out.csv") == longRow);

        folder.write("in.csv", "a,b\n" + QByteArray("1,x\n").repeated(98).toStdString() + "1," +
                                   std::string(65 << 20, 'x'));
        QVERIFY(folder.run(copyFlow()).message.find("line 100: the row is longer than 64 MB") !=
                std::string::npos);

        folder.write("in.csv", "a,b\n1,2\n3,\"" + std::string(140 << 20, 'x'));
        QVERIFY(folder.run(copyFlow())
                    .message.find("line 3: a quote opens a cell and does not close within 64 MB") !=
                std::string::npos);
    }
};

ROWFLOW_SUITE(CsvTest)

}

#include "csv_test.moc"
