#include "runtime/scheduler/early_stop.h"

#include "runtime/scheduler/events.h"

#include <algorithm>

namespace rowflow {

uint64_t rowsTakenFrom(const Plan& plan, const PlannedNode& node) {
    uint64_t taken = node.outputs.front().wires.empty() || reportsCounts(node) ? UINT64_MAX : 0;
    for (const size_t wire : node.outputs.front().wires) {
        const PlannedNode& reader = plan.nodes[plan.wires[wire].to];
        taken = std::max(taken,
                         reader.bound && !reportsCounts(reader) ? reader.bound->mostRowsTaken : UINT64_MAX);
    }
    return taken;
}

EarlyStop::EarlyStop(const Plan& plan, const std::vector<bool>& active, const std::vector<bool>& watched)
    : readers_(plan.nodes.size()), mayStop_(plan.nodes.size()),
      stops_(plan.nodes.size(), {UINT64_MAX, UINT64_MAX}) {
    for (const Wire& wire : plan.wires) {
        const PlannedNode& from = plan.nodes[wire.from];
        if (active[wire.to] && !watched[wire.from] && from.bound && !from.bound->wantsAllRows &&
            !reportsCounts(from) && from.type->role != Role::Sink && wire.fromPort != from.type->notifyPort())
            readers_[wire.from].push_back(wire.to);
    }
    for (size_t node = plan.nodes.size(); node-- > 0;) {
        if (!std::ranges::all_of(readers_[node], [&](size_t reader) { return mayStop_[reader]; }))
            readers_[node].clear();
        const std::optional<BoundNode>& bound = plan.nodes[node].bound;
        mayStop_[node] =
            !readers_[node].empty() || (bound && bound->mayHaveEnough && !reportsCounts(plan.nodes[node]));
    }
}

void EarlyStop::stop(size_t node, Position from) {
    if (!mayStop_[node])
        return;
    const std::lock_guard lock(mutex_);
    stops_[node] = std::min(stops_[node], from);
    while (node-- > 0) {
        const auto last =
            std::ranges::max_element(readers_[node], {}, [&](size_t reader) { return stops_[reader]; });
        if (last != readers_[node].end())
            stops_[node] = std::min(stops_[node], stops_[*last]);
    }
}

bool EarlyStop::isUnwanted(size_t node, Position position) const {
    if (!mayStop_[node])
        return false;
    const std::lock_guard lock(mutex_);
    return stops_[node] <= position;
}

uint64_t EarlyStop::firstUnwantedRow(size_t node) const {
    const std::lock_guard lock(mutex_);
    return stops_[node].row;
}

}
