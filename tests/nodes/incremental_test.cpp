#include "connections/storage/input_file.h"
#include "nodes/read/new_rows.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <numeric>
#include <random>
#include <utility>

namespace rowflow::test {
namespace {

/// A table t, and flows that load it by its column n.
class GrowingTable : public FlowFolder {
public:
    explicit GrowingTable(const std::string& rows) {
        sql("ref.db", "CREATE TABLE t (n INTEGER, v TEXT); CREATE INDEX by_n ON t (n)");
        add(rows);
    }

    void add(const std::string& rows) const { sql("ref.db", "INSERT INTO t VALUES " + rows); }

    static FlowDocument flowOf(const std::string& between = "", const std::string& after = "",
                               std::optional<int> overlap = 0) {
        return chainOf(fmt::format(
            R"([{{"id": "t", "type": "readSql", "connectionId": "ref", "table": "t",
                  "incremental": {{"column": "n", "store": "s"{}}}}}, {}
                {{"type": "writeCsv", "path": "out.csv", "header": false}}{}])",
            overlap ? fmt::format(", \"overlap\": {}", *overlap) : "", between, after));
    }

    /// With the default overlap, and into the table t of that database too.
    static FlowDocument flowInto(const std::string& database) {
        FlowDocument flow = flowOf(
            "", R"(, {"type": "writeSql", "connectionId": "to", "table": "t", "from": {"in": "t.out"}})", {});
        flow.connections.set("to", Json::object({{"type", "sqlite"}, {"path", database}}));
        return flow;
    }

    /// The entry that the first release stored for the rows (1, 'a') and (5, 'b').
    void storeFormat1() const {
        const std::string store = path("state/cache.db");
        CacheFile::create(store);
        SqliteDatabase database(store, SqliteDatabase::Access::Write);
        const std::string shape = fmt::format(
            R"(["bookmark",1,["{}",null,null,null,null,"t",null,null,"n",false]])", realPath(path("ref.db")));
        const QByteArray value = QByteArray::fromHex("00013501350131384B9351302BE74981A85638972E2403");
        CacheFile(database).put("s", CacheFile::scopeOf(Json::parse(shape)),
                                {"n of t", 1, value.toStdString(), 0});
    }

    /// The rows, and then any warnings or failure.
    std::string load(const FlowDocument& flow = flowOf(), const RunOptions& options = {}) const {
        const Outcome outcome = run(flow, options);
        return fmt::format("{}{}{}", read("out.csv"),
                           fmt::join(outcome.report.nodes.front().extras.warnings, "\n"), outcome.message);
    }
};

/// Runs `step` when the run has read its source, or has prepared its changes.
class Meddler : public Operator, public Change {
public:
    Meddler(std::function<void()> step, bool atCommit) : step_(std::move(step)), atCommit_(atCommit) {}

    void finish() override {
        if (!atCommit_)
            step_();
    }
    Kind kind() const override { return Kind::File; }
    std::string target() const override { return "meddler"; }
    void prepare() override {}
    void commit() override {
        if (atCommit_)
            step_();
    }

private:
    std::function<void()> step_;
    bool atCommit_;
};

RunReport runWithMeddler(const GrowingTable& table, const std::function<void()>& step, bool atCommit) {
    Plan plan = bindFlow(GrowingTable::flowOf(), builtinRegistry(), table.environment());
    plan.nodes.back().bound = BoundNode{[&](RunContext& run) {
        run.change<Meddler>("meddler", [&] { return std::make_shared<Meddler>(step, atCommit); });
        return std::make_unique<Meddler>(step, atCommit);
    }};
    return Run(plan, {}).execute();
}

bool says(const std::string& text, const char* words) {
    return text.find(words) != std::string::npos;
}

}

