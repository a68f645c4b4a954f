#include "nodes/cache/cache_file.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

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
                               int overlap = 0) {
        return chainOf(fmt::format(
            R"([{{"id": "t", "type": "readSql", "connectionId": "ref", "table": "t",
                  "incremental": {{"column": "n", "store": "s", "overlap": {}}}}}, {}
                {{"type": "writeCsv", "path": "out.csv", "header": false}}{}])",
            overlap, between, after));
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
        QVERIFY(says(report.problems.front().message, "changed while this run"));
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
