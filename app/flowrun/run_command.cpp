#include "app/flowrun/commands.h"
#include "app/flowrun/report_file.h"
#include "app/flowrun/run_watcher.h"
#include "app/flowrun/spark_run.h"
#include "app/flowrun/text_table.h"
#include "app/run_history.h"
#include "app/run_lock.h"
#include "nodes/traits/matches_keys.h"
#include "runtime/os/log.h"
#include "runtime/plan/binder.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/text/ascii.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

std::string notesOn(const PlannedNode& node, const NodeReport& report) {
    const NodeCounts& counts = report.counts;
    std::vector<std::string> notes;
    if (std::string summary = node.type->summaryOf ? node.type->summaryOf(report.extras.details) : "";
        !summary.empty())
        notes.push_back(std::move(summary));
    const bool isSummedUp = !notes.empty();
    if (const auto rate = counts.matchRate())
        notes.push_back(fmt::format("{} matched, {} missed", percentText(*rate), digitsOf(counts.missed)));
    for (size_t port = 0; port < node.type->errorPort(); ++port) {
        const bool isToldAlready =
            node.outputs[port].wires.empty() && (isSummedUp || counts.outputs[port] == counts.missed);
        if (node.type->outputs[port].name != "out" && counts.outputs[port] > 0 && !isToldAlready)
            notes.push_back(
                fmt::format("{} to {}", digitsOf(counts.outputs[port]), node.type->outputs[port].name));
    }
    if (counts.dropped > 0)
        notes.push_back(digitsOf(counts.dropped) + " dropped");
    if (counts.skipped > 0)
        notes.push_back(fmt::format("{} skipped", countOf(counts.skipped, "line")));
    if (node.isSkipped && node.remarks.empty())
        notes.emplace_back("skipped");
    if (report.stoppedEarly)
        notes.emplace_back("stopped early for a Limit");
    notes.insert(notes.end(), node.remarks.begin(), node.remarks.end());
    return fmt::to_string(fmt::join(notes, "; "));
}

std::string closingTable(const Plan& plan, const RunReport& report) {
    TextTable table({1, 2, 3});
    table.add({"Node", "In", "Out", "Errors"});
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        const PlannedNode& node = plan.nodes[index];
        const NodeCounts& counts = report.nodes[index].counts;
        if (node.type->traits.find<JoinsFlows>())
            continue;
        const uint64_t errors = counts.outputs[node.type->errorPort()];
        table.add({forTerminal(node.name), node.inputWires.empty() ? "" : digitsOf(counts.rowsIn()),
                   digitsOf(rowsOut(node, counts)), errors > 0 ? digitsOf(errors) : "",
                   forTerminal(notesOn(node, report.nodes[index]))});
    }
    const std::string leftOut = plan.leftOut.empty()
                                    ? ""
                                    : forTerminal(fmt::format("Disabled, or behind a disabled node: {}.",
                                                              fmt::join(plan.leftOut, ", "))) +
                                          '\n';
    return table.text() + leftOut + fmt::format("Finished in {:.2f} s.\n", report.seconds);
}

/// As one word for a shell.
std::string shellWord(const std::string& text) {
    const auto isPlain = [](char c) {
        return isAsciiLetter(c) || isDigit(c) || c == '.' || c == '/' || c == '_' || c == '-';
    };
    if (std::ranges::all_of(text, isPlain))
        return text;
    std::string quoted = "'";
    for (const char c : text)
        quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + '\'';
}

/// Points to `flowrun diagnose` for each Lookup or Join that matched few rows. A quiet run does so only for
/// one that has a warning.
void pointToDiagnosis(const CommandLine& line, const PlannedNode& node, const NodeReport& report) {
    constexpr double lowRate = 0.95;
    const std::optional<double> rate = report.counts.matchRate();
    const Json& least = node.settings["notify"]["minMatchRate"];
    const auto* matching = findTrait<MatchesKeys>(node);
    if (!rate || *rate >= (least.isNull() ? lowRate : least.toDouble()) || !matching ||
        (matching->wantsMisses && matching->wantsMisses(node)) ||
        (line.quiet && report.extras.warnings.empty()))
        return;
    // The values of parameters are left out, since they may not be meant for a log.
    printLog("{} matched {} of its rows. To see why the others missed{}: flowrun diagnose {} {}\n",
             forTerminal(node.name), percentText(*rate),
             line.parameters.empty() && line.connectionsFile.empty() ? "" : ", with the same options",
             forTerminal(shellWord(line.arguments.front())), forTerminal(shellWord(node.id)));
}

