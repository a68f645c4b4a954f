#include "nodes/builtins.h"
#include "nodes/enrich/lookup/answer_cache.h"
#include "runtime/columns/convert.h"
#include "tests/support/flow_folder.h"
#include "tests/support/sample_rows.h"
#include "tests/support/suites.h"

#include <thread>

namespace rowflow::test {
namespace {

/// Knows the keys that start with "k", fails on "down", and answers later requests sooner than earlier ones.
class SlowService : public Table, public Connection, public std::enable_shared_from_this<SlowService> {
public:
    std::string resource() const override { return "service"; }
    std::vector<std::string> tables() const override { return {}; }
    TablePtr open(const TableRequest&) const override { return shared_from_this(); }

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return "the service"; }
    std::unique_ptr<Scan> scan(const std::vector<size_t>&, const RunContext&) const override {
        throw std::logic_error("scan");
    }
    bool canScan() const override { return false; }
    bool canFetchBy(size_t) const override { return true; }
    size_t mostKeysPerFetch(size_t) const override { return 3; }
    size_t concurrency() const override { return 2; }

    std::future<std::vector<Batch>>
    startFetch(const std::vector<size_t>&, const Batch& keys, const std::vector<size_t>&,
               std::stop_token) const override { // NOLINT(performance-unnecessary-value-param)
        requests.push_back(cellsOf(*keys.columns[0]));
        return std::async(std::launch::async, [keys, delay = 6 - requests.size() % 3 * 3] {
            std::this_thread::sleep_for(std::chrono::milliseconds(delay));
            RowList known;
            for (uint32_t row = 0; row < keys.rows; ++row) {
                if (keys.columns[0]->texts()[row] == "down")
                    throw BackendError("the service is down.");
                if (keys.columns[0]->texts()[row].starts_with('k'))
                    known.push_back(row);
            }
            const ColumnPtr cells = take(*keys.columns[0], known);
            return std::vector{Batch{{cells, cells}, known.size()}};
        });
    }

    mutable std::vector<std::string> requests;

private:
    Schema schema_{{"k"}, {"v"}};
};

class Fixture {
public:
    Fixture() {
        registerBuiltins(registry_);
        registry_.add(ConnectionType{.type = "slow",
                                     .create = [this](const Json&, const Environment&) { return service; }});
    }

    /// `before` and `after` are nodes around the Lookup, and `more` is settings of it; ' stands for ".
    RunReport run(const std::string& csv, const RunOptions& options, const std::string& more = "",
                  const std::string& before = "", const std::string& after = "") {
        std::string nodes =
            "[{'type': 'readCsv', 'path': 'in.csv'}, " + before + "{'id': 'l', 'type': 'lookup', " + more +
            "'lookupConnectionId': 's', 'fields': ['v'], 'keys': [{'expression': 'k', 'column': 'k'}]}, " +
            "{'type': 'writeCsv', 'path': 'out.csv'}" + after + "]";
        std::ranges::replace(nodes, '\'', '"');
        FlowDocument flow = chainOf(nodes);
        flow.connections.set("s", Json::object({{"type", "slow"}}));
        folder.write("in.csv", csv);
        service->requests.clear();
        return Run(bindFlow(flow, registry_, folder.environment()), options).execute();
    }

    FlowFolder folder;
    std::shared_ptr<SlowService> service = std::make_shared<SlowService>();

private:
    Registry registry_;
};

Keys keysOf(const std::vector<std::string>& keys) {
    return hashedKeys(columnOf({Type::Text}, keys));
}

/// The keys that the cache does not have, joined by '|'.
std::string absentFrom(AnswerCache& cache, const std::vector<std::string>& keys) {
    const Keys wanted = keysOf(keys);
    return cellsOf(*take(*wanted.bytes, cache.recall(wanted, *makeAnswers(keys.size()))));
}

}

class SlowServiceTest : public QObject {
    Q_OBJECT

private slots:
    void requestsAreFullAcrossBatchesAndRowsKeepTheirOrder() {
        Fixture fixture;
        for (const size_t batchRows : {1, 2, 4096}) {
            fixture.run("k\nk1\nk2\nk1\nx\n\"\"\nk3\nx\nk4\nk5\nk2\nk6\n", {{3, batchRows}});
            COMPARE_TEXT(fixture.folder.read("out.csv"),
                         "k,v\nk1,k1\nk2,k2\nk1,k1\nx,\n,\nk3,k3\nx,\nk4,k4\nk5,k5\nk2,k2\nk6,k6\n");
            QCOMPARE(fixture.service->requests, (std::vector<std::string>{"k1|k2|x", "k3|k4|k5", "k6"}));
        }
    }

