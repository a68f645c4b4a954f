#include "nodes/builtins.h"
#include "runtime/plan/binder.h"
#include "runtime/run/result_cache.h"
#include "tests/support/flow_folder.h"
#include "tests/support/staged_nodes.h"
#include "tests/support/suites.h"

namespace rowflow::test {

/// Flows over kinds.csv, with the node "tally".
struct BindingBench {
    BindingBench() {
        registerBuiltins(registry);
        registry.add(tallyNode());
        folder.write("kinds.csv", "kind,n\na,1\nb,2\na,3\n");
        talliedRows = 0;
    }

    /// The nodes follow the reader "r". In them, ` stands for ".
    static FlowDocument after(std::string nodes) {
        std::ranges::replace(nodes, '`', '"');
        FlowDocument flow =
            chainOf("[{\"id\": \"r\", \"type\": \"readCsv\", \"path\": \"kinds.csv\"}, " + nodes + ']');
        flow.connections.set("file", Json::object({{"type", "file"}, {"path", "names.csv"}}));
        flow.parameters.set("p", "1");
        return flow;
    }

    Plan bind(const FlowDocument& flow) const { return bindFlow(flow, registry, environment); }
    Plan bind(const std::string& nodes) const { return bind(after(nodes)); }
    /// As `flowrun` runs it.
    RunReport run(const std::string& nodes, const RunOptions& options = {}) const {
        return Run(bindFirstStage(after(nodes), registry, environment), options).execute();
    }

    std::optional<Fingerprint> lastFingerprint(const FlowDocument& flow) const {
        const Plan plan = bind(flow);
        if (!plan.problems.empty())
            throw std::runtime_error(plan.problems.front().text());
        return plan.nodes.back().fingerprint;
    }

    Registry registry;
    FlowFolder folder;
    Environment environment = folder.environment();
};

namespace {

std::string firstProblemOf(const std::vector<Problem>& problems) {
    return problems.empty() ? "" : problems.front().text();
}

std::string columnsOfLast(const Plan& plan) {
    return fmt::to_string(
        fmt::join(namesOf(plan.nodes.back().outputs.front().schema.value_or(Schema())), ","));
}

}

class BindingTest : public QObject {
    Q_OBJECT
private slots:
    void aProblemKeepsItsParts() {
        const BindingBench bench;
        const Problem problem =
            bench.bind("{`id`: `f`, `type`: `filter`, `condition`: `1 < total`}").problems.at(0);
        COMPARE_TEXT(problem.node, "f");
        COMPARE_TEXT(problem.message.setting, "condition");
        QVERIFY(problem.message.code == Message::Code::MissingColumn);
        QCOMPARE(problem.message.excerpt.value_or(Message::Excerpt{}).offset, 4U);
        COMPARE_TEXT(problem.message.fault(), "There is no column \"total\".");
        COMPARE_TEXT(problem.text(),
                     "Filter node \"f\": setting \"condition\": At position 5 of \"1 < total\": "
                     "There is no column \"total\". Choose from \"kind\", \"n\".");
        QVERIFY(bench.bind("{`type`: `filter`, `condition`: `knid = 1`}").problems.at(0).message.code ==
                Message::Code::MisspelledColumn);
    }

    void aColumnsNameCannotChangeWhichHintsAreGiven() {
        const BindingBench bench;
        bench.folder.write("kinds.csv", "Sales in May\n\nkind,n,m\na,1,2\nb,2,3\n");
        const auto namesTheReader = [&](const std::string& condition) {
            return firstProblemOf(bench.bind("{`type`: `filter`, `condition`: `" + condition + "`}").problems)
                       .find("Read CSV node") != std::string::npos;
        };
        QVERIFY(namesTheReader("total = 'Did you mean'"));
        QVERIFY(!namesTheReader("'no column' +"));
    }

    void aSettingIsNamedAsItsReaderKnowsIt() {
        const RunError error("{{{}}} is odd. Set {}.", "hunter2", SettingKey{"path"});
        COMPARE_TEXT(error.what(), "{hunter2} is odd. Set \"path\".");
        References references(Json::object(), {});
        references.markSecret("hunter2");
        COMPARE_TEXT(
            references.redactMessage(error.message()).sentences([](const std::string&) { return "File"; }),
            "{***} is odd. Set \"File\".");
    }

