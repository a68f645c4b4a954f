#include "connections/sqlite/sqlite_database.h"
#include "nodes/builtins.h"
#include "runtime/plan/bind_context.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

/// From a list in which ' stands for ".
FlowDocument flowOf(std::string nodes) {
    std::ranges::replace(nodes, '\'', '"');
    return chainOf('[' + nodes + ']');
}

std::string numbers(size_t count, const char* name = "n") {
    std::string csv = fmt::format("{},text\n", name);
    for (size_t n = 0; n < count; ++n)
        csv += fmt::format("{},some text to fill the row\n", n);
    return csv;
}

size_t rowsIn(const std::vector<Batch>& batches) {
    size_t rows = 0;
    for (const Batch& batch : batches)
        rows += batch.rows;
    return rows;
}

/// A change that fails at one of its two steps.
class FailingChange : public Change {
public:
    explicit FailingChange(bool inCommit) : inCommit_(inCommit) {}
    Kind kind() const override { return Kind::File; }
    std::string target() const override { return "nothing"; }
    void prepare() override {
        if (!inCommit_)
            throw RunError("cannot prepare");
    }
    void commit() override { throw RunError("cannot commit"); }

private:
    bool inCommit_;
};

NodeType failingSink() {
    return {.type = "failing",
            .title = "Failing",
            .role = Role::Sink,
            .inputs = {{"in"}},
            .settings = {{"inCommit", SettingKind::Bool}},
            .bind = [](BindContext& node) -> BoundNode {
                return {[inCommit = node["inCommit"].isTrue()](RunContext& run) {
                    run.change<FailingChange>("failing",
                                              [&] { return std::make_shared<FailingChange>(inCommit); });
                    return std::make_unique<Operator>();
                }};
            }};
}

}

