#include "tests/nodes/random_filters.h"
#include "tests/nodes/random_flow.h"
#include "tests/support/suites.h"

#include <algorithm>
#include <cstdio>
#include <set>

namespace rowflow::test::random_flow {
namespace {

/// How a flow is run.
struct Way {
    Tuning tuning;
    size_t variant = 0;
    bool showsCounts = true;

    std::string options() const {
        return fmt::format("--threads {} --batch-rows {} --memory-limit {}KB{}{}", tuning.threads,
                           tuning.batchRows, tuning.memoryLimit / 1024,
                           tuning.rewrites ? "" : " --no-rewrites", showsCounts ? "" : " --quiet");
    }
};

/// With small batches, since no row is kept from a Lookup before one batch has gone through.
Way quietWay(const RandomFlow& flow, unsigned threads, size_t variant) {
    return {{.threads = threads, .batchRows = flow.mostRows() > 500 ? 61 : 3 + threads}, variant, false};
}

/// The first is the plain way, and the second the default.
std::vector<Way> waysToRun(RandomFlow& flow) {
    std::vector<Way> ways{{{.rewrites = false}}, {{}, 1}};
    for (const unsigned threads : {1, 2, 16, 64}) {
        Tuning tuning{.threads = threads, .rewrites = !flow.dice.oneIn(5)};
        tuning.batchRows = flow.mostRows() > 500 ? flow.dice.pick({61, 333, 1021, 4096})
                                                 : flow.dice.pick({1, 2, 3, 7, 61, 4096});
        if (flow.dice.oneIn(2))
            tuning.memoryLimit = 1024 * flow.dice.pick<uint64_t>({1, 8, 40, 200});
        ways.push_back({tuning, ways.size()});
    }
    ways.push_back(quietWay(flow, 4, ways.size()));
    return ways;
}

struct RunResult {
    Way way;
    Json report;
    /// The status, and the first error.
    std::string ending;
    /// By the name of the file. A failed run must leave none.
    std::map<std::string, std::string> files;

    bool succeeded() const { return ending == "succeeded"; }
};

RunResult runOnce(const RandomFlow& flow, const Way& way) {
    const FlowFolder::Outcome outcome =
        flow.folder.run(flow.document(way.variant), {.tuning = way.tuning, .showsCounts = way.showsCounts});
    RunResult result{way, outcome.json, outcome.json["status"].text()};
    if (!outcome.succeeded())
        result.ending += ": " + outcome.message.substr(0, outcome.message.find('\n'));
    for (const std::string& name : flow.folder.names()) {
        if (name.starts_with("out")) {
            result.files[name] = flow.folder.read(name);
            std::filesystem::remove(flow.folder.path(name));
        }
    }
    return result;
}

/// The nodes whose counts the manual lets vary, by their places in the flow.
struct Leeway {
    explicit Leeway(const RandomFlow& flow) {
        const std::vector<FlowNode>& nodes = flow.nodes();
        for (size_t node = nodes.size(); node-- > 0;) {
            if (nodes[node].stopsInput || (!flow.isModelled && nodes[node].type == "limit"))
                stopped.insert(node);
            for (const auto& [name, from] : nodes[node].inputs) {
                if (stopped.contains(node))
                    stopped.insert(from.node);
            }
            if (nodes[node].type == "filter")
                addPathToTable(nodes, node);
        }
    }