    void readingAnUndeclaredSettingIsOurBug() {
        for (const bool isPlugin : {false, true}) {
            BindingBench bench;
            bench.registry.add({.type = "careless", .inputs = {{"in"}}, .bind = [=](BindContext& node) {
                                    if (isPlugin)
                                        node.isForeign();
                                    node.explain(node["absent"].compact());
                                    return BoundNode{};
                                }});
            const Plan plan = bench.bind("{`type`: `careless`}");
            QCOMPARE(firstProblemOf(plan.problems).find("internal error") == std::string::npos, isPlugin);
            QCOMPARE(plan.nodes.back().bound.has_value(), isPlugin);
        }
    }

    void aFingerprintFollowsAllThatShapesRows() {
        BindingBench bench;
        bench.folder.write("names.csv", "kind,name\na,Apple\nb,Bean\n");
        FlowDocument flow = BindingBench::after("{`type`: `lookup`, `lookupConnectionId`: `file`, `keys`: "
                                                "[{`expression`: `kind`, `column`: `kind`}]},"
                                                "{`id`: `f`, `type`: `filter`, `condition`: `kind <> "
                                                "PARAM('p')`}, {`type`: `limit`, `count`: 5}");
        std::set seen{bench.lastFingerprint(flow)};
        const auto isNew = [&] { return seen.insert(bench.lastFingerprint(flow)).second; };
        flow.nodes[0].name = "Renamed";
        flow.nodes[0].position = {5, 5};
        QVERIFY(!isNew());
        flow.parameters.set("p", "2");
        QVERIFY(isNew());
        flow.nodes[0].config.set("skipRows", "${param:q}");
        flow.parameters.set("q", "0");
        isNew();
        flow.nodes[0].config.set("skipRows", 0);
        QVERIFY(!isNew());
        flow.findNode("f")->config.set("condition", "kind <> 'x'");
        QVERIFY(isNew());
        flow.parameters.set("p", "3");
        QVERIFY(!isNew());
        bench.folder.write("kinds.csv", "kind,n\na,1\n");
        QVERIFY(isNew());
        bench.folder.write("names.csv", "kind,name\na,Apricot\n");
        QVERIFY(isNew());
        QVERIFY(!seen.contains(std::nullopt));
    }

    void aFingerprintFollowsASqliteFile() {
        const BindingBench bench;
        const auto fingerprint = [&] {
            return bench
                .bind("{`type`: `lookup`, `lookupConnectionId`: `ref`, `table`: `t`, "
                      "`keys`: [{`expression`: `kind`, `column`: `kind`}]}")
                .nodes.back()
                .fingerprint;
        };
        bench.folder.sql("ref.db", "CREATE TABLE t(kind TEXT, name TEXT)");
        const std::optional<Fingerprint> before = fingerprint();
        QVERIFY(before && fingerprint() == before);
        bench.folder.sql("ref.db", "INSERT INTO t VALUES ('a', 'b')");
        QVERIFY(fingerprint() != before);
    }

    void whatMayChangeUnseenHasNoFingerprint() {
        const BindingBench bench;
        for (const std::string node : {"{`type`: `filter`, `condition`: `NOW() IS NULL`}",
                                       "{`type`: `cache`, `mode`: `put`, `store`: `s`, `key`: `kind`}"}) {
            const Plan plan = bench.bind(node + ", {`type`: `limit`, `count`: 5}");
            COMPARE_TEXT(firstProblemOf(plan.problems), "");
            QVERIFY(plan.nodes.front().fingerprint);
            QVERIFY2(!plan.nodes.back().fingerprint, node.c_str());
        }
    }

