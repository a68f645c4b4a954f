#include "analysis/absent_keys.h"
#include "analysis/diagnosis_words.h"
#include "analysis/nearest_keys.h"
#include "runtime/columns/convert.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <algorithm>
#include <random>
#include <set>

namespace rowflow::test {
namespace {

/// A Lookup "m" from in.csv on the table `t` of ref.db, or on t.csv. In its settings ' stands for ".
class LookupBench : public FlowFolder {
public:
    FlowDocument flowWith(std::string settings, const std::string& more = "") const {
        if (settings.find("lookupConnectionId") == std::string::npos)
            settings +=
                read("t.csv").empty() ? ", 'lookupConnectionId': 'ref'" : ", 'lookupConnectionId': 'file'";
        if (settings.find("'table'") == std::string::npos && read("t.csv").empty())
            settings += ", 'table': 't'";
        std::string nodes = "[{'id': 'r', 'type': 'readCsv', 'path': 'in.csv', 'separator': ';'}, "
                            "{'id': 'm', 'type': 'lookup', " +
                            settings + '}' + more + ']';
        std::ranges::replace(nodes, '\'', '"');
        std::ranges::replace(nodes, '~', '\'');
        FlowDocument flow = chainOf(nodes);
        flow.connections.set("file", Json::object({{"type", "file"}, {"path", "t.csv"}, {"separator", ";"}}));
        return flow;
    }

    Diagnosis diagnosisOf(const FlowDocument& flow, const DiagnosisOptions& options = {}) const {
        Diagnosis diagnosis = diagnose(flow, "m", builtinRegistry(), environment(), options);
        for (const Problem& problem : diagnosis.problems)
            diagnosis.notes.push_back(problem.text());
        return diagnosis;
    }

    /// Each cause with its rows and its fix, a line each, and then the notes.
    std::string causesWith(const std::string& settings, const DiagnosisOptions& options = {}) const {
        const Diagnosis diagnosis = diagnosisOf(flowWith(settings), options);
        std::string text;
        for (const CauseCount& cause : diagnosis.causes)
            text +=
                fmt::format("{} {}{}{}\n", causeName(cause.cause), cause.rows, cause.fix ? ": " : "",
                            fmt::join(cause.fix ? cause.fix->conditions : std::vector<std::string>(), ", "));
        return text + fmt::to_string(fmt::join(diagnosis.notes, "\n"));
    }

    /// What a real run of the Lookup does: for each row that is no error, the rows that it matches.
    std::map<std::string, std::string> matchesIn(FlowDocument flow, const Json& keys) const {
        Json& config = flow.findNode("m")->config;
        config.set("keys", keys);
        config.set("onMultiple", "list");
        config.set("fields", Json::array({"n"}));
        config.set("orderBy", "n");
        std::map<std::string, std::string> matches;
        Outcome outcome = run(flow, {.taps = {{"m", "out"}}, .tapRows = 1000, .dryRun = true});
        for (const Batch& rows : outcome.report.tapped[{"m", "out"}]) {
            for (size_t row = 0; row < rows.rows; ++row)
                matches[spell(*rows.columns.front(), row)] = spell(*rows.columns.back(), row);
        }
        return matches;
    }