    void anOutageFailsRoutesOrMisses() {
        Fixture fixture;
        const std::string rows = "k\nk1\nk2\nk3\ndown\n";
        COMPARE_TEXT(fixture.run(rows, {}).problems.at(0).text(), "Lookup node \"l\": the service is down.");

        fixture.run(rows, {}, "'onBackendError': 'error', ", "",
                    ", {'type': 'writeCsv', 'path': 'bad.csv', 'from': {'in': 'l.error'}}");
        COMPARE_TEXT(fixture.folder.read("bad.csv"),
                     "k,error_node,error_code,error_message\ndown,l,backend,the service is down.\n");

        const RunReport report = fixture.run(rows, {}, "'onBackendError': 'miss', ");
        QVERIFY(fixture.folder.read("out.csv").ends_with("k3,k3\ndown,\n"));
        QCOMPARE(report.nodes[1].extras.warnings.size(), 1U);
    }

    void anOutageStopsTheRequests() {
        Fixture fixture;
        std::string rows = "k\ndown\n";
        for (int key = 0; key < 3000; ++key)
            rows += fmt::format("k{}\n", key);
        QCOMPARE(fixture.run(rows, {}).status, RunStatus::Failed);
        QVERIFY(fixture.service->requests.size() < 500);
    }

    void anErrorInAHeldRowComesBeforeALaterOneUpstream() {
        Fixture fixture;
        for (const size_t batchRows : {1, 4096}) {
            const RunReport report =
                fixture.run("k,n\nx,1\nk1,0\n", {{2, batchRows}}, "'onFailure': 'error', ",
                            "{'type': 'compute', 'fields': [{'name': 'q', 'expression': '1 / n'}]}, ");
            COMPARE_TEXT(report.problems.at(0).node, "l");
        }
    }

    void previewsAskLittleAndNeverTwice() {
        Fixture fixture;
        std::string rows = "k\n";
        for (int key = 0; key < 1000; ++key)
            rows += fmt::format("k{}\n", key);
        const RunOptions preview{.taps = {{"l", "out"}, {"l", "error"}},
                                 .tapRows = 6,
                                 .dryRun = true,
                                 .sampleRows = 500,
                                 .resultCache = std::make_shared<ResultCache>()};
        for (const size_t requests : {2, 0}) {
            const RunReport report = fixture.run(rows, preview);
            QCOMPARE(fixture.service->requests.size(), requests);
            QCOMPARE(report.tapped.at({"l", "out"}).at(0).rows, 6U);
            QVERIFY(report.nodes[1].sampled);
        }
    }

    void theCacheDropsExpiredAnswersFirstAndThenTheLeastRecentlyUsed() {
        AnswerCache cache(FetchPolicy(Json::object({{"cacheSize", 3}, {"negativeTtlMs", 0}})));
        cache.remember(keysOf({"a", "b"}), *makeAnswers(2, AnswerKind::One, "x"));
        cache.remember(keysOf({"miss"}), *makeAnswers(1));
        cache.remember(keysOf({"failure"}), *makeAnswers(1, AnswerKind::Backend, "down"));
        cache.remember(keysOf({"c"}), *makeAnswers(1, AnswerKind::One, "x"));
        COMPARE_TEXT(absentFrom(cache, {"b", "c", "a", "miss", "failure"}), "miss|failure");
        cache.remember(keysOf({"d"}), *makeAnswers(1, AnswerKind::One, "x"));
        COMPARE_TEXT(absentFrom(cache, {"a", "b", "c", "d"}), "b");
    }

    void anExpiredAnswerIsAskedAgain() {
        const FlowFolder folder;
        folder.write("in.csv", "k\na\nb\na\nb\n");
        folder.sql("ref.db", "CREATE TABLE t (k TEXT); INSERT INTO t VALUES ('a')");
        for (const auto& [setting, keys] : {std::pair{"ttlMs", 4}, {"negativeTtlMs", 3}, {"cacheSize", 2}}) {
            FlowDocument flow = chainOf(
                "[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"id\": \"l\", \"type\": \"lookup\", "
                "\"table\": \"t\", "
                "\"lookupConnectionId\": \"ref\", \"keys\": [{\"expression\": \"k\", \"column\": \"k\"}]}]");
            flow.nodes.back().config.set(setting, 0);
            QCOMPARE(folder.run(flow, {{1, 1}}).json["nodes"]["l"]["lookup"]["keysFetched"].toInt(), keys);
        }
    }
};

ROWFLOW_SUITE(SlowServiceTest)

}

#include "runtime/run/result_cache.h"
#include "slow_service_test.moc"