    void theCacheDropsWhatWasUsedLeastRecently() {
        constexpr size_t unit = ResultCache::leastBytes;
        ResultCache cache(3 * unit);
        const auto key = [](int n) { return fingerprintOf({n}); };
        const auto held = [&] {
            std::string all;
            for (int n = 1; n <= 5; ++n)
                all += cache.find<int>(key(n)) ? std::to_string(n) : "";
            return all;
        };
        for (const int n : {1, 2, 3, 1, 4})
            cache.get<int>(key(n), [&] { return std::make_shared<int>(n); });
        COMPARE_TEXT(held(), "134");
        cache.put(key(5), std::make_shared<int>(5), 4 * unit);
        COMPARE_TEXT(held(), "134");
        cache.resize(key(4), 2 * unit);
        COMPARE_TEXT(held(), "34");
        QVERIFY_THROWS_EXCEPTION(
            RunError, cache.get<int>(key(1), []() -> std::shared_ptr<int> { throw RunError("no"); }));
        COMPARE_TEXT(held(), "34");
    }

    void aFileIsExaminedAgainOnlyOnceItChanges() {
        BindingBench bench;
        int opened = 0;
        FormatType counted = bench.registry.formatType("csv");
        counted.type = "counted";
        counted.fileExtensions = {"counted"};
        counted.open = [&opened, open = counted.open](const FileRequest& request) {
            ++opened;
            return open(request);
        };
        bench.registry.add(counted);
        bench.environment.resultCache = std::make_shared<ResultCache>();
        FlowDocument flow = BindingBench::after("{`type`: `lookup`, `lookupConnectionId`: `file`, `keys`: "
                                                "[{`expression`: `kind`, `column`: `kind`}]}");
        flow.connections.set("file", Json::object({{"type", "file"}, {"path", "names.counted"}}));
        bench.folder.write("names.counted", "kind,name\na,Apple\n");
        for (int edit = 0; edit < 3; ++edit)
            COMPARE_TEXT(columnsOfLast(bench.bind(flow)), "kind,n,name");
        QCOMPARE(opened, 1);
        bench.folder.write("names.counted", "kind,colour\na,red\nb,green\n");
        bench.folder.write("kinds.csv", "kind,number\na,1\n");
        COMPARE_TEXT(columnsOfLast(bench.bind(flow)), "kind,number,colour");
        QCOMPARE(opened, 2);
    }

    void aBindingCanBeCancelled() {
        for (const std::string later : {"{`type`: `limit`, `count`: 1}", "{`type`: `tally`}"}) {
            BindingBench bench;
            std::atomic<bool> cancelled = false;
            // Before a tally it is a run that is cancelled, and otherwise the binder itself.
            const bool inRun = later.find("tally") != std::string::npos;
            bench.registry.add(
                {.type = "cancel", .inputs = {{"in"}}, .outputs = {{"out"}}, .bind = [&](BindContext& node) {
                     node.setOutput("out", node.input());
                     cancelled = !inRun;
                     return batchWise([&](const Batch&, Output&) { cancelled = true; });
                 }});
            const CancellationScope scope(&cancelled);
            bool stopped = false;
            try {
                bench.bind("{`type`: `cancel`}, " + later);
            } catch (const Stopped&) {
                stopped = true;
            }
            QVERIFY(stopped);
        }
    }

    void aRunBindsLaterStagesAndReadsItsInputOnce() {
        for (const bool rewrites : {true, false}) {
            for (const unsigned threads : {1, 4}) {
                const BindingBench bench;
                const RunReport report = bench.run(
                    "{`id`: `t`, `type`: `tally`},"
                    "{`id`: `c`, `type`: `compute`, `fields`: [{`name`: `kind`, `expression`: `'a'`}]},"
                    "{`type`: `join`, `keys`: [{`left`: `kind`, `right`: `kind`}], `from`: {`left`: `r.out`, "
                    "`right`: `c.out`}},"
                    "{`type`: `filter`, `condition`: `n > CAST(PARAM('b') AS int)`}, {`type`: `limit`, "
                    "`count`: 1},"
                    "{`type`: `writeCsv`, `path`: `out${param:a}.csv`},"
                    "{`type`: `tally`, `from`: {`in`: `t.out`}}, {`type`: `writeCsv`, `path`: `twice.csv`},"
                    "{`type`: `writeCsv`, `path`: `copy.csv`, `from`: {`in`: `r.out`}}",
                    {.tuning = {.threads = threads, .batchRows = 1, .rewrites = rewrites}});
                COMPARE_TEXT(firstProblemOf(report.problems), "");
                COMPARE_TEXT(bench.folder.read("out2.csv"), "kind,n,a,b\na,3,2,1\n");
                COMPARE_TEXT(bench.folder.read("twice.csv"), "2\n1\n");
                COMPARE_TEXT(bench.folder.read("copy.csv"), bench.folder.read("kinds.csv"));
                QCOMPARE(talliedRows.load(), 4U);
                QCOMPARE(report.nodes.front().counts.outputs.front(), 3U);
                QVERIFY(report.plan && !report.plan->stageEnd());
            }
        }
    }

