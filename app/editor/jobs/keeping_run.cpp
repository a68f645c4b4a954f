#include "app/editor/jobs/keeping_run.h"

#include "app/editor/jobs/shown_rows.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/graph.h"
#include "runtime/run/result_cache.h"

namespace rowflow {
namespace {

std::vector<size_t> nodesOfPorts(const std::vector<OutputAt>& ports, std::vector<size_t> others) {
    std::ranges::transform(ports, std::back_inserter(others), &OutputAt::node);
    return others;
}

Fingerprint keyOfReport(const Fingerprint& node) {
    return fingerprintOf({"report", asJson(node)});
}

bool isDear(const PlannedNode& node) {
    const bool makesTotals =
        node.bound && node.bound->properties.givesTotals && node.bound->properties.lineage.empty();
    return makesTotals || node.reach != Reach::Local;
}

}

KeepingRun::KeepingRun(const Plan& plan, const std::vector<OutputAt>& ports, std::vector<size_t> counted)
    : whole_(plan),
      replay_(plan, nodesOfPorts(ports, counted)), options_{.dryRun = true,
                                                            .resultCache =
                                                                plan.references->environment().resultCache,
                                                            .counted = std::move(counted)} {
    for (const OutputAt port : ports)
        tap(port);
    const auto& planner = plan.resources->registry.planner;
    // A tap on a table would keep a filter from moving to its server.
    Plan rewritten = replay_.plan;
    planner(rewritten, options_);
    for (const Wire& wire : rewritten.wires) {
        const PlannedNode& from = rewritten.nodes[wire.from];
        if (replay_.runs[wire.from] && replay_.runs[wire.to] && isDear(from) && from.rewrites.empty() &&
            keyOfRows(from, wire.fromPort))
            tap({wire.from, wire.fromPort});
    }
    planner(replay_.plan, options_);
}

PortName KeepingRun::nameOf(OutputAt port) const {
    return {whole_.nodes[port.node].id, whole_.nodes[port.node].type->outputs[port.port].name};
}

void KeepingRun::tap(OutputAt port) {
    if (stores_.contains(nameOf(port)))
        return;
    stores_[nameOf(port)] = makeStore(whole_.nodes[port.node].outputs[port.port].schema.value_or(Schema()));
    options_.taps.push_back(nameOf(port));
    tapped_.push_back(port);
}

std::vector<size_t> KeepingRun::remoteNodes() const {
    std::vector<size_t> nodes = markedIn(replay_.runs);
    std::erase_if(nodes, [&](size_t node) {
        return whole_.nodes[node].reach == Reach::Local || whole_.nodes[node].type->role == Role::Sink;
    });
    return nodes;
}

bool KeepingRun::reachesOut() const {
    return !remoteNodes().empty() || std::ranges::any_of(markedIn(replay_.runs), [&](size_t node) {
        return whole_.nodes[node].onStream;
    });
}

RunReport KeepingRun::execute(const LatestJob::Ticket& ticket, const std::function<void()>& onRows) {
    options_.onTap = [&](const PortName& tap, const Batch& rows) -> std::function<void()> {
        RowStore& store = *stores_.at(tap);
        if (store.isFull())
            return [] {};
        return [&store, &onRows, block = store.pack(rows)] {
            store.append(block);
            if (onRows)
                onRows();
        };
    };
    RunReport report = ticket.execute(replay_.plan, options_);
    const auto& allowance = whole_.references->environment().allowance;
    if (report.status == RunStatus::Succeeded && !(allowance && allowance->isExceeded())) {
        fresh_ = report.nodes;
        keepResults();
    }
    return report;
}

const NodeReport* KeepingRun::reportOf(size_t node) const {
    if (replay_.runs[node])
        return fresh_.empty() ? nullptr : &fresh_[node];
    const std::optional<Fingerprint>& fingerprint = whole_.nodes[node].fingerprint;
    const auto found = fingerprint ? replay_.reports.find(*fingerprint) : replay_.reports.end();
    return found == replay_.reports.end() ? nullptr : &found->second;
}

void KeepingRun::keepResults() {
    ResultCache& cache = *whole_.references->environment().keptRows;
    const auto known = [this](size_t node) { return reportOf(node); };
    for (const OutputAt port : tapped_) {
        const std::optional<Fingerprint> key = keyOfRows(whole_.nodes[port.node], port.port);
        const auto kept = std::make_shared<KeptRows>(KeptRows{storeOf(port)});
        if (!key || kept->store->isFull())
            continue;
        for (const size_t node : markedIn(upstreamOf(whole_, {port.node}))) {
            if (const std::optional<Fingerprint>& fingerprint = whole_.nodes[node].fingerprint;
                fingerprint && reportOf(node))
                kept->reports.emplace(*fingerprint, *reportOf(node));
        }
        cache.put(*key, kept, kept->store->bytes());
    }
    // A rewrite makes a node's counts depend on what follows it.
    std::vector<size_t> rewritten = markedIn(replay_.runs);
    std::erase_if(rewritten, [&](size_t node) { return replay_.plan.nodes[node].rewrites.empty(); });
    const std::vector<bool> dependsOnFlow = downstreamOf(replay_.plan, rewritten);
    for (const size_t node : markedIn(replay_.runs)) {
        const std::optional<Fingerprint>& fingerprint = whole_.nodes[node].fingerprint;
        if (fingerprint && !dependsOnFlow[node] && hasWholeCounts(whole_, node, known))
            cache.put(keyOfReport(*fingerprint), std::make_shared<NodeReport>(fresh_[node]));
    }
}

std::shared_ptr<const NodeReport> keptReportOf(const Plan& plan, size_t node) {
    const std::optional<Fingerprint>& fingerprint = plan.nodes[node].fingerprint;
    return fingerprint ? plan.references->environment().keptRows->find<NodeReport>(keyOfReport(*fingerprint))
                       : nullptr;
}

bool hasWholeCounts(const Plan& plan, size_t node, const std::function<const NodeReport*(size_t)>& reportOf) {
    const auto wasCutShort = [&](size_t other) { return reportOf(other) && reportOf(other)->wasCutShort; };
    const PlannedNode& planned = plan.nodes[node];
    // A Limit that has had enough has given all that it would, unless another one stopped it first.
    return !wasCutShort(node) || (planned.bound && planned.bound->mayHaveEnough &&
                                  std::ranges::none_of(planned.outputs.front().wires, [&](size_t wire) {
                                      return wasCutShort(plan.wires[wire].to);
                                  }));
}

}