    /// A full Limit, and all that feeds it.
    std::set<size_t> stopped;
    /// From a table to a Filter that may become part of its query.
    std::set<size_t> narrowed;

private:
    bool addPathToTable(const std::vector<FlowNode>& nodes, size_t node) {
        const std::string& type = nodes[node].type;
        const bool passes = type == "filter" || type == "select" || type == "compute";
        if (type != "readSql" && !(passes && addPathToTable(nodes, nodes[node].inputs.front().second.node)))
            return false;
        narrowed.insert(node);
        return true;
    }
};

std::string firstDifference(const std::string& text, const std::string& expected) {
    const auto place = static_cast<size_t>(std::ranges::mismatch(text, expected).in1 - text.begin());
    const size_t start = place - std::min<size_t>(place, 60);
    return fmt::format("at byte {} it has\n{}\nin place of\n{}", place, text.substr(start, 200),
                       expected.substr(start, 200));
}

std::string countsOf(const RunResult& result, const FlowNode& node) {
    const Json& report = result.report["nodes"][node.id];
    return fmt::format("{}, matched {}, missed {}", report["rows"].compact(),
                       report[node.type]["matched"].compact(), report[node.type]["missed"].compact());
}

std::string differenceOfRuns(const RandomFlow& flow, const RunResult& result, const RunResult& expected) {
    if (result.ending != expected.ending)
        return fmt::format("it ends as\n{}\nin place of\n{}", result.ending, expected.ending);
    if (!result.succeeded())
        return result.files.empty() ? "" : "the failed run left a file";
    if (result.files.size() != expected.files.size())
        return "it writes other files";
    for (const auto& [name, bytes] : expected.files) {
        if (result.files.at(name) != bytes)
            return fmt::format("{} differs: {}", name, firstDifference(result.files.at(name), bytes));
    }
    const Leeway leeway(flow);
    for (size_t place = 0; place < flow.nodes().size(); ++place) {
        const FlowNode& node = flow.nodes()[place];
        const Json& warnings = result.report["nodes"][node.id]["warnings"];
        if (!result.way.showsCounts && !leeway.stopped.contains(place) &&
            warnings != expected.report["nodes"][node.id]["warnings"])
            return fmt::format("{} has the warnings {}", node.id, warnings.compact());
        const bool mayDiffer =
            !result.way.showsCounts || leeway.stopped.contains(place) ||
            (leeway.narrowed.contains(place) && result.way.tuning.rewrites != expected.way.tuning.rewrites);
        if (!mayDiffer && countsOf(result, node) != countsOf(expected, node))
            return fmt::format("{} counts {} in place of {}", node.id, countsOf(result, node),
                               countsOf(expected, node));
    }
    return {};
}

/// The model does not know how many error rows a node gives before a Limit stops it. It can only tell that
/// they are the first ones, which takes a writer right behind the port.
bool canBeModelled(const RandomFlow& flow) {
    const Leeway leeway(flow);
    return flow.isModelled && std::ranges::none_of(flow.nodes(), [&](const FlowNode& node) {
               return node.type != "writeCsv" && std::ranges::any_of(node.inputs, [&](const auto& input) {
                          return input.second.port == "error" && leeway.stopped.contains(input.second.node);
                      });
           });
}

std::string differenceFromModel(const RandomFlow& flow, const RunResult& plain) {
    if (!plain.succeeded()) {
        const bool isExpected = std::ranges::any_of(flow.nodes(), [&](const FlowNode& node) {
            return node.fails && node.id == plain.report["error"]["node"].text();
        });
        return isExpected ? "" : "it " + plain.ending;
    }
    const Leeway leeway(flow);
    for (size_t place = 0; place < flow.nodes().size(); ++place) {
        const FlowNode& node = flow.nodes()[place];
        if (leeway.stopped.contains(place))
            continue;
        if (node.fails)
            return fmt::format("it succeeds, but {} has {} row errors", node.id, node.rowsByPort.at("error"));
        for (const auto& [port, rows] : node.rowsByPort) {
            const Json& counted = plain.report["nodes"][node.id]["rows"][port];
            if (counted != Json(rows))
                return fmt::format("{}.{} counts {} rows, not {}", node.id, port, counted.compact(), rows);
        }
        if (node.type != "writeCsv")
            continue;
        const Stream& from = node.inputs.front().second;
        const std::string& name = node.config["path"].text();
        const std::string difference = flow.model.difference(
            from, plain.files.at(name), from.port == "error" && leeway.stopped.contains(from.node));
        if (!difference.empty())
            return fmt::format("in {}, {}", name, difference);
    }
    return {};
}

/// Keeps the tables, the flows and the model's SQL, and tells how to run them.
std::string evidenceOf(const RandomFlow& flow, const std::vector<Way>& ways) {
    QTemporaryDir kept(QDir::tempPath() + "/rowflow-random-flow-XXXXXX");
    kept.setAutoRemove(false);
    const std::string folder = kept.path().toStdString();
    std::string story;
    for (const Way& way : ways) {
        const std::string name = fmt::format("{}.flow.json", way.variant);
        flow.folder.write(name, formatFlow(flow.document(way.variant)));
        story += fmt::format("flowrun {}/{} {}\n", folder, name, way.options());
    }
    flow.folder.write("model.sql", flow.model.script());
    for (const std::string& name : flow.folder.names())
        std::filesystem::copy_file(flow.folder.path(name), std::filesystem::path(folder) / name);
    return story + formatFlow(flow.document(ways.front().variant));
}

struct Coverage {
    int flows = 0;
    /// Those whose rows were compared with SQLite's, and those that failed where the model did.
    int modelled = 0;
    int modelledFailures = 0;
    size_t modelledRows = 0;
    int spilled = 0;
};

/// What is wrong with the seed's flow, or nothing.
std::string faultOf(unsigned seed, Coverage& coverage) {
    RandomFlow flow(seed);
    std::vector<RunResult> results;
    for (const Way& way : waysToRun(flow))
        results.push_back(runOnce(flow, way));
    const RunResult& plain = results[0];
    ++coverage.flows;
    coverage.spilled += std::ranges::any_of(results, [](const RunResult& result) {
        return result.report.compact().find(R"("spilled":true)") != std::string::npos;
    });

    if (canBeModelled(flow)) {
        if (const std::string difference = differenceFromModel(flow, plain); !difference.empty())
            return fmt::format("Against SQLite, {}\n{}", difference, evidenceOf(flow, {plain.way}));
        ++(plain.succeeded() ? coverage.modelled : coverage.modelledFailures);
        for (const FlowNode& node : flow.nodes())
            coverage.modelledRows +=
                plain.succeeded() && node.type == "writeCsv" ? node.inputs.front().second.rows : 0;
    }
    for (const RunResult& result : results) {
        // Each is held against the first run with its setting of rewrites, and that against the plain one.
        const RunResult& expected = result.way.tuning.rewrites && &result != &results[1] ? results[1] : plain;
        if (flow.hasDamagedCell && result.way.tuning.rewrites != expected.way.tuning.rewrites)
            continue;
        if (const std::string difference = differenceOfRuns(flow, result, expected); !difference.empty())
            return fmt::format("Against the second run below, {}\n{}", difference,
                               evidenceOf(flow, {result.way, expected.way}));
    }
    return {};
}

}

class RandomFlowsTest : public QObject {
    Q_OBJECT

private slots:
    void flowsAgreeWithSqliteAndWithThemselves() {
        bool hasSeed = false;
        const int first = qEnvironmentVariableIntValue("ROWFLOW_TEST_SEED", &hasSeed);
        const int count = hasSeed ? 1 : timesRounds(150);
        Coverage coverage;
        std::vector<int> faulty;
        for (int seed = first; seed < first + count && faulty.size() < 30; ++seed) {
            if (const std::string fault = faultOf(seed, coverage); !fault.empty()) {
                // Qt's messages are cut at a length that a flow can pass.
                fmt::print("ROWFLOW_TEST_SEED={}: {}\n", seed, fault);
                std::fflush(stdout);
                faulty.push_back(seed);
            }
        }
        qInfo("%d flows: %d gave SQLite's %zu rows, %d failed where it says, %d spilled", coverage.flows,
              coverage.modelled, coverage.modelledRows, coverage.modelledFailures, coverage.spilled);
        QVERIFY2(faulty.empty(), fmt::format("seeds {}", fmt::join(faulty, ", ")).c_str());
        if (hasSeed)
            return;
        QVERIFY(coverage.modelled > count / 2);
        QVERIFY(coverage.modelledRows > static_cast<size_t>(count) * 50);
        QVERIFY(coverage.modelledFailures > count / 20);
        QVERIFY(coverage.spilled > count / 4);
    }

    void filtersMoveUnnoticed() {
        const int count = timesRounds(100);
        int moved = 0;
        for (int seed = 0; seed < count; ++seed) {
            const RandomFlow flow(seed, RandomFlow::Shape::FilteredMatches);
            const RunResult counted = runOnce(flow, {{}, 1});
            const RunResult quiet = runOnce(flow, quietWay(flow, 1 + seed % 2, 1));
            if (const std::string difference = differenceOfRuns(flow, quiet, counted); !difference.empty())
                QFAIL(fmt::format("{}\n{}", difference, evidenceOf(flow, {quiet.way, counted.way})).c_str());
            moved += counted.succeeded() && std::ranges::any_of(flow.nodes(), [&](const FlowNode& node) {
                         return countsOf(quiet, node) != countsOf(counted, node);
                     });
        }
        qInfo("%d flows: in %d a Join or Lookup was spared rows", count, moved);
        // Over many seeds the share nears one in six, so the long mode needs room for chance.
        QVERIFY(moved > count / (count > 100 ? 8 : 6));
    }
};

ROWFLOW_SUITE(RandomFlowsTest)

}

#include "random_flow_test.moc"
