#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {

class ParallelStateTest : public QObject {
    Q_OBJECT

    /// What the nodes, after a reader of in.csv, write or say. It must be the same however the work is done.
    static std::string resultOf(const FlowFolder& folder, const std::string& nodes) {
        const FlowDocument flow = chainOf("[{\"id\": \"in\", \"type\": \"readCsv\", \"path\": \"in.csv\"}, " +
                                          nodes + ", {\"type\": \"writeCsv\", \"path\": \"out.csv\"}]");
        std::optional<std::string> first;
        for (const Tuning& tuning : {Tuning{1, 4096, false}, Tuning{16, 1}, Tuning{5, 7}, Tuning{2, 4096},
                                     Tuning{4, 3, true, 1000}, Tuning{1, 4096, true, 1000}}) {
            const auto outcome = folder.run(flow, {tuning});
            const std::string result = outcome.succeeded() ? folder.read("out.csv") : outcome.message;
            if (first.value_or(result) != result)
                return fmt::format("with batches of {} and a limit of {}: {}", tuning.batchRows,
                                   tuning.memoryLimit, result);
            first = result;
        }
        return first.value_or("");
    }

    static std::string total(const std::string& cells, const std::string& expression) {
        const FlowFolder folder;
        folder.write("in.csv", "n\n" + cells);
        return resultOf(
            folder,
            fmt::format(
                "{{\"type\": \"aggregate\", \"fields\": [{{\"name\": \"x\", \"expression\": \"{}\"}}]}}",
                expression));
    }

    static std::string times(int count, const std::string& text) {
        return QByteArray::fromStdString(text).repeated(count).toStdString();
    }

    /// The left side has these rows after fifty sound ones.
    static std::string afterJoin(const std::string& rows, const std::string& nodes) {
        const FlowFolder folder;
        folder.write("in.csv",
                     "k,v\n" + times(20, "1,4\n") + "1,0\n" + times(29, "1,4\n") + rows + times(50, "1,4\n"));
        folder.write("right.csv", "k,w\n1,a\n" + times(300, "2,some text that takes room\n"));
        return resultOf(folder, "{\"id\": \"right\", \"type\": \"readCsv\", \"path\": \"right.csv\"}, "
                                "{\"type\": \"join\", \"keys\": [{\"left\": \"k\", \"right\": \"k\"}], "
                                "\"from\": {\"left\": \"in.out\", \"right\": \"right.out\"}}, " +
                                    nodes);
    }

private slots:
    void onlyTheTotalOfDecimalsMustFit() {
        const std::string large = "9" + std::string(37, '1');
        COMPARE_TEXT(total(times(40, large + "\n") + "0.50\n" + times(40, "-" + large + "\n"),
                           "SUM(CAST(n AS decimal))"),
                     "x\n0.50\n");
        QVERIFY(total(times(40, large + "\n"), "SUM(CAST(n AS decimal))").find("more than 38 digits") !=
                std::string::npos);
    }

    void onlyTheTotalOfFloatsMustFit() {
        COMPARE_TEXT(total(times(40, "1e308\n") + "0.5\n" + times(40, "-1e308\n"), "SUM(CAST(n AS float))"),
                     "x\n0.5\n");
        QVERIFY(total(times(40, "1e308\n"), "SUM(CAST(n AS float))").find("too large for a float") !=
                std::string::npos);
    }

    void theFirstOfEqualValuesIsKept() {
        COMPARE_TEXT(total("-3\n" + times(50, "-2.75\n") + "-2.50\n" + times(200, "-2.5\n"), "MAX(n)"),
                     "x\n-2.50\n");
    }

    void textsAreJoinedInTheOrderOfTheRows() {
        std::string cells;
        std::string joined;
        for (int row = 0; row < 500; ++row) {
            cells += fmt::format("{}\n", row % 250);
            joined += fmt::format("{}-", row % 250);
        }
        joined.pop_back();
        COMPARE_TEXT(total(cells, "STRING_AGG(n, '-')"), "x\n" + joined + "\n");
        COMPARE_TEXT(total(cells, "STRING_AGG(DISTINCT n, '-')"),
                     "x\n" + joined.substr(0, joined.size() / 2) + "\n");
    }

