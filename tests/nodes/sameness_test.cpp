#include "algorithms/matching/sameness.h"
#include "connections/formats/csv/csv_format.h"
#include "connections/formats/csv/spreadsheet_formula.h"
#include "runtime/columns/convert.h"
#include "runtime/values/number_text.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <map>
#include <random>

namespace rowflow::test {
namespace {

/// A key as the model knows it: a day and a number, each with a spelling.
struct ModelRow {
    std::pair<unsigned, unsigned> value;
    std::string day;
    std::string number;
    /// Where it differs between two rows with one value, they may be two codes.
    std::string code;
};

/// Whole numbers are spelled freely. Each other value has one spelling, but for one row in `slipEvery`.
std::vector<ModelRow> randomRows(std::mt19937& random, size_t count, unsigned values, unsigned slipEvery) {
    std::vector<ModelRow> rows(count);
    for (ModelRow& row : rows) {
        const auto [day, n] = row.value = {13 + random() % 2, 1 + random() % values};
        const bool isUnusual = (n % 2 == 0) != (random() % slipEvery == 0);
        const std::string days[] = {fmt::format("2026-03-{}", day), fmt::format("3/{}/2026", day),
                                    fmt::format("03/{}/2026", day)};
        row.day = days[random() % 3];
        if (n % 3 == 0)
            row.number = fmt::format("{}{}", n, random() % 2 == 0 ? "" : ".00");
        else if (n % 3 == 1)
            row.number = row.code = fmt::format("{}.3{}", n, isUnusual ? "0" : "");
        else
            row.number = row.code = fmt::format("{}{}", n, isUnusual ? "E4" : "0000");
    }
    return rows;
}

std::string csvOf(const std::vector<ModelRow>& rows, std::string_view id) {
    std::string csv = fmt::format("{},day,k\n", id);
    for (size_t row = 0; row < rows.size(); ++row)
        csv += fmt::format("{},{},{}\n", row, rows[row].day, rows[row].number);
    return csv;
}

/// The rows of each value, in the order of their first.
std::vector<std::vector<size_t>> groupsOf(const std::vector<ModelRow>& rows) {
    std::map<std::pair<unsigned, unsigned>, size_t> numbers;
    std::vector<std::vector<size_t>> groups;
    for (size_t row = 0; row < rows.size(); ++row) {
        const size_t number = numbers.try_emplace(rows[row].value, groups.size()).first->second;
        groups.resize(numbers.size());
        groups[number].push_back(row);
    }
    return groups;
}

bool hasClash(const std::vector<ModelRow>& rows) {
    return std::ranges::any_of(groupsOf(rows), [&](const std::vector<size_t>& group) {
        return std::ranges::any_of(group, [&](size_t row) { return rows[row].code != rows[group[0]].code; });
    });
}

/// Every way to run the nodes must give `expected` or, if there is none, fail with one message.
void checkAllWays(const FlowFolder& folder, std::mt19937& random, const std::string& nodes,
                  const std::optional<std::string>& expected) {
    static constexpr size_t sizes[] = {3, 64, 4096};
    FlowDocument flow = chainOf(R"([{"id": "t", "type": "readCsv", "path": "t.csv"}, )" + nodes +
                                R"(, {"type": "writeCsv", "path": "out.csv", "header": false}])");
    flow.connections.set("file", Json::object({{"type", "file"}, {"path", "r.csv"}}));
    std::string message;
    for (const uint64_t limit : {uint64_t{1} << 30, uint64_t{1000}, uint64_t{10'000} + random() % 30'000}) {
        const Tuning tuning{1 + static_cast<unsigned>(random() % 3), sizes[random() % 3], random() % 2 == 0,
                            limit};
        const auto outcome = folder.run(flow, {tuning});
        QVERIFY2(outcome.succeeded() == expected.has_value(), (nodes + outcome.message).c_str());
        if (expected) {
            COMPARE_TEXT(folder.read("out.csv"), *expected);
            continue;
        }
        QVERIFY2(outcome.message.find("may be two codes") != std::string::npos, outcome.message.c_str());
        if (message.empty())
            message = outcome.message;
        COMPARE_TEXT(outcome.message, message);
    }
}

}

class SamenessTest : public QObject {
    Q_OBJECT

private slots:
    void theQuickTestAgreesWithTheParser() {
        std::mt19937 random(1);
        for (int round = 0; round < 20'000; ++round) {
            std::string cell;
            for (size_t size = 1 + random() % (round % 4 == 0 ? 42 : 6); size > 0; --size)
                cell += random() % 6 == 0 ? "..-, /:"[random() % 7] : "00019"[random() % 5];
            const ColumnPtr cells =
                relabel(*textCell(cell), guessedType(Type::Decimal, {round % 3 == 0 ? ',' : '.', true}));
            RowErrors errors;
            const ColumnPtr value = convert(cells, Type::Decimal, errors);
            char text[maxSpelledSize];
            COMPARE_TEXT(
                canonicalForGroups(cells).texts->texts()[0],
                value->isNull(0)
                    ? strayMark + cell
                    : std::string(text, writeValue(text, withoutTrailingZeros(*value->values<Decimal>()))));
        }
    }