    void aProblemInALaterStageChangesNothing() {
        const BindingBench bench;
        const std::string nodes =
            "{`type`: `writeCsv`, `path`: `copy.csv`}, {`type`: `tally`, `from`: {`in`: `r.out`}},"
            "{`id`: `f`, `type`: `filter`, `condition`: `march = '1'`}";
        const RunReport report = bench.run(nodes);
        QCOMPARE(report.status, RunStatus::Invalid);
        COMPARE_TEXT(report.problems.at(0).message.fault(), "There is no column \"march\".");
        COMPARE_TEXT(firstProblemOf(bench.bind(nodes).problems), firstProblemOf(report.problems));
        QCOMPARE(bench.folder.names(), std::vector<std::string>{"kinds.csv"});
    }

    void aParameterHoldsOnlyAfterTheNodeThatSetsIt() {
        const BindingBench bench;
        const Plan plan =
            bench.bind("{`type`: `tally`}, {`type`: `limit`, `count`: `${param:a}`},"
                       "{`id`: `beside`, `type`: `limit`, `count`: `${param:a}`, `from`: {`in`: `r.out`}}");
        QCOMPARE(plan.problems.size(), 1U);
        COMPARE_TEXT(plan.problems.front().node, "beside");
    }

    void aCheckLearnsByADryRunThatIsRemembered() {
        BindingBench bench;
        bench.environment.resultCache = std::make_shared<ResultCache>();
        for (const char* count : {"1", "2"})
            COMPARE_TEXT(columnsOfLast(bench.bind(
                             fmt::format("{{`type`: `tally`}}, {{`type`: `limit`, `count`: {}}}", count))),
                         "a,b");
        QCOMPARE(talliedRows.load(), 3U);
        bench.folder.write("kinds.csv", "kind,n\nc,1\n");
        COMPARE_TEXT(columnsOfLast(bench.bind("{`type`: `tally`}")), "c");
    }

    void aPlanThatLearnedAheadRefusesOtherRows() {
        const BindingBench bench;
        bench.folder.sql("ref.db", "CREATE TABLE t(kind TEXT); INSERT INTO t VALUES ('a')");
        const Plan plan =
            bench.bind("{`type`: `readSql`, `connectionId`: `ref`, `table`: `t`}, {`type`: `tally`},"
                       "{`type`: `writeCsv`, `path`: `out.csv`}");
        COMPARE_TEXT(bench.folder.execute(plan, {}).message, "");
        bench.folder.sql("ref.db", "UPDATE t SET kind = 'b'");
        QVERIFY(bench.folder.execute(plan, {}).message.find("its input has changed") != std::string::npos);
        COMPARE_TEXT(bench.folder.read("out.csv"), "a\n1\n");
    }

    void aFailureWhileLearningIsTheOnlyProblem() {
        BindingBench bench;
        bench.registry.add({.type = "broken",
                            .title = "Broken",
                            .inputs = {{"in"}},
                            .outputs = {{"out"}},
                            .bind = [](BindContext& node) {
                                node.setOutput("out", node.input());
                                return batchWise([](const Batch&, Output&) { throw RunError("it broke."); });
                            }});
        const Plan plan = bench.bind(
            "{`id`: `b`, `type`: `broken`}, {`type`: `tally`}, {`type`: `limit`, `count`: `${param:a}`}");
        QCOMPARE(plan.problems.size(), 1U);
        COMPARE_TEXT(firstProblemOf(plan.problems), "Broken node \"b\": it broke.");
    }
};

ROWFLOW_SUITE(BindingTest)

}

#include "binding_test.moc"