    uint64_t conflictsIn(FlowDocument flow, const Json& keys) const {
        flow.findNode("m")->config.set("keys", keys);
        uint64_t conflicts = 0;
        Outcome outcome = run(flow, {.taps = {{"m", "error"}}, .tapRows = 1000, .dryRun = true});
        for (const Batch& rows : outcome.report.tapped[{"m", "error"}])
            conflicts += std::ranges::count(
                std::span(rows.columns[rows.columns.size() - 2]->texts(), rows.rows), "multiple_matches");
        return conflicts;
    }
};

const std::string onKey = "'keys': [{'expression': 'k', 'column': 'k'}]";

template <class Items>
auto anyOf(std::mt19937& random, const Items& items) {
    return *(std::begin(items) + random() % std::size(items));
}

std::string anyOf(std::mt19937& random, std::initializer_list<const char*> texts) {
    return anyOf<std::initializer_list<const char*>>(random, texts);
}

/// One of a few keys, in one of its many spellings.
std::string untidyKey(std::mt19937& random, bool isNumber, unsigned untidiness) {
    const auto pick = [&](std::initializer_list<const char*> spellings) {
        return random() % 10 < untidiness ? anyOf(random, spellings) : std::string(*spellings.begin());
    };
    const std::string number = std::to_string(1 + random() % 12);
    std::string key = pick({"", "", " ", "\u200b"});
    key +=
        isNumber ? "" : pick({"caf\u00e9-", "CAF\u00c9-", "cafe-", "cafe\u0301-", "caf\u00e9", "caf\u00e9 "});
    key += pick({"", "", "", "0"}) + number;
    key += isNumber ? pick({"", "", ".0"}) : "";
    return key + pick({"", "", "", " ", "\u00a0"});
}

unsigned plainEdits(const std::string& a, const std::string& b) {
    std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t i = 0; i <= a.size(); ++i) {
        for (size_t j = 0; j <= b.size(); ++j) {
            edits[i][j] = i == 0 || j == 0 ? i + j
                                           : std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                                                       edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return static_cast<unsigned>(edits[a.size()][b.size()]);
}

}

class DiagnosisTest : public QObject {
    Q_OBJECT

private slots:
    void everyForecastIsWhatARunGives() {
        size_t fixes = 0;
        for (unsigned seed = 0; seed < 42; ++seed) {
            std::mt19937 random(seed);
            const LookupBench bench;
            const std::string type =
                std::array{"TEXT", "TEXT COLLATE NOCASE", "INTEGER", "", "TEXT", "", "TEXT"}[seed % 7];
            const bool isNumber = seed % 7 >= 2 && seed % 7 <= 4;
            std::string rows = "id;k;j;x\n";
            for (int row = 0; row < 60; ++row) {
                const std::string key =
                    row % 20 == 0 ? "" : untidyKey(random, isNumber, seed % 2 == 0 ? 4 : 1);
                rows +=
                    fmt::format("{};{};{};{}\n", row, key, anyOf(random, {"a", "a", "b", "B"}), random() % 9);
            }
            bench.write("in.csv", rows);
            std::string file = "n;k;j;low;v\n";
            std::string script = "CREATE TABLE t(n INTEGER, k " + type + ", j TEXT, low INTEGER, v TEXT);";
            for (int row = 0; row < 14; ++row) {
                // Two spellings of a number in a guessed column would stop the run.
                const std::string key = untidyKey(random, isNumber, isNumber && type.empty() ? 0 : seed % 3);
                const std::string cells =
                    fmt::format("{};{};{};{};{}", row, key, anyOf(random, {"a", "b"}), random() % 6, row % 2);
                file += cells + '\n';
                script += "INSERT INTO t VALUES ('" +
                          QString::fromStdString(cells).replace(';', "','").toStdString() + "');";
            }
            if (type.empty())
                bench.write("t.csv", file);
            else
                bench.sql("ref.db", script);
            const std::string more =
                std::array{"", ", {'expression': 'j', 'column': 'j'}",
                           ", {'expression': 'x', 'column': 'low', 'operator': '<='}"}[seed / 7 % 3];
            const FlowDocument flow =
                bench.flowWith("'fields': ['v'], 'keys': [{'expression': 'k', 'column': 'k'}" + more + ']');
            const Diagnosis diagnosis = bench.diagnosisOf(flow);
            COMPARE_TEXT(diagnosis.problems.empty() ? "" : diagnosis.problems[0].text(), "");
            COMPARE_TEXT(
                diagnosisJson(bench.diagnosisOf(flow, {{.threads = 3, .batchRows = 7, .rewrites = false}}))
                    .pretty(),
                diagnosisJson(diagnosis).pretty());

            const Json& ownKeys = flow.findNode("m")->config["keys"];
            const std::map<std::string, std::string> today = bench.matchesIn(flow, ownKeys);
            std::vector<Fix> all{{ownKeys, {}, diagnosis.today}};
            uint64_t explained = 0;
            for (const CauseCount& cause : diagnosis.causes) {
                explained += cause.rows;
                if (cause.fix) {
                    all.push_back(*cause.fix);
                    QVERIFY(cause.fix->forecast.recovered >= cause.rows);
                }
            }
            QCOMPARE(explained, diagnosis.today.missed);
            if (diagnosis.allFixes)
                all.push_back(*diagnosis.allFixes);
            for (const Fix& fix : all) {
                Forecast real{.conflicts = bench.conflictsIn(flow, fix.keys)};
                for (const auto& [id, matches] : bench.matchesIn(flow, fix.keys)) {
                    const bool didMatch = today.at(id) != "[]";
                    (matches == "[]" ? real.missed : real.matched) += 1;
                    real.recovered += !didMatch && matches != "[]" ? 1 : 0;
                    real.changedMatches += didMatch && matches != today.at(id) ? 1 : 0;
                    real.lostMatches += didMatch && matches == "[]" ? 1 : 0;
                }
                const auto shown = [&](const Forecast& counts) {
                    return fmt::format("seed {} {}: {} {} {} {} {} {}", seed, fix.keys.compact(),
                                       counts.matched, counts.missed, counts.recovered, counts.changedMatches,
                                       counts.lostMatches, counts.conflicts);
                };
                COMPARE_TEXT(shown(fix.forecast), shown(real));
            }
            fixes += all.size() - 1;
        }
        QVERIFY(fixes > 100);
    }