/// Waits for any other run of the flow, as `--if-running` says. Without that option, copies of a stream or of
/// a step in a pipeline run side by side; it binds the flow to tell, and leaves such a one in `plan`.
void takeTurn(const CommandLine& line, StateLock& lock, const std::function<Plan()>& bind, Plan& plan) {
    const std::string choice = line.valueOf("if-running");
    if (line.has("if-running") && choice != "wait" && choice != "fail" && choice != "run")
        throw UsageError("--if-running takes wait, fail or run, not {}.", inQuotes(choice));
    if (choice == "run")
        return;
    if (lock.tryToTake()) {
        if (!choice.empty() && !lock.problem().empty())
            throw RunError("--if-running needs the state folder: {}. Name another with --state-dir.",
                           lock.problem());
        return;
    }
    if (choice == "fail")
        throw RunError("Another run of this flow, with the same parameters, is under way. Run it later, or "
                       "with --if-running wait.");
    if (choice.empty() && !line.has("spark")) {
        Plan bound = bind();
        const auto isPiped = [](const PlannedNode& node) {
            return node.onStream || std::ranges::count(node.claims, "standard input") +
                                            std::ranges::count(node.claims, "standard output") >
                                        0;
        };
        if (std::ranges::any_of(bound.nodes, isPiped)) {
            plan = std::move(bound);
            return;
        }
    }
    if (!line.quiet)
        printLog("Waiting for another run of this flow.\n");
    lock.take();
}

int printOutcome(const CommandLine& line, const Plan& plan, const RunReport& report,
                 const std::function<void(const std::string&)>& printWarning) {
    const bool hasWritten =
        report.status == RunStatus::Succeeded || report.status == RunStatus::PartlyCommitted;
    if (hasWritten && !line.quiet && plan.problems.empty())
        printLog("{}", closingTable(plan, report));
    std::ranges::for_each(warningsOf(plan, report), printWarning);
    for (size_t node = 0; hasWritten && node < plan.nodes.size(); ++node)
        pointToDiagnosis(line, plan.nodes[node], report.nodes[node]);
    printProblems(report.problems);
    for (const std::string& done : irreversibleOf(plan, report))
        printLog("Not taken back: {}\n", done);
    switch (report.status) {
    case RunStatus::Succeeded:
        return Success;
    case RunStatus::Invalid:
        return BadUsage;
    case RunStatus::PartlyCommitted:
        if (!report.committed.empty())
            printLog("Already committed: {}.\n", fmt::join(report.committed, ", "));
        if (!report.perhapsCommitted.empty())
            printLog("Perhaps committed: {}. Look there before the next run.\n", report.perhapsCommitted);
        return PartlyCommitted;
    case RunStatus::Cancelled:
        return Interrupted;
    default:
        return RunFailed;
    }
}

}

int printProblems(const std::vector<Problem>& problems) {
    for (const Problem& problem : problems)
        printLog("{}\n", problem.text());
    return problems.empty()                                       ? Success
           : std::ranges::any_of(problems, &Problem::invalidFlow) ? BadUsage
                                                                  : RunFailed;
}

int runCommand(const CommandLine& line, const Registry& registry) {
    line.expectArguments(1, 1, "FLOW [OPTION]...");
    ReportFile reportFile(line);
    const auto start = std::chrono::steady_clock::now();
    const std::unique_ptr<SparkRun> spark = SparkRun::askedFor(line, registry);
    RunWatcher watcher(!line.quiet && !spark, [&] {
        reportFile.write({}, {watcher.forcedStatus()});
        if (spark)
            spark->job.removeFolder();
    });

    Plan plan;
    std::optional<RunHistory> history;
    std::optional<StateLock> lock;
    try {
        const FlowDocument flow = loadFlow(line.arguments.front());
        Environment environment = line.environment();
        if (!spark) {
            environment.onStream = [&](const std::string& name, bool isWaiting) {
                watcher.noteStream(name, isWaiting);
            };
        }
        history.emplace(environment);
        takeTurn(
            line, lock.emplace(StateLock::forRun(environment)),
            [&] { return bindFirstStage(flow, registry, environment); }, plan);
        if (!plan.resources)
            plan = spark ? spark->job.start(flow, environment) : bindFirstStage(flow, registry, environment);
    } catch (const FlowError& error) {
        plan.problems.push_back({.message = error.what()});
    } catch (const RunError& error) {
        plan.problems.push_back({.message = error.what(), .invalidFlow = false});
    }
    reportFile.checkAgainst(plan);
    std::set<std::string> printed;
    const auto printWarning = [&](const std::string& warning) {
        if (printed.insert(warning).second)
            printLog("Warning: {}\n", warning);
    };
    RunReport report = watcher.execute(plan, {.tuning = line.tuning,
                                              .onWarning = printWarning,
                                              .showsCounts = !line.quiet || !line.reportFile.empty()});
    if (report.plan)
        plan = *report.plan;
    report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (const std::string problem = history ? history->add(plan, report) : ""; !problem.empty())
        printWarning(problem);
    const bool reported = reportFile.write(plan, report);
    const int status = printOutcome(line, plan, report, printWarning);
    return status == Success && !reported ? PartlyCommitted : status;
}

}
