#include "analysis/stand_in.h"

#include "analysis/request_meter.h"
#include "nodes/traits/sources.h"
#include "runtime/flow/reach.h"
#include "runtime/plan/needed_columns.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <set>

namespace rowflow {

FlowDocument flowUpTo(FlowDocument flow, const std::string& node) {
    const std::set<std::string> kept = reachedFrom(flow, node, true);
    std::erase_if(flow.nodes, [&](const NodeEntry& entry) { return !kept.contains(entry.id); });
    std::erase_if(flow.edges, [&](const Edge& edge) { return !kept.contains(edge.to.node); });
    return flow;
}

std::optional<NodeEntry> apiReaderBefore(const FlowDocument& flow, const std::string& node,
                                         const Registry& registry) {
    const std::vector<NodeEntry> nodes = flowUpTo(flow, node).nodes;
    const auto reader = std::ranges::find_if(nodes, [&](const NodeEntry& entry) {
        const NodeType* type = registry.findNodeType(entry.type);
        return type && type->traits.find<RequestsAsItBinds>();
    });
    return reader == nodes.end() ? std::nullopt : std::optional(*reader);
}

StandIn::StandIn(const FlowDocument& flow, const std::string& node, const Registry& registry,
                 const Environment& environment)
    : registry_(registry), plan_(bindFlow(flowUpTo(flow, node), registry, environment)),
      node_(plan_.findNode(node).value_or(0)) {
    if (node_ < plan_.nodes.size() && plan_.nodes[node_].bound)
        traits_ = plan_.nodes[node_].bound->properties.traits;
}

std::shared_ptr<const LookupPlan> StandIn::lookupIn(const Traits& traits) {
    const auto* plan = traits.find<std::shared_ptr<const LookupPlan>>();
    return plan ? *plan : nullptr;
}

RunReport StandIn::run(std::function<std::unique_ptr<Operator>(RunContext&)> start,
                       std::vector<std::vector<size_t>> used, RunOptions options,
                       const ExecutePlan& execute) {
    BoundNode own{.start = std::move(start)};
    own.needs = [used = std::move(used)](size_t input, const std::vector<ColumnSet>&, ColumnSet& needed) {
        for (const size_t column : used[input])
            needed[column] = true;
    };
    plan_.nodes[node_].bound = std::move(own);
    if (options.tuning.rewrites)
        passByUnusedLookups();
    options.taps = {{node().id, "out"}};
    options.dryRun = true;
    return execute(plan_, std::move(options));
}

/// From the last to the first, since passing one by may leave the fields of an earlier one unused.
void StandIn::passByUnusedLookups() {
    for (size_t index = node_; index-- > 0;) {
        PlannedNode& node = plan_.nodes[index];
        const std::shared_ptr<const LookupPlan> lookup =
            node.bound ? lookupIn(node.bound->properties.traits) : nullptr;
        if (!lookup || !lookup->table || !isApi(*lookup->table->table))
            continue;
        const bool keepsEachRow = lookup->onMiss == LookupPlan::OnMiss::Emit &&
                                  lookup->onOutage != LookupPlan::OnOutage::Error &&
                                  lookup->table->chooser.rule() != MatchChooser::Rule::All &&
                                  std::all_of(node.outputs.begin() + 1, node.outputs.end(),
                                              [](const PlannedPort& port) { return port.wires.empty(); });
        const Schema& input = node.scopes.at("in");
        const ColumnSet needed = neededColumns(plan_, true)[index].outputs.front();
        const auto isItsOwn = [&](size_t column) {
            return column >= input.size() || std::ranges::count(node.overwritten, input[column].name) > 0;
        };
        if (!keepsEachRow || std::ranges::any_of(markedIn(needed), isItsOwn))
            continue;
        node.bound = batchWise(
            [width = needed.size()](Batch batch, Output& output) {
                batch.columns.resize(width);
                output.send(0, batch);
            },
            [](size_t, const std::vector<ColumnSet>& outputs, ColumnSet& own) {
                std::copy_n(outputs.front().begin(), own.size(), own.begin());
            });
        passedBy_.push_back(node.title());
    }
}

}