class RunTest : public QObject {
    Q_OBJECT

private slots:
    void aLargeSelfJoinSpoolsToDiskAndKeepsOrder() {
        const FlowFolder folder;
        const std::string input = numbers(200'000);
        folder.write("in.csv", input);
        const auto outcome =
            folder.run(flowOf("{'id': 'r', 'type': 'readCsv', 'path': 'in.csv'},"
                              "{'type': 'join', 'mergePolicy': 'spread', 'keys': [{'left': 'n', 'right': "
                              "'n'}], 'from': {'left': 'r.out', 'right': 'r.out'}},"
                              "{'type': 'writeCsv', 'path': 'out.csv'}"),
                       {{4}});
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        QVERIFY(folder.read("out.csv") == input);
    }

    void aJoinThatMultipliesItsRowsKeepsOrder() {
        const FlowFolder folder;
        constexpr size_t rows = 900;
        folder.write("in.csv", numbers(rows));
        const auto outcome = folder.run(flowOf("{'id': 'r', 'type': 'readCsv', 'path': 'in.csv'},"
                                               "{'type': 'join', 'keys': [{'left': 'text', 'right': "
                                               "'text'}], 'from': {'left': 'r.out', 'right': 'r.out'}},"
                                               "{'type': 'writeCsv', 'path': 'out.csv', 'header': false}"),
                                        {{3, 600}});
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        std::string expected;
        for (size_t pair = 0; pair < rows * rows; ++pair)
            expected += std::to_string(pair / rows) + ",some text to fill the row," +
                        std::to_string(pair % rows) + '\n';
        QVERIFY(folder.read("out.csv") == expected);
    }

    void autoAsksForFewKeysAndLoadsForMany() {
        const FlowFolder folder;
        folder.sql("ref.db", "CREATE TABLE t (n INTEGER PRIMARY KEY); WITH RECURSIVE c(n) AS (SELECT 0 UNION "
                             "ALL SELECT n + 1 FROM c "
                             "WHERE n < 49999) INSERT INTO t SELECT n FROM c");
        for (const auto& [rows, strategy] :
             {std::pair{2'000, "batch"}, {7'000, "batch"}, {20'000, "preload"}, {300'000, "preload"}}) {
            folder.write("in.csv", numbers(rows));
            const Json report =
                folder
                    .run(flowOf("{'type': 'readCsv', 'path': 'in.csv'}, {'id': 'l', 'type': 'lookup', "
                                "'table': 't',"
                                "'lookupConnectionId': 'ref', 'keys': [{'expression': 'n', 'column': 'n'}]}"),
                         {{1, 1000}})
                    .json["nodes"]["l"]["lookup"];
            COMPARE_TEXT(report["strategy"].text(), strategy);
            QCOMPARE(report["matched"].toInt(), std::min(rows, 50'000));
            QCOMPARE(report["keysFetched"].toInt() == 0, rows > 50'000);
        }
    }

    void aPreviewSamplesTheLeftButNotTheRightAndWritesNothing() {
        const FlowFolder folder;
        folder.write("in.csv", numbers(100'000));
        folder.write("right.csv", numbers(50'000));
        const FlowDocument flow = flowOf(
            "{'id': 'r', 'type': 'readCsv', 'path': 'right.csv'}, {'type': 'readCsv', 'path': 'in.csv'},"
            "{'id': 'l', 'type': 'cache', 'mode': 'put', 'store': 's', 'key': 'n'},"
            "{'id': 'j', 'type': 'join', 'keys': [{'left': '49999 - n', 'right': 'n'}], 'from': {'left': "
            "'l.out', 'right': 'r.out'}},"
            "{'id': 'w', 'type': 'writeCsv', 'path': 'out.csv'}, {'type': 'readCsv', 'path': "
            "'unrelated.csv'}");
        RunOptions options{
            .taps = {{"j", "out"}, {"w", "error"}}, .tapRows = 10, .dryRun = true, .sampleRows = 100};
        auto outcome = folder.run(flow, options);
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        QCOMPARE(rowsIn(outcome.report.tapped[options.taps[0]]), 10U);
        QCOMPARE(outcome.json["nodes"]["j"]["join"]["missed"].toInt(), 0);
        QVERIFY(outcome.json["nodes"]["j"]["rows"]["left"].toInt() < 100'000);
        QCOMPARE(folder.names(), (std::vector<std::string>{"in.csv", "right.csv"}));
        QVERIFY(!std::filesystem::exists(folder.path("state")));

        options.taps = {{"j", "unmatchedRight"}};
        QCOMPARE(rowsIn(folder.run(flow, options).report.tapped[options.taps[0]]), 0U);
    }

    void nothingCommitsUntilAllHavePrepared() {
        Registry registry;
        registerBuiltins(registry);
        registry.add(failingSink());
        for (const bool inCommit : {false, true}) {
            const FlowFolder folder;
            const FlowDocument flow = flowOf(fmt::format(
                "{{'id': 'r', 'type': 'rows', 'columns': ['n'], 'rows': [[1]]}}, {{'type': 'failing', "
                "'inCommit': {}}},"
                "{{'type': 'writeCsv', 'path': 'out.csv', 'from': {{'in': 'r.out'}}}},"
                "{{'type': 'writeSql', 'connectionId': 'ref', 'table': 't', 'from': {{'in': 'r.out'}}}}",
                inCommit));
            const Plan plan = bindFlow(flow, registry, folder.environment());
            const RunReport report = Run(plan, {}).execute();
            QCOMPARE(report.status, inCommit ? RunStatus::PartlyCommitted : RunStatus::Failed);
            QCOMPARE(report.committed,
                     inCommit ? std::vector{folder.path("ref.db")} : std::vector<std::string>());
            QCOMPARE(folder.names(),
                     inCommit ? std::vector<std::string>{"ref.db"} : std::vector<std::string>());
        }
    }

    void aCancelledRunChangesNothing() {
        const FlowFolder folder;
        const Plan plan =
            bindFlow(flowOf("{'type': 'rows', 'columns': ['n']}, {'type': 'writeCsv', 'path': 'out.csv'}"),
                     builtinRegistry(), folder.environment());
        Run run(plan, {});
        QVERIFY(run.cancel());
        QCOMPARE(run.execute().status, RunStatus::Cancelled);
        QVERIFY(folder.names().empty());
    }

    void aLockedDatabaseNamesTheRemedy() {
        const FlowFolder folder;
        folder.sql("ref.db", "CREATE TABLE t (n INT)");
        FlowDocument flow = flowOf("{'type': 'rows', 'columns': ['n'], 'rows': [[1]]}, {'id': 'w', 'type': "
                                   "'writeSql', 'connectionId': 'ref', 'table': 't'}");
        flow.connections.members().front().value.set("busyTimeoutMs", 20);
        // A writer's lock stops the first row; a reader's only the commit.
        for (const char* begin : {"BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN"}) {
            SqliteDatabase other(folder.path("ref.db"), SqliteDatabase::Access::Write);
            other.execute(begin);
            other.execute("SELECT * FROM t");
            const auto outcome = folder.run(flow);
            QCOMPARE(outcome.report.status, RunStatus::Failed);
            QVERIFY2(outcome.message.starts_with("Write SQL node \"w\": the database ref.db is locked"),
                     outcome.message.c_str());
        }
        COMPARE_TEXT(folder.sql("ref.db", "SELECT count(*) FROM t"), "0\n");
    }

    void readingNeverCreatesADatabase() {
        const FlowFolder folder;
        const auto outcome = folder.run(flowOf("{'type': 'readSql', 'connectionId': 'ref', 'table': 't'}"));
        QVERIFY2(outcome.message.find("cannot open the database ref.db: No such file") != std::string::npos,
                 outcome.message.c_str());
        QVERIFY(folder.names().empty());
    }

    void anOutputKeepsItsPermissionsAndLinksAndAStoreIsPrivate() {
        namespace fs = std::filesystem;
        const FlowFolder folder;
        folder.write("real.csv", "old");
        fs::permissions(folder.path("real.csv"), fs::perms(0640));
        fs::create_symlink("real.csv", folder.path("link.csv"));
        QVERIFY(folder
                    .run(flowOf("{'type': 'rows', 'columns': ['n'], 'rows': [[1]]}, {'type': 'cache', "
                                "'mode': 'put', 'store': 's', 'key': 'n'},"
                                "{'type': 'writeCsv', 'path': 'link.csv'}"))
                    .succeeded());
        COMPARE_TEXT(folder.read("real.csv"), "n\n1\n");
        QCOMPARE(fs::status(folder.path("real.csv")).permissions(), fs::perms(0640));
        QCOMPARE(fs::status(folder.path("state/cache.db")).permissions(), fs::perms(0600));
    }
};

ROWFLOW_SUITE(RunTest)

}

#include "run_test.moc"