    void aFixIsAsGentleAsWillDo_data() {
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("table");
        QTest::addColumn<QString>("rows");
        QTest::addColumn<QString>("causes");
        const auto add = [](const char* name, const char* type, const char* table, const char* rows,
                            const char* causes) { QTest::newRow(name) << type << table << rows << causes; };
        add("row only", "TEXT", "ann|bo", "Ann|bo", "case 1: LOWER(k) = k\n");
        add("capitals", "TEXT", "ANN|BO", "Ann|BO", "case 1: UPPER(k) = k\n");
        add("table only", "TEXT", "ann |bo", "ann|bo", "whitespace 1: k = TRIM(k)\n");
        add("both", "TEXT", "Ann|bo", "aNN|bo", "case 1: LOWER(k) = LOWER(k)\n");
        add("sigma", "TEXT", "\u039f\u0394\u039f\u03a3|bo", "\u03bf\u03b4\u03bf\u03c2|bo",
            "case 1: UPPER(k) = UPPER(k)\n");
        add("inner space", "TEXT", "a b|c", "a\u00a0 b|c", "whitespace 1: NORMALIZE_SPACE(k) = k\n");
        add("no space", "TEXT", "a b|c", "ab|c", "whitespace 1: k = REMOVE_SPACE(k)\n");
        add("wide digits", "TEXT", "a1|c", "a\uff11|c", "unicodeForm 1: NORMALIZE(k, NFKC) = k\n");
        add("postcodes", "TEXT", "00501|10001", "501|10001", "leadingZeros 1: k = LTRIM(k, '0')\n");
        add("inner zeros", "TEXT", "A-007|c", "A-7|c", "leadingZeros 1: k = REMOVE_LEADING_ZEROS(k)\n");
        add("quotes", "TEXT", "O\u2019Neil|c", "O'Neil|c",
            "punctuation 1: REMOVE_PUNCTUATION(k) = REMOVE_PUNCTUATION(k)\n");
        add("other numbers", "TEXT", "42|5|1.5|-", "4.2|-5|1.05|?|x", "absent 5\n");
        add("no case to keep", "TEXT COLLATE NOCASE", "Ann|Bo", "ANN |bo", "whitespace 1: TRIM(k) = k\n");
        add("case to keep", "TEXT COLLATE NOCASE", "Ann |Bo", "ANN|bo",
            "whitespace 1: LOWER(k) = LOWER(TRIM(k))\n");
        add("integers", "INTEGER", "42|1234|7", "42\u00a0|1,234|007|x",
            "whitespace 1: TRIM(k) = k\nnumberForm 1: NORMALIZE_NUMBER(k) = k\nabsent 1\n");
    }

