#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "runtime/columns/convert.h"
#include "runtime/plan/bind_context.h"
#include "tests/spark/plain_cluster.h"
#include "tests/streams/mock_kafka.h"
#include "tests/support/suites.h"
#include "tests/support/web_server.h"

#include <QDir>
#include <QProcess>

#include <algorithm>
#include <random>

namespace rowflow::test {
namespace {

/// From a list in which ' stands for " and ~ for '.
FlowDocument flowFrom(std::string nodes) {
    std::ranges::replace(nodes, '\'', '"');
    std::ranges::replace(nodes, '~', '\'');
    return chainOf('[' + nodes + ']');
}

const std::string readIn = "{'id': 'a', 'type': 'readCsv', 'path': 'a.csv'},";
const std::string readBoth = "{'id': 'b', 'type': 'readCsv', 'path': 'b.csv'}," + readIn;
const std::string writeOut = "{'id': 'w', 'type': 'writeCsv', 'path': 'out.csv'}";

std::string numbered(const std::string& header, int rows, const std::function<std::string(int)>& rest) {
    std::string text = header + '\n';
    for (int row = 1; row <= rows; ++row)
        text += fmt::format("{},{}\n", row, rest(row));
    return text;
}

/// With a title, repeated and missing keys, and quoted lines that look like rows.
std::string randomTable(std::mt19937& random) {
    const char* notes[] = {"plain", "\"two\n7,8,9,lines\nend\"", "5\" nail", "\"a \"\"b\"\"\r\n\n,\"", ""};
    return "An export\n\n" + numbered("id,k,n,note", 20 + static_cast<int>(random() % 150), [&](int) {
               return fmt::format("{},{},{}", random() % 9 == 0 ? "" : std::to_string(random() % 25),
                                  random() % 7, notes[random() % 5]);
           });
}

/// All but the times, and the details that depend on the tasks.
std::string countsIn(const FlowFolder::Outcome& outcome) {
    std::string counts;
    for (const auto& [id, node] : outcome.json["nodes"].members())
        counts += fmt::format("{} {} {}\n", id, node["rows"].compact(), node["warnings"].compact());
    return counts;
}

std::string routesOf(const FlowFolder& folder, const std::string& nodes,
                     const Registry& registry = builtinRegistry()) {
    static const char* names[] = {"staged", "spread",   "sampled",  "ranged",
                                  "hashed", "restored", "gathered", "formatted"};
    const Plan plan = bindFlow(flowFrom(nodes), registry, folder.environment());
    const spark::JobPlan job = spark::cutIntoStages(plan, true);
    std::vector<std::string> stages;
    for (const spark::Stage& stage : job.stages) {
        std::vector<std::string> words;
        for (const size_t node : stage.nodes)
            words.push_back(plan.nodes[node].id);
        for (const size_t exchange : stage.outputs)
            words.push_back(fmt::format(">{}", names[static_cast<size_t>(job.exchanges[exchange].route)]));
        stages.push_back(fmt::to_string(fmt::join(words, " ")));
    }
    std::ranges::sort(stages);
    return fmt::to_string(fmt::join(stages, " | "));
}

/// Numbers the rows of each value of the second column, as a window would.
class RankInKey : public Operator {
public:
    void process(size_t, const Batch& batch, Output& output) override {
        const ColumnPtr keys = asText(batch.columns[1]);
        auto ranks = makeColumn({Type::Int}, batch.rows);
        for (size_t row = 0; row < batch.rows; ++row)
            ranks->values<int64_t>()[row] = ++seen_[std::string(keys->texts()[row])];
        Batch ranked = batch;
        ranked.columns.push_back(ranks);
        output.send(0, ranked);
    }

private:
    std::map<std::string, int64_t> seen_;
};

Registry withRankNode(const Properties& properties) {
    Registry registry = builtinRegistry();
    registry.add({.type = "rank",
                  .title = "Rank",
                  .inputs = {{"in"}},
                  .outputs = {{"out"}},
                  .bind = [properties](BindContext& node) {
                      Schema columns = node.input();
                      columns.push_back({"rank", {Type::Int}});
                      node.setOutput("out", columns);
                      return BoundNode{.start = [](RunContext&) { return std::make_unique<RankInKey>(); },
                                       .sequential = true,
                                       .properties = properties};
                  }});
    return registry;
}

bool says(const FlowFolder::Outcome& outcome, const std::string& words) {
    return outcome.message.find(words) != std::string::npos;
}

}

class JobTest : public QObject {
    Q_OBJECT

private slots:
    void cutsStages() {
        const FlowFolder folder;
        folder.write("a.csv", "k\n1\n");
        folder.write("b.csv", "k\n1\n");
        folder.sql("ref.db", "CREATE TABLE t (k INT)");
        const std::string filter = "{'id': 'f', 'type': 'filter', 'condition': 'k > 0'},";
        const std::string limit = "{'id': 'l', 'type': 'limit', 'count': 1},";
        COMPARE_TEXT(routesOf(folder, readIn + filter + writeOut), "a f w >formatted");
        COMPARE_TEXT(routesOf(folder, readIn + filter + limit + writeOut), "");
        COMPARE_TEXT(routesOf(folder, readIn + "{'id': 's', 'type': 'sort', 'orderBy': 'k'}," + limit +
                                          filter + writeOut),
                     ">ranged | a >sampled | s >gathered");
        COMPARE_TEXT(
            routesOf(folder, readBoth +
                                 "{'id': 'j', 'type': 'join', 'keys': [{'left': 'k', 'right': 'k'}], "
                                 "'from': {'left': 'a.out', 'right': 'b.out'}}," +
                                 filter + writeOut),
            "a >hashed | b >hashed | f w >formatted | j >restored");
        COMPARE_TEXT(routesOf(folder, "{'type': 'readSql', 'connectionId': 'ref', 'table': 't'}," + filter +
                                          "{'type': 'writeSql', 'connectionId': 'ref', 'table': 'u'}"),
                     "f >gathered");
    }