    void groupsFollowTheModel() {
        size_t failures = 0;
        for (unsigned seed = 0; seed < 10; ++seed) {
            std::mt19937 random(seed);
            const std::vector<ModelRow> rows = randomRows(random, 500, 200, seed % 2 == 0 ? UINT32_MAX : 40);
            const FlowFolder folder;
            folder.write("t.csv", csvOf(rows, "id"));
            std::string firsts;
            std::string counts;
            std::map<unsigned, size_t> numbersOfDay;
            for (const std::vector<size_t>& group : groupsOf(rows)) {
                const ModelRow& first = rows[group[0]];
                firsts += fmt::format("{},{},{}\n", group[0], first.day, first.number);
                counts += fmt::format("{},{},{}\n", first.day, first.number, group.size());
                ++numbersOfDay[first.value.first];
            }
            const bool fails = hasClash(rows);
            failures += fails ? 1 : 0;
            const auto check = [&](const std::string& nodes, const std::string& expected) {
                checkAllWays(folder, random, nodes, fails ? std::nullopt : std::optional(expected));
            };
            check(R"({"type": "distinct", "keys": ["day", "k"]})", firsts);
            check(R"({"type": "distinct", "keys": ["day", "k"], "orderBy": "id DESC"}, {"type": "aggregate",
                      "fields": [{"name": "n", "expression": "COUNT(*) "}]})",
                  fmt::format("{}\n", groupsOf(rows).size()));
            check(
                R"({"type": "aggregate", "groupBy": ["day", "k"], "fields": [{"name": "n", "expression": "COUNT(*) "}]})",
                counts);
            check(
                R"({"type": "aggregate", "groupBy": ["day"], "fields": [{"name": "n", "expression": "COUNT(DISTINCT k) "}]},
                     {"type": "sort", "orderBy": "day"}, {"type": "select", "columns": ["n"]})",
                fmt::format("{}\n{}\n", numbersOfDay[13], numbersOfDay[14]));
        }
        QVERIFY(failures > 0 && failures < 10);
    }

    void matchesFollowTheModel() {
        size_t failures = 0;
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            const auto left = randomRows(random, 200, 150, seed % 3 == 1 ? 30 : UINT32_MAX);
            const auto right = randomRows(random, 400, 150, seed % 3 == 2 ? 30 : UINT32_MAX);
            const FlowFolder folder;
            folder.write("t.csv", csvOf(left, "id"));
            folder.write("r.csv", csvOf(right, "other"));
            bool fails = hasClash(right);
            std::string pairs;
            for (size_t a = 0; a < left.size(); ++a) {
                for (size_t b = 0; b < right.size(); ++b) {
                    if (left[a].value != right[b].value)
                        continue;
                    fails = fails || left[a].code != right[b].code;
                    pairs += fmt::format("{},{}\n", a, b);
                }
            }
            failures += fails ? 1 : 0;
            const auto check = [&](const std::string& nodes) {
                checkAllWays(folder, random, nodes + R"(, {"type": "select", "columns": ["id", "other"]})",
                             fails ? std::nullopt : std::optional(pairs));
            };
            check(
                R"({"id": "r", "type": "readCsv", "path": "r.csv"}, {"type": "join", "from": {"left": "t.out", "right": "r.out"},
                      "keys": [{"left": "day", "right": "day"}, {"left": "k", "right": "k"}]})");
            check(fmt::format(
                R"({{"type": "lookup", "lookupConnectionId": "file", "onMultiple": "all",
                      "fields": ["other"], "strategy": "{}",
                      "keys": [{{"expression": "day", "column": "day"}}, {{"expression": "k", "column": "k"}}]}},
                      {{"type": "filter", "condition": "other IS NOT NULL"}})",
                std::array{"auto", "batch", "perKey", "preload"}[seed % 4]));
        }
        QVERIFY(failures > 0 && failures < 12);
    }

    void onlyWhatLostDigitsIsACutId() {
        for (const char* cut : {"5.01234E+12", "5,01234E+12", "5E+11", "9.78e+15"})
            QVERIFY2(isCutId(cut), cut);
        for (const char* whole :
             {"1.5E+03", "12E3", "1e+300", "1.23456789012E+11", "5.01234E-12", "AE+12", "E+12"})
            QVERIFY2(!isCutId(whole), whole);
    }

    void theWriterFindsFormulasAndNothingElse() {
        const auto isMarked = [](const char* text) {
            const OutputBuffer csv = formatCsv({{textCell(text)}, 1}, {.formulas = Formulas::Text});
            return csv.text().starts_with('\'') || csv.text().starts_with("\"'");
        };
        for (const char* text :
             {"=SUM(A1:A2)", "=hyperlink(\"x\")", "+HYPERLINK (\"x\")", "@SUM(1+1)", "-2+3+cmd|' /C x'!A0",
              "=cmd|x!y", " =NOW()", "\t=NOW()", "=Sheet2!A1", "-'My sheet'!$B$2", "=[b.xlsx]S!total",
              "=1+rand()", "= SUM (A1)", "+\"a b\"&CHAR(10)", "-A1 A1+ABS(1)", "='file:///x'#$S.A1",
              "=\nNOW()", "-1+(2*MAX(A1))", "=ÄNDERN(1)"})
            QVERIFY2(isSpreadsheetFormula(text) && isMarked(text), text);
        for (const char* text : {"",
                                 "=",
                                 "-",
                                 "-5",
                                 "+49 30 1234",
                                 "+49 (0)30 1234",
                                 "+1(555)0100",
                                 "-5 degrees",
                                 "-5 degrees (at night)",
                                 "@name",
                                 "@name (Ada)",
                                 "@name thanks!",
                                 "- item",
                                 "- item(s)",
                                 "- item (see 3)",
                                 "- see note(1)",
                                 "- a | b",
                                 "-Great!",
                                 "==>",
                                 "=)",
                                 "-(5)",
                                 "SUM(A1)",
                                 "-$5.00 (refund)",
                                 "- Done!Next"})
            QVERIFY2(!isSpreadsheetFormula(text) && !isMarked(text), text);
    }
};

ROWFLOW_SUITE(SamenessTest)

}

#include "sameness_test.moc"