    void aFixIsAsGentleAsWillDo() {
        QFETCH(QString, type);
        QFETCH(QString, table);
        QFETCH(QString, rows);
        QFETCH(QString, causes);
        const LookupBench bench;
        bench.sql("ref.db", ("CREATE TABLE t(k " + type + "); INSERT INTO t VALUES ('" +
                             table.replace('|', "'), ('") + "')")
                                .toStdString());
        bench.write("in.csv", "k\n" + rows.replace('|', '\n').toStdString() + '\n');
        COMPARE_TEXT(bench.causesWith(onKey), causes.toStdString());
    }

    void guessedColumnsKeepTheirMatchesByValue() {
        const LookupBench bench;
        bench.write("t.csv", "k\n1\n2\n3\n");
        bench.write("in.csv", "k\n1.0\n2\n2\n3\u2003\n");
        COMPARE_TEXT(bench.causesWith(onKey), "whitespace 1: NORMALIZE_NUMBER(TRIM(k)) = k\n");
        bench.write("t.csv", "k\n2026-03-14\n2026-03-15\n");
        bench.write("in.csv", "k\n14.03.2026\n14.03.2026\n15.03.2026\u00a0\n");
        COMPARE_TEXT(bench.causesWith(onKey), "whitespace 1: TRY_CAST(TRIM(k) AS timestamp) = k\n");
        bench.write("t.csv", "k\n1.1\n1.10\n");
        bench.write("in.csv", "k\n1.1\n");
        QVERIFY(bench.causesWith(onKey).starts_with(
            "In a run, this is an error: the key column \"k\" has both \"1.1\" and \"1.10\""));
    }

    void onlyThePartsThatNeedItChange() {
        const LookupBench bench;
        bench.write("t.csv", "the name;town;gone\nann;Oslo;\nbo;Rome;\ncy;Oslo;yes\n");
        bench.write("in.csv", "the name;town\nAnn;Oslo\nBo;Rome \ncy;Oslo\nbo;\n");
        COMPARE_TEXT(
            bench.causesWith("'keys': [{'column': 'gone', 'operator': 'IS NULL'}, {'expression': 'the name', "
                             "'column': 'the name'},"
                             "{'expression': 'town -- as typed', 'column': 'town'}]"),
            "nullKey 1\ncase 1: LOWER(\"the name\") = \"the name\"\n"
            "combined 1: LOWER(\"the name\") = \"the name\", TRIM(town -- as typed\n) = town\nabsent 1\n");
    }

    void aMissOnARangeIsToldFromAnUnknownKey() {
        const LookupBench bench;
        bench.write("t.csv", "k;low\nann;5\n");
        bench.write("in.csv", "k;x\nann;7\nann;1\nAnn;7\nAnn;1\n");
        const std::string causes = bench.causesWith("'keys': [{'expression': 'x', 'column': 'low', "
                                                    "'operator': '<='}, {'expression': 'k', 'column': 'k'}]");
        QVERIFY2(causes.starts_with("case 1: LOWER(k) = k\nabsent 2\nFor 1 row that"), causes.c_str());
    }