    void givesWhatOneProcessGives() {
        const auto joining = [](const std::string& kind) {
            return "{'id': 'x', 'type': 'join', 'kind': '" + kind +
                   "', 'keys': [{'left': 'k * n / n', 'right': 'k + 0 / n'}], "
                   "'from': {'left': 'a.out', 'right': 'b.out'}},";
        };
        const std::vector<std::pair<std::string, std::vector<std::string>>> firsts{
            {joining("full"), {"unmatchedLeft", "unmatchedRight", "error"}},
            {joining("inner"), {"error"}},
            {joining("anti"), {"unmatchedRight", "error"}},
            {"{'id': 'x', 'type': 'sort', 'orderBy': 'k / n DESC'},", {"error"}},
            {"{'id': 'x', 'type': 'distinct', 'keys': ['k'], 'orderBy': '6 / n'},", {"duplicates", "error"}},
            {"{'id': 'x', 'type': 'union', 'from': {'in': ['b.out', 'a.out', 'b.out']}},", {}}};
        const std::string seconds[] = {
            "",
            ("{'type': 'aggregate', 'groupBy': ['k'], 'fields': [{'name': 'f', 'expression': 'FIRST(id)'}, "
             "{'name': 'l', 'expression': 'LAST(note)'}, "
             "{'name': 's', 'expression': 'STRING_AGG(id, ~+~)'}]},"),
            "{'type': 'aggregate', 'fields': [{'name': 's', 'expression': 'STRING_AGG(id, ~+~)'}]},",
            "{'type': 'select', 'columns': ['n', 'note']}, {'type': 'distinct'},",
            "{'type': 'sort', 'orderBy': 'n'},"};
        std::mt19937 random(9);
        for (const auto& [first, ports] : firsts) {
            for (const std::string& second : seconds) {
                std::string nodes = fmt::format("{}{}{}{}", readBoth, first, second, writeOut);
                std::vector<std::string> files{"out.csv"};
                for (const std::string& port : ports)
                    nodes += fmt::format(",{{'type': 'writeJson', 'path': '{}', 'from': {{'in': 'x.{}'}}}}",
                                         files.emplace_back(port + ".json"), port);
                const FlowFolder folder;
                folder.write("a.csv", randomTable(random));
                folder.write("b.csv", randomTable(random));
                const auto result = [&](const FlowFolder::Outcome& outcome) {
                    std::string text = outcome.message + countsIn(outcome);
                    for (const std::string& file : files) {
                        text += folder.read(file);
                        QFile::remove(folder.path(file).c_str());
                    }
                    return text;
                };
                const FlowFolder::Outcome alone = folder.run(flowFrom(nodes));
                QVERIFY2(alone.succeeded(), alone.message.c_str());
                const std::string expected = result(alone);
                PlainCluster cluster(2 + random() % 6);
                cluster.losesBlocks = random() % 2 == 0;
                const Tuning tuning{2, 1 + random() % 40, true, random() % 3 == 0 ? 1U : 1U << 30};
                COMPARE_TEXT(result(cluster.runFlow(folder, flowFrom(nodes), tuning)), expected);
                QVERIFY(
                    std::ranges::any_of(cluster.requests, [](const auto& stage) { return stage.tasks > 1; }));
            }
        }
    }