class IncrementalTest : public QObject {
    Q_OBJECT

private slots:
    void everyRowIsGivenExactlyOnce() {
        for (const int overlap : {0, 3}) {
            std::mt19937 random(overlap);
            const GrowingTable table("(10, 'first')");
            std::string added = "10,first\n";
            for (int round = 0, last = 10; round < 12; ++round) {
                const RunOptions options{{2, 1 + random() % 9}};
                COMPARE_TEXT(table.load(GrowingTable::flowOf("", "", overlap), options),
                             std::exchange(added, ""));
                std::vector<std::string> rows;
                for (const int least = last - overlap; rows.size() < 9;) {
                    const int n = least + static_cast<int>(random() % (overlap + 1 + round % 3));
                    const bool isNull = random() % 6 == 0;
                    const unsigned v = random() % 2;
                    last = isNull ? last : std::max(last, n);
                    rows.push_back(fmt::format("({}, '{}')", isNull ? "NULL" : std::to_string(n), v));
                    added += fmt::format("{},{}\n", isNull ? "" : std::to_string(n), v);
                }
                table.add(fmt::to_string(fmt::join(rows, ",")));
            }
        }
    }

    void aBookmarkOfFormat1IsAdoptedAndGainsTheOverlap() {
        const GrowingTable table("(1, 'a'), (5, 'b'), (5, 'tie'), (6, 'new')");
        table.storeFormat1();
        table.sql("live.db", "CREATE TABLE t (n, v); INSERT INTO t VALUES (1, 'a'), (5, 'b')");
        COMPARE_TEXT(table.load(GrowingTable::flowInto("live.db")), "5,tie\n6,new\n");
        table.add("(2, 'late')");
        COMPARE_TEXT(table.load(GrowingTable::flowInto("live.db")), "2,late\n");
        QVERIFY(table.load(GrowingTable::flowInto("empty.db")).starts_with("1,a\n5,b\n"));
    }

    void aTrialDoesNotUseUpABookmarkOfFormat1() {
        const GrowingTable table("(1, 'a'), (5, 'b'), (6, 'new')");
        table.storeFormat1();
        table.sql("live.db", "CREATE TABLE t (n, v); INSERT INTO t VALUES (1, 'a'), (5, 'b')");
        const std::string trial = table.load(GrowingTable::flowInto("trial.db"));
        QVERIFY2(trial.starts_with("1,a\n5,b\n6,new\n") && says(trial, "started over"), trial.c_str());
        table.sql("empty.db", "CREATE TABLE t (n, v)");
        QVERIFY(says(table.load(GrowingTable::flowInto("empty.db")), "an earlier version"));
        table.load(GrowingTable::flowInto("live.db"));
        COMPARE_TEXT(table.sql("live.db", "SELECT group_concat(v) FROM t"), "a,b,new\n");
    }