    void anExpressionOnTheServerIsLeftAlone() {
        const LookupBench bench;
        bench.sql("ref.db", "CREATE TABLE t(k TEXT); INSERT INTO t VALUES ('Ann '), ('Bo')");
        bench.write("in.csv", "k\nann\nBO\n");
        const std::string causes =
            bench.causesWith("'keys': [{'expression': 'k', 'column': 'lower(k)', 'evaluateOnServer': true}]");
        QVERIFY2(causes.starts_with("whitespace 1\ncase 1: LOWER(k) = lower(k)\nA fix needs"),
                 causes.c_str());
    }

    void eachRowMayChooseItsTable() {
        const LookupBench bench;
        bench.sql("ref.db", "CREATE TABLE a(k TEXT, v TEXT); CREATE TABLE b(k TEXT, v TEXT);"
                            "INSERT INTO a VALUES ('ann', '1'); INSERT INTO b VALUES ('Bo', '2')");
        bench.write("in.csv", "k;t\nann;a\nANN;a\nbo;b\nann;b\nann;\nann;c\n");
        const Diagnosis diagnosis =
            bench.diagnosisOf(bench.flowWith(onKey + ", 'table': {'expression': 't'}, 'fields': ['v']"));
        COMPARE_TEXT(headlineOf(diagnosis), "6 rows: 1 matched (20%), 4 missed, 1 error.");
        QCOMPARE(diagnosis.causes.size(), 3U);
        const Fix fix = diagnosis.causes[1].fix.value_or(Fix());
        COMPARE_TEXT(fix.conditions.at(0), "LOWER(k) = LOWER(k)");
        QCOMPARE(std::pair(fix.forecast.matched, fix.forecast.missed), std::pair(uint64_t{3}, uint64_t{2}));
        QVERIFY(diagnosis.causes[2].examples.at(0).table.starts_with("table \"b\""));
    }