    void namesTheEarliestLine() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k,note", 400, [](int row) {
                         return fmt::format("{},\"a\nb\"", row == 250 || row == 390 ? 0 : row);
                     }));
        const std::string divide = "{'type': 'compute', 'fields': [{'name': 'x', 'expression': '1 / k'}]},";
        for (const std::string& nodes : {divide, "{'type': 'distinct', 'keys': ['id']}," + divide,
                                         std::string("{'type': 'aggregate', 'groupBy': ['id'], 'fields': "
                                                     "[{'name': 'x', 'expression': 'SUM(1 / k)'}]},")}) {
            const FlowDocument flow = flowFrom(fmt::format("{}{}{}", readIn, nodes, writeOut));
            const FlowFolder::Outcome outcome = PlainCluster(7).runFlow(folder, flow);
            QVERIFY2(says(outcome, "line 500 of a.csv"), outcome.message.c_str());
            COMPARE_TEXT(outcome.message, folder.run(flow).message);
            QCOMPARE(QDir(folder.path("").c_str())
                         .entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot),
                     QStringList{"a.csv"});
        }
    }

    void countsErrorsOverAllTasks() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 400, [](int row) { return std::to_string(row % 100); }));
        const auto flowWith = [&](int most) {
            return flowFrom(fmt::format(
                "{}{{'id': 'c', 'type': 'compute', 'fields': [{{'name': 'x', 'expression': '1 / k'}}], "
                "'maxErrors': {}, 'notify': {{'on': ['failure', 'success', 'rowErrors']}}}}, {},"
                "{{'type': 'writeCsv', 'path': 'errors.csv', 'from': {{'in': 'c.error'}}}},"
                "{{'type': 'select', 'columns': ['event', 'rows_in', 'rows_error'], 'from': {{'in': "
                "'c.notify'}}}},"
                "{{'type': 'writeCsv', 'path': 'events.csv'}}",
                readIn, most, writeOut));
        };
        const FlowFolder::Outcome failed = PlainCluster(4).runFlow(folder, flowWith(3));
        QVERIFY2(says(failed, "line 401 of a.csv. That is row error 4"), failed.message.c_str());
        COMPARE_TEXT(folder.read("out.csv") + folder.read("errors.csv"), "");
        COMPARE_TEXT(folder.read("events.csv"), "event,rows_in,rows_error\nfailure,400,4\nrowErrors,400,4\n");
        QVERIFY(PlainCluster(4).runFlow(folder, flowWith(4)).succeeded());
        COMPARE_TEXT(folder.read("events.csv"), "event,rows_in,rows_error\nsuccess,400,4\nrowErrors,400,4\n");
    }

    void mergesWarnings() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 100, [](int row) { return row > 50 ? "1" : "2"; }));
        folder.sql("ref.db", "CREATE TABLE t (k INT, v TEXT); INSERT INTO t VALUES (1, 'x')");
        const FlowDocument flow = flowFrom(
            readIn +
            "{'type': 'lookup', 'lookupConnectionId': 'ref', 'table': 't', 'keys': [{'expression': 'k', "
            "'column': 'k'}], 'fields': [{'column': 'v', 'type': 'int', 'lenient': true}]}," +
            writeOut);
        const FlowFolder::Outcome outcome = PlainCluster(5).runFlow(folder, flow);
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        COMPARE_TEXT(outcome.json["nodes"]["n1"]["warnings"].compact(),
                     "[\"lenient fields made 50 values NULL.\"]");
    }

    void hasOneNow() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 100, [](int) { return "1"; }));
        const FlowFolder::Outcome outcome = PlainCluster(5).runFlow(
            folder,
            flowFrom(readIn +
                     "{'type': 'compute', 'fields': [{'name': 't', 'expression': 'NOW()'}]},"
                     "{'type': 'distinct', 'keys': ['t']}, {'type': 'limit', 'count': 9, 'id': 'l'},"
                     "{'type': 'filter', 'condition': 't = NOW()'}," +
                     writeOut + ", {'type': 'writeCsv', 'path': 'all.csv', 'from': {'in': 'n2.out'}}"));
        COMPARE_TEXT(outcome.json["nodes"]["n2"]["rows"]["out"].compact(), "1");
        COMPARE_TEXT(outcome.json["nodes"]["w"]["rows"]["out"].compact(), "1");
    }

    void balancesASort() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 8000, [](int row) { return std::to_string(row * row); }));
        PlainCluster cluster(4);
        QVERIFY(
            cluster.runFlow(folder, flowFrom(readIn + "{'type': 'sort', 'orderBy': 'k DESC'}," + writeOut))
                .succeeded());
        QCOMPARE(cluster.bytesByTask.size(), size_t{4});
        QVERIFY(std::ranges::max(cluster.bytesByTask) < std::ranges::min(cluster.bytesByTask) * 3 / 2);
    }

    void noticesChangesBetweenTries() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 100, [](int) { return "1"; }));
        folder.sql("ref.db", "CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 0)");
        const FlowDocument flow = flowFrom(
            readIn +
            "{'type': 'lookup', 'lookupConnectionId': 'ref', 'table': 't', 'keys': [{'expression': 'k', "
            "'column': 'k'}]}, {'type': 'distinct', 'keys': ['id + v']}," +
            writeOut);
        PlainCluster table(3);
        table.losesBlocks = true;
        table.beforeStage = [&] { folder.sql("ref.db", "UPDATE t SET v = v + 1"); };
        QVERIFY(says(table.runFlow(folder, flow), "gave other rows than at first"));

        PlainCluster file(3);
        file.beforeStage = [&] { folder.write("a.csv", numbered("id,k", 101, [](int) { return "1"; })); };
        QVERIFY(says(file.runFlow(folder, flow), "a.csv has changed"));
        COMPARE_TEXT(folder.read("out.csv"), "");
    }

    void sharesAConnectionAndKeepsItsSecret() {
        WebServer server([](const WebRequest& request) {
            return WebReply{.status = request.header("authorization") == "Bearer hunter2" ? 200 : 401,
                            .body = "{\"v\": 1}",
                            .delayMs = 5};
        });
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 60, [](int) { return "1"; }));
        FlowDocument flow = flowFrom(readIn +
                                     "{'type': 'lookup', 'lookupConnectionId': 'api', 'path': '/{{key}}', "
                                     "'keys': [{'expression': 'id'}], 'fields': ['v']},"
                                     "{'type': 'distinct'}," +
                                     writeOut);
        flow.connections.set(
            "api", Json::object({{"type", "http"},
                                 {"baseUrl", server.url()},
                                 {"concurrency", 3},
                                 {"retries", 0},
                                 {"requestsPerSecond", 150},
                                 {"headers", Json::object({{"Authorization", "Bearer ${secret:T}"}})}}));
        PlainCluster cluster(8);
        cluster.runsAtOnce = true;
        server.holdUntil(3);
        const auto start = std::chrono::steady_clock::now();
        const FlowFolder::Outcome outcome = cluster.runFlow(folder, flow);
        QVERIFY2(outcome.succeeded(), outcome.message.c_str());
        // A busy machine can only make it longer.
        QVERIFY(std::chrono::steady_clock::now() - start > std::chrono::milliseconds(57 * 1000 / 150));
        QCOMPARE(server.mostAtOnce(), size_t{3});
        COMPARE_TEXT(outcome.json["nodes"]["n1"]["lookup"]["requests"].compact(), "60");
        QVERIFY(cluster.seen.find("hunter2") == std::string::npos);
    }

    void placesAnUnknownNodeByItsProperties() {
        const FlowFolder folder;
        folder.write("a.csv", numbered("id,k", 200, [](int row) { return std::to_string(row % 7); }));
        const std::string ranked =
            numbered("id,k,rank", 200, [](int row) { return fmt::format("{},{}", row % 7, (row + 6) / 7); });
        const std::string nodes = readIn + "{'id': 'x', 'type': 'rank'}," + writeOut;
        const std::vector<std::vector<std::string>> byK(1, {"k"});
        struct Case {
            Properties properties;
            std::string routes;
            size_t fewestTasks;
        };
        const Case cases[] = {{{.partitionedBy = byK, .traits = traitsOf(CarriesPositions{})},
                               "a >hashed | w >formatted | x >restored",
                               4},
                              {{.partitionedBy = byK, .traits = traitsOf(CarriesPositions{}, NeedsOneTask{})},
                               "a >spread | x w >formatted",
                               1},
                              {{.partitionedBy = byK}, "a >spread | x w >formatted", 1},
                              {{.needsAllInput = true}, "a >spread | x w >formatted", 1}};
        for (const auto& [properties, routes, fewestTasks] : cases) {
            const Registry registry = withRankNode(properties);
            COMPARE_TEXT(routesOf(folder, nodes, registry), routes);
            PlainCluster cluster(4, registry);
            COMPARE_TEXT(cluster.runFlow(folder, flowFrom(nodes)).message, "");
            COMPARE_TEXT(folder.read("out.csv"), ranked);
            QCOMPARE(std::ranges::min(cluster.requests, {}, &spark::StageRequest::tasks).tasks, fewestTasks);
            QFile::remove(folder.path("out.csv").c_str());
        }

        const Registry registry =
            withRankNode({.rowWise = true, .traits = traitsOf(NotDistributable{"it needs this machine"})});
        COMPARE_TEXT(PlainCluster(4, registry).runFlow(folder, flowFrom(nodes)).message,
                     "Rank node \"x\": it cannot run on Spark: it needs this machine. Run the flow without "
                     "--spark.\n");
    }

    void asksADatabaseOnlyForTheRowsOfAFilterInTasks() {
        const FlowFolder folder;
        folder.sql("ref.db",
                   "CREATE TABLE t (k INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3), (4)");
        const FlowFolder::Outcome outcome = PlainCluster(2).runFlow(
            folder,
            flowFrom("{'id': 'r', 'type': 'readSql', 'connectionId': 'ref', 'table': 't'},"
                     "{'type': 'filter', 'condition': 'k = 3'}," +
                     writeOut),
            {.rewrites = true});
        COMPARE_TEXT(folder.read("out.csv"), "k\n3\n");
        COMPARE_TEXT(outcome.json["nodes"]["r"]["rows"]["out"].compact(), "1");
    }

    void refusesByName() {
        const FlowFolder folder;
        folder.write("a.csv", "k\n1\n");
        Registry registry = builtinRegistry();
        for (const bool keeps : {false, true}) {
            registry.add(
                {.type = keeps ? "keeper" : "passer",
                 .title = "Plugin",
                 .inputs = {{"in"}},
                 .outputs = {{"out"}},
                 .bind = [keeps](BindContext& node) {
                     node.setOutput("out", node.input());
                     return keeps
                                ? BoundNode{[](RunContext&) { return std::make_unique<Operator>(); }}
                                : batchWise([](const Batch& rows, Output& output) { output.send(0, rows); });
                 }});
        }
        PlainCluster cluster(2, registry);
        const FlowFolder::Outcome outcome = cluster.runFlow(
            folder, flowFrom(readIn +
                             "{'id': 'c', 'type': 'cache', 'mode': 'put', 'store': 's', 'key': 'k', "
                             "'fields': ['k']}, {'id': 'p', 'type': 'keeper'}," +
                             writeOut));
        QVERIFY(outcome.report.status == RunStatus::Invalid && !cluster.started);
        QVERIFY2(says(outcome, "Cache node \"c\": it cannot run on Spark"), outcome.message.c_str());
        QVERIFY(says(outcome, "Plugin node \"p\": it cannot run on Spark"));
        QVERIFY(cluster.runFlow(folder, flowFrom(readIn + "{'type': 'passer'}," + writeOut)).succeeded());
        COMPARE_TEXT(folder.read("out.csv"), "k\n1\n");
    }

    void takesATopicOnlyToItsEnd() {
        MockKafka kafka({{"in", 1}, {"out", 1}});
        for (const char* payload : {"{\"k\":1}", "{\"k\":2}", "{\"k\":1}"})
            kafka.send("in", payload);
        kafka.flush();
        const FlowFolder folder;
        PlainCluster cluster(2);
        const auto outcomeOf = [&](const std::string& reader) {
            FlowDocument flow = flowFrom("{'id': 'r', 'type': 'readKafka', 'connectionId': 'k', " + reader +
                                         "}, {'type': 'distinct'},"
                                         "{'type': 'writeKafka', 'connectionId': 'k', 'topic': 'out'}");
            flow.connections.set("k", Json::object({{"type", "kafka"}, {"brokers", kafka.brokers()}}));
            return cluster.runFlow(folder, flow);
        };
        const FlowFolder::Outcome stream = outcomeOf("'topic': 'out'");
        QVERIFY2(says(stream, "Read Kafka node \"r\": it cannot run on Spark"), stream.message.c_str());
        QVERIFY(stream.report.status == RunStatus::Invalid && !cluster.started);

        COMPARE_TEXT(outcomeOf("'topic': 'in', 'group': 'g', 'stopAtEnd': true").message, "");
        QVERIFY(cluster.started);
        QCOMPARE(kafka.messages("out"), (std::vector<std::string>{" {\"k\":1}", " {\"k\":2}"}));
        QCOMPARE(kafka.committed("in", "g"), 3);
    }

    void saysWhatIsMissing() {
        const FlowFolder folder;
        folder.write("a.csv", "k\n1\n");
        folder.write("f.flow.json", formatFlow(flowFrom(readIn + writeOut)));
        // Without its site packages, Python has no PySpark wherever this runs.
        folder.write("bare", "#!/bin/sh\nexec python3 -I -S \"$@\"\n");
        QFile::setPermissions(folder.path("bare").c_str(), QFile::ReadOwner | QFile::ExeOwner);
        for (const auto& [python, words] : {std::pair("./bare", "--spark needs PySpark, which"),
                                            std::pair("./none", "there is no program ./none")}) {
            QProcess process;
            process.setWorkingDirectory(folder.path("").c_str());
            process.start("env", {QString("PYSPARK_DRIVER_PYTHON=") + python,
                                  QCoreApplication::applicationDirPath() + "/../bin/flowrun", "f.flow.json",
                                  "--spark", "local"});
            QVERIFY(process.waitForFinished());
            const QByteArray message = process.readAllStandardError();
            QVERIFY2(message.contains(words), message);
            QCOMPARE(process.exitCode(), 1);
        }
    }
};

ROWFLOW_SUITE(JobTest)

}

#include "job_test.moc"