    void textsAndSeparatorsOfEveryLengthAreJoined() {
        std::string cells;
        std::string joined;
        for (int row = 0; row < 600; ++row) {
            const int size = row * 151 % 300;
            cells += fmt::format("{}\n", size);
            joined += times(row == 0 ? 0 : (size + 2) % 3, "-") + times(size, std::to_string(size % 7));
        }
        COMPARE_TEXT(total(cells, "STRING_AGG(REPEAT(CAST(n % 7 AS text), n), REPEAT('-', (n + 2) % 3))"),
                     "x\n" + joined + "\n");
    }

    void groupsThatRepeatOnlyFarApartAreMerged() {
        constexpr int groups = 70'000;
        std::string cells;
        std::string expected = "k,n\n";
        for (int group = 0; group < groups; ++group) {
            cells += fmt::format("k{}\n", group * 7919 % groups);
            expected += fmt::format("k{},2\n", group * 7919 % groups);
        }
        const FlowFolder folder;
        folder.write("in.csv", "k\n" + cells + cells);
        for (const unsigned threads : {1, 3}) {
            const auto outcome = folder.run(
                chainOf("[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"aggregate\", "
                        "\"groupBy\": [\"k\"], \"fields\": [{\"name\": \"n\", \"expression\": "
                        "\"COUNT(*)\"}]}, {\"type\": \"writeCsv\", \"path\": \"out.csv\"}]"),
                {{threads}});
            QVERIFY(folder.read("out.csv") == expected);
            const std::vector<StageReport>& stages = outcome.report.stages;
            QCOMPARE(stages.size(), size_t{2});
            QVERIFY(stages[0].serialSeconds > 0 && stages[0].serialSeconds < stages[0].seconds);
        }
    }

    void aBadRowPastALimitDoesNotCountBehindASpilledJoin() {
        COMPARE_TEXT(afterJoin("1,2,3\n", "{\"type\": \"limit\", \"count\": 2}"), "k,v,w\n1,4,a\n1,4,a\n");
        QVERIFY(afterJoin("1,2,3\n", "{\"type\": \"limit\", \"count\": 50}").starts_with("k,v,w\n"));
        QVERIFY(afterJoin("1,2,3\n", "{\"type\": \"limit\", \"count\": 51}").starts_with("Read CSV node"));
        QVERIFY(afterJoin("1,\"2\n", "{\"type\": \"limit\", \"count\": 50}").starts_with("k,v,w\n"));
    }

    void theEarlierErrorWinsBehindASpilledJoin() {
        QVERIFY(
            afterJoin("1,2,3\n",
                      "{\"type\": \"compute\", \"fields\": [{\"name\": \"x\", \"expression\": \"1 / v\"}]}")
                .starts_with("Compute node"));
    }

    /// Line breaks in cells, and quotes that look as if they opened or closed one, mislead the guesses at
    /// where rows start.
    void rangesOfAFileGiveItsRowsAndLines() {
        static constexpr const char* cells[] = {"a",     "\"b\n\"",        "\"\n,x\n\"", "5\" nail",
                                                "\",\"", "\"\"\"\n\"\"\"", "\"\"",       "\"\n\n\n\""};
        for (unsigned seed = 0; seed < 8; ++seed) {
            std::mt19937 random(seed);
            std::string csv = "n,a,b\n";
            for (int row = 0; row < 300; ++row)
                csv += fmt::format("{},{},{}\n", row, cells[random() % std::size(cells)],
                                   cells[random() % std::size(cells)]);
            const FlowFolder folder;
            const std::string nodes = "{\"id\": \"quoted\", \"type\": \"readCsv\", \"path\": \"quoted.csv\", "
                                      "\"quote\": \"\\\"\", \"separator\": \",\"}";
            folder.write("in.csv", "n\n1\n");
            folder.write("quoted.csv", csv);
            QVERIFY(resultOf(folder, nodes).starts_with("n,a,b\n0,"));
            folder.write("quoted.csv", csv + "300,\"open\n");
            const std::string place =
                fmt::format("line {}: a quote opens", std::ranges::count(csv, '\n') + 1);
            const std::string message = resultOf(folder, nodes);
            QVERIFY2(message.starts_with("Read CSV") && message.find(place) != std::string::npos,
                     message.c_str());
        }
    }
};

ROWFLOW_SUITE(ParallelStateTest)

}

#include "parallel_state_test.moc"