    void aSampleSaysThatItIsOne() {
        const LookupBench bench;
        bench.sql(
            "ref.db",
            "CREATE TABLE t(k TEXT PRIMARY KEY); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 "
            "FROM n WHERE i < 30000) INSERT INTO t SELECT 'k' || (100000 + i) FROM n");
        bench.write("in.csv", "k\nk100001\nk130000\nK100002\nK129999\n");
        const Diagnosis part = bench.diagnosisOf(bench.flowWith(onKey), {.tableRows = 10});
        COMPARE_TEXT(headlineOf(part), "4 rows: 2 matched (50%), 2 missed.");
        QCOMPARE(part.causes.front().rows, 1U);
        QCOMPARE(part.duplicates.value_or(Duplicates{1}).keys, 0U);
        QVERIFY(!part.isComplete && part.notes.at(0).find("was not searched") != std::string::npos);

        std::string rows = "k\n";
        for (int row = 0; row < 300'000; ++row)
            rows += "k100001\n";
        bench.write("in.csv", rows);
        const Diagnosis start = bench.diagnosisOf(bench.flowWith(onKey), {{.threads = 1}, 20, 0, 100});
        QVERIFY(start.rows >= 100 && start.rows < 300'000);
        QVERIFY(!start.isComplete && start.notes.at(0).starts_with("This is a sample"));
    }

    void noStoreAndNoSinkIsTouched() {
        const LookupBench bench;
        bench.sql("ref.db", "CREATE TABLE t(k TEXT, v TEXT); INSERT INTO t VALUES ('ann', '1')");
        bench.write("in.csv", "k\nann\nAnn\n");
        FlowDocument flow =
            bench.flowWith(onKey, ", {'type': 'writeSql', 'connectionId': 'ref', 'table': 'made'},"
                                  "{'id': 's', 'type': 'cache', 'store': 'a', 'from': {}},"
                                  "{'id': 'p', 'type': 'cache', 'mode': 'put', 'store': 'b', 'key': 'k', "
                                  "'fields': ['k'], 'from': {'in': 'r.out'}}");
        flow.edges.front().from.node = "p";
        flow.edges.push_back({{"s", "store"}, {"m", "cache"}});
        const std::string database = bench.read("ref.db");
        COMPARE_TEXT(headlineOf(bench.diagnosisOf(flow)), "2 rows: 1 matched (50%), 1 missed.");
        QVERIFY(!std::filesystem::exists(bench.path("state")));
        QVERIFY(bench.read("ref.db") == database);
        COMPARE_TEXT(bench.run(flow).message, "");
        QVERIFY(std::filesystem::exists(bench.path("state")) && bench.read("ref.db") != database);
    }

    void theNearestKeyIsThatOfAPlainSearch() {
        std::mt19937 random(1);
        const auto words = [&](size_t count) {
            std::set<std::string> all;
            while (all.size() < count) {
                std::string word(1 + random() % 11, 'a');
                std::ranges::generate(word, [&] { return "abcd"[random() % 4]; });
                all.insert(word);
            }
            return all;
        };
        const std::set<std::string> table = words(150);
        const LookupBench bench;
        bench.write("t.csv", fmt::format("k\n{}\n", fmt::join(table, "\n")));
        bench.write("in.csv", fmt::format("k\n{}\n", fmt::join(words(150), "\n")));
        const Diagnosis diagnosis =
            bench.diagnosisOf(bench.flowWith(onKey), {{.threads = 2, .batchRows = 16}, 1000});
        QVERIFY(diagnosis.causes.back().examples.size() > 75);
        for (const KeyExample& example : diagnosis.causes.back().examples) {
            const std::string key = example.key[0].value_or("");
            const std::string& nearest = *std::ranges::min_element(
                table, {}, [&](const std::string& other) { return plainEdits(key, other); });
            const unsigned edits = plainEdits(key, nearest);
            const bool isNear = edits <= std::clamp<size_t>(key.size() / 2, 1, mostEdits);
            COMPARE_TEXT(key + ' ' + cellsJson(example.match).compact(),
                         isNear ? fmt::format("{} [\"{}\"]", key, nearest) : key + " []");
            QCOMPARE(example.edits, isNear ? edits : 0);
        }
    }

    void keysAreSuggestedByTheirOverlap() {
        const LookupBench bench;
        std::string rows = "id;qty;country;buyer\n";
        std::string table = "id;country;mail\n";
        for (int n = 1; n <= 50; ++n) {
            rows += fmt::format("{};{};{};Ann{}@x\n", n, n % 5 + 1, n % 2 == 0 ? "DE" : "FR", n + 5);
            table += fmt::format("{};{};ann{}@x\n", n, n % 3 == 0 ? "DE" : "FR", n);
        }
        bench.write("in.csv", rows);
        bench.write("t.csv", table);
        FlowDocument join = bench.flowWith("'keys': []", ", {'id': 't', 'type': 'readCsv', 'path': 't.csv'}");
        *join.findNode("m") = {"m", "join"};
        join.edges = {{{"r", "out"}, {"m", "left"}}, {{"t", "out"}, {"m", "right"}}};
        for (const FlowDocument& flow :
             {bench.flowWith("'keys': []"), join,
              bench.flowWith("'keys': [{'expression': 'country', 'column': 'mail'}]")}) {
            const std::vector<KeySuggestion> suggestions = bench.diagnosisOf(flow).suggestions;
            QVERIFY(suggestions.size() > 1);
            COMPARE_TEXT(suggestions[0].condition + ' ' + overlapText(suggestions[0]),
                         "LOWER(TRIM(buyer)) = mail 90% overlap");
        }
    }

    void theMemoryLimitHolds() {
        const LookupBench bench;
        std::string rows = "k\n";
        for (int row = 0; row < 200'000; ++row)
            rows += std::to_string(row) + '\n';
        bench.write("in.csv", rows);
        bench.write("t.csv", "k\n1\n");
        QVERIFY(bench.causesWith(onKey, {{.memoryLimit = 1 << 20}}).find("do not fit in the memory limit") !=
                std::string::npos);
    }
};

ROWFLOW_SUITE(DiagnosisTest)

}

#include "diagnosis_test.moc"