    void anUpsertOfTotalsIsAWarningButNotOneOfSortedRows() {
        const GrowingTable table("(1, 'a')");
        const auto warningsAfter = [&](const char* node) {
            const FlowDocument flow = chainOf(fmt::format(
                R"([{{"type": "readSql", "connectionId": "ref", "table": "t",
                      "incremental": {{"column": "n", "store": "s"}}}}, {},
                    {{"type": "writeSql", "connectionId": "ref", "table": "u", "mode": "upsert", "keys": ["v"]}}])",
                node));
            return bindFlow(flow, builtinRegistry(), table.environment()).nodes.back().warnings.size();
        };
        QCOMPARE(warningsAfter(R"json({"type": "aggregate", "groupBy": [{"expression": "v"}],
                                       "fields": [{"name": "n", "expression": "SUM(n)"}]})json"),
                 1U);
        QCOMPARE(warningsAfter(R"({"type": "sort", "orderBy": "n, v"})"), 0U);
        QCOMPARE(warningsAfter(R"({"type": "distinct"})"), 0U);
    }

    void aCrowdedDefaultOverlapShrinksWhateverTheOrderOfTheRows() {
        const Schema schema{{"n", {Type::Int}}};
        const ProgressColumn column{0, false, {1'000'000, 0}, true, 100};
        std::vector<int64_t> numbers(100'000);
        std::iota(numbers.begin(), numbers.end(), 1);
        const auto load = [&](const Bookmark& before, size_t& given) {
            NewRows newRows(schema, column, before, {});
            for (size_t first = 0; first < numbers.size(); first += 1000) {
                const auto cells = makeColumn({Type::Int}, 1000);
                std::copy_n(&numbers[first], 1000, cells->values<int64_t>());
                given += newRows.pick({{cells}, 1000}).size();
            }
            return newRows.finish();
        };
        size_t given = 0;
        const Bookmark inOrder = load({}, given);
        COMPARE_TEXT(inOrder.from, "99901");
        QCOMPARE(inOrder.given.size(), 100U);
        std::ranges::shuffle(numbers, std::mt19937(1));
        QVERIFY(load({}, given) == inOrder);
        QVERIFY(load(inOrder, given) == inOrder);
        QCOMPARE(given, 2 * numbers.size());
    }

    void aPreviewShowsTheNewRowsAndKeepsNothing() {
        const GrowingTable table("(1, 'a'), (2, 'b')");
        const auto previewed = [&] {
            return table.run(GrowingTable::flowOf(), {.taps = {{"t", "out"}}, .dryRun = true})
                .json["nodes"]["t"]["rows"]["out"]
                .toInt();
        };
        QCOMPARE(previewed(), 2);
        QVERIFY(!std::filesystem::exists(table.path("state")));
        COMPARE_TEXT(table.load(), "1,a\n2,b\n");
        table.add("(3, 'c')");
        QCOMPARE(previewed(), 1);
        COMPARE_TEXT(table.load(), "3,c\n");
    }

    void rowsThatALimitHeldBackComeAgain() {
        const auto limit = [](int count) {
            return fmt::format(R"({{"type": "limit", "count": {}}},)", count);
        };
        for (const size_t batchRows : {1, 4096}) {
            const GrowingTable table("(1, 'a'), (2, 'b'), (3, 'c')");
            const std::string cut = table.load(GrowingTable::flowOf(limit(2)), {{2, batchRows}});
            QVERIFY2(cut.starts_with("1,a\n2,b\nLimit node") && says(cut, "was not saved"), cut.c_str());
            COMPARE_TEXT(table.load(GrowingTable::flowOf(limit(4)), {{2, batchRows}}), "1,a\n2,b\n3,c\n");
            table.add("(4, 'd'), (5, 'e')");
            const std::string sample =
                R"(, {"type": "limit", "count": 1, "from": {"in": "t.out"}}, {"type": "writeCsv", "path": "sample.csv"})";
            COMPARE_TEXT(table.load(GrowingTable::flowOf("", sample), {{2, batchRows}}), "4,d\n5,e\n");
            COMPARE_TEXT(table.load(), "");
        }
    }

    void aFileThatCannotBeCommittedLeavesTheLastValue() {
        const GrowingTable table("(1, 'a')");
        QVERIFY(runWithMeddler(
                    table, [] { throw RunError("the disk is full."); }, true)
                    .status == RunStatus::Failed);
        COMPARE_TEXT(table.load(), "1,a\n");
    }

    void ofTwoRunsAtOnceOnlyOneLoads() {
        const GrowingTable table("(1, 'a')");
        const RunReport report = runWithMeddler(
            table, [&] { table.load(); }, false);
        QVERIFY(report.status == RunStatus::Failed && report.committed.empty());
        QVERIFY(says(report.problems.front().text(), "changed while this run"));
    }

    void valuesThatStartAgainAreNoticedAndClearingMendsIt() {
        const GrowingTable table("(7, 'a')");
        COMPARE_TEXT(table.load(), "7,a\n");
        table.sql("ref.db", "DELETE FROM t; INSERT INTO t VALUES (1, 'b')");
        QVERIFY(says(table.load(), "flowrun cache clear s"));
        SqliteDatabase store(table.path("state/cache.db"), SqliteDatabase::Access::Write);
        QCOMPARE(CacheFile(store).clear("s"), 1U);
        COMPARE_TEXT(table.load(), "1,b\n");
    }

    void anotherDatabaseStartsOverButAnotherTimeoutDoesNot() {
        const GrowingTable table("(7, 'a')");
        COMPARE_TEXT(table.load(), "7,a\n");
        FlowDocument flow = GrowingTable::flowOf();
        flow.connections =
            Json::parse(R"({"ref": {"type": "sqlite", "path": "ref.db", "busyTimeoutMs": 9}})");
        COMPARE_TEXT(table.load(flow), "");
        table.write("copy.db", table.read("ref.db"));
        flow.connections = Json::parse(R"({"ref": {"type": "sqlite", "path": "copy.db"}})");
        const std::string again = table.load(flow);
        QVERIFY2(again.starts_with("7,a\n") && says(again, "started over"), again.c_str());
    }
};

ROWFLOW_SUITE(IncrementalTest)

}

#include "incremental_test.moc"
