#include "app/editor/jobs/census.h"

#include "app/editor/jobs/keeping_run.h"
#include "runtime/run/result_cache.h"

namespace rowflow {
namespace {

using ReportsByNode = std::vector<std::optional<NodeReport>>;

/// What a census has found, for one flow as a whole.
struct FlowReports {
    ReportsByNode reports;
    std::vector<Problem> problems;
};

Fingerprint keyOfFlow(const Plan& plan) {
    std::vector<Json> parts{"flow", plan.rewrites};
    for (const PlannedNode& node : plan.nodes)
        parts.push_back(Json::array({node.id, node.name, asJson(node.fingerprint.value_or(Fingerprint()))}));
    for (const Wire& wire : plan.wires)
        parts.push_back(Json::array({wire.from, wire.fromPort, wire.to, wire.toPort}));
    return fingerprintOf(std::move(parts));
}

std::shared_ptr<const FlowReports> keptFlowReports(const Plan& plan) {
    return plan.references->environment().keptRows->find<FlowReports>(keyOfFlow(plan));
}

FlowReports knownReports(const Plan& plan) {
    const std::shared_ptr<const FlowReports> earlier = keptFlowReports(plan);
    FlowReports known = earlier ? *earlier : FlowReports{ReportsByNode(plan.nodes.size())};
    NodeReports ofKeptRows;
    for (size_t node = plan.nodes.size(); node-- > 0;) {
        for (size_t port = 0; port < plan.nodes[node].outputs.size(); ++port) {
            if (const std::shared_ptr<const KeptRows> kept = keptRowsAt(plan, node, port))
                ofKeptRows.insert(kept->reports.begin(), kept->reports.end());
        }
        const auto found = ofKeptRows.find(plan.nodes[node].fingerprint.value_or(Fingerprint()));
        if (const std::shared_ptr<const NodeReport> report = keptReportOf(plan, node))
            known.reports[node] = *report;
        else if (found != ofKeptRows.end() && !known.reports[node])
            known.reports[node] = found->second;
    }
    return known;
}

/// The nodes that can run without a server, and without taking rows from a pipe.
std::vector<bool> nodesAtHand(const Plan& plan) {
    std::vector<bool> isAtHand;
    for (const PlannedNode& node : plan.nodes) {
        isAtHand.push_back(node.fingerprint && !node.endsStage && node.reach == Reach::Local &&
                           std::ranges::all_of(node.inputWires, [&](size_t index) {
                               const Wire& wire = plan.wires[index];
                               return isAtHand[wire.from] || keptRowsAt(plan, wire.from, wire.fromPort);
                           }));
    }
    return isAtHand;
}

Census censusOf(const Plan& plan, const FlowReports& known) {
    const auto reportOf = [&](size_t node) { return known.reports[node] ? &*known.reports[node] : nullptr; };
    Census census{{}, findingsOf(known.problems, plan)};
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
        const NodeReport* report = reportOf(node);
        if (report)
            addFindings(census.findings, findingsOf(plan, node, *report));
        if (report && hasWholeCounts(plan, node, reportOf))
            census.figures.emplace_back(figuresOf(plan.nodes[node], report->counts)).seconds.reset();
    }
    return census;
}

}

Census knownCensus(const Plan& plan) {
    return censusOf(plan, knownReports(plan));
}

Census takeCensus(const Plan& plan, const std::string& edited, const LatestJob::Ticket& ticket) {
    FlowReports known = knownReports(plan);
    const std::vector<bool> isAtHand = nodesAtHand(plan);
    std::vector<size_t> unknown = markedIn(isAtHand);
    std::erase_if(unknown, [&](size_t node) { return known.reports[node] || !known.problems.empty(); });
    std::vector<OutputAt> inputs;
    for (const Wire& wire : plan.wires) {
        if (plan.nodes[wire.to].id == edited && isAtHand[wire.from] && known.problems.empty() &&
            keyOfRows(plan.nodes[wire.from], wire.fromPort) && !keptRowsAt(plan, wire.from, wire.fromPort))
            inputs.push_back({wire.from, wire.fromPort});
    }
    if (unknown.empty() && inputs.empty())
        return censusOf(plan, known);
    KeepingRun run(plan, inputs, unknown);
    // Kept rows may have left the cache meanwhile.
    if (run.reachesOut())
        return censusOf(plan, known);
    const RunReport report = run.execute(ticket, [&] {
        if (std::ranges::any_of(inputs, [&](OutputAt input) { return run.storeOf(input)->isFull(); }))
            throw Stopped();
    });
    if (report.status == RunStatus::Cancelled && (inputs.empty() || ticket.isStale()))
        throw Stopped();
    if (report.status == RunStatus::Cancelled)
        return takeCensus(plan, {}, ticket);
    known.problems = report.problems;
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
        if (const NodeReport* fresh = run.reportOf(node);
            fresh && !(known.reports[node] && fresh->wasCutShort))
            known.reports[node] = *fresh;
    }
    plan.references->environment().keptRows->put(keyOfFlow(plan), std::make_shared<FlowReports>(known));
    return censusOf(plan, known);
}

}
