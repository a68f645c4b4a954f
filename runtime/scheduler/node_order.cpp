#include "runtime/scheduler/node_order.h"

#include "runtime/plan/graph.h"
#include "runtime/scheduler/writer_order.h"

#include <algorithm>

namespace rowflow {
namespace {

using NodePairs = WriterOrder::NodePairs;

/// Whether `node` cannot finish before `other` has.
bool follows(const RunState& state, size_t node, size_t other) {
    std::vector<bool> isReached(state.nodes.size());
    for (std::vector<size_t> open{node}; !open.empty();) {
        const size_t next = open.back();
        open.pop_back();
        if (isReached[next])
            continue;
        isReached[next] = true;
        std::ranges::copy(state.nodes[next].waitsFor, std::back_inserter(open));
        for (const size_t wire : state.plan.nodes[next].inputWires)
            open.push_back(state.plan.wires[wire].from);
    }
    return isReached[other];
}

bool writesAnyOf(const PlannedNode& writer, const std::vector<std::string>& resources) {
    return writer.bound && writer.bound->mayWriteAnything
               ? !resources.empty()
               : std::ranges::find_first_of(resources, writer.writes) != resources.end();
}

bool runsLast(const PlannedNode& node) {
    return node.bound && node.bound->runsLast;
}

/// Pairs of nodes of which the first had best finish before the second gets rows.
struct Wishes {
    NodePairs readersFirst;
    NodePairs sendersLast;
    /// Or the last word on a row would depend on the batches.
    NodePairs writersInTurn;

    Wishes(const Plan& plan, const std::vector<size_t>& nodes) {
        std::vector<size_t> senders;
        std::ranges::copy_if(nodes, std::back_inserter(senders),
                             [&](size_t node) { return runsLast(plan.nodes[node]); });
        const std::vector<bool> followsSender = followersOf(plan, senders);
        for (const size_t node : nodes) {
            const PlannedNode& own = plan.nodes[node];
            if (!own.bound || (own.writes.empty() && !own.bound->mayWriteAnything && !runsLast(own)))
                continue;
            const std::vector<bool> isLater = followersOf(plan, {node});
            for (const size_t other : nodes) {
                const PlannedNode& user = plan.nodes[other];
                if (isLater[other] || user.endsStage)
                    continue;
                if (writesAnyOf(own, user.reads))
                    readersFirst.emplace_back(other, node);
                if (other < node && writesAnyOf(own, user.writes))
                    writersInTurn.emplace_back(other, node);
                if (runsLast(own) && !user.onStream && (!followsSender[other] || other < node))
                    sendersLast.emplace_back(other, node);
            }
        }
    }
};

NodePairs pairsAskedByChanges(const RunContext& run, const NodePairs& turns) {
    NodePairs asked;
    for (size_t index = 0; index < run.pending.size(); ++index) {
        const RunContext::Pending& pending = run.pending[index];
        if (auto* order = dynamic_cast<WriterOrder*>(pending.change.get()))
            std::ranges::copy(asNode(index < run.changesOfOuterFlows ? 0 : pending.node,
                                     [&] { return order->writerOrder(); }),
                              std::back_inserter(asked));
    }
    std::erase_if(asked, [&](const auto& pair) {
        return std::ranges::count(turns, pair) +
                   std::ranges::count(turns, std::pair(pair.second, pair.first)) ==
               0;
    });
    return asked;
}

}

void orderNodes(RunState& state, const RunContext& run, size_t phase) {
    const Plan& plan = state.plan;
    const auto isRunning = [&](size_t node) {
        const NodeState& own = state.nodes[node];
        return own.active && !own.isDeferred && !own.finished && plan.nodes[node].phase == phase;
    };
    std::vector<size_t> nodes;
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
        state.nodes[node].waitsFor.clear();
        if (!isRunning(node))
            continue;
        nodes.push_back(node);
        std::ranges::copy_if(plan.nodes[node].after, std::back_inserter(state.nodes[node].waitsFor),
                             [&](size_t other) { return isRunning(other) && !plan.nodes[other].onStream; });
    }
    if (run.dryRun && !run.countsChanges)
        return;
    const Wishes wishes(plan, nodes);
    const auto grant = [&](const NodePairs& pairs, bool takeTurns) {
        for (const auto& [first, second] : pairs) {
            if (!follows(state, first, second))
                state.nodes[second].waitsFor.push_back(first);
            else if (takeTurns)
                state.nodes[first].waitsFor.push_back(second);
        }
    };
    grant(wishes.readersFirst, false);
    grant(pairsAskedByChanges(run, wishes.writersInTurn), true);
    grant(wishes.sendersLast, false);
    grant(wishes.writersInTurn, true);
}

std::vector<bool> dueBefore(const RunState& state, size_t end) {
    const Plan& plan = state.plan;
    std::vector<size_t> bound;
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
        const PlannedNode& planned = plan.nodes[node];
        if (state.nodes[node].active && planned.bound && planned.phase == 0 && !planned.onStream &&
            (!planned.endsStage || node == end))
            bound.push_back(node);
    }
    const Wishes wishes(plan, bound);
    std::vector<size_t> wanted =
        plan.nodes[end].endsStage ? std::vector{end} : plan.nodes[end].awaitedWriters;
    for (;;) {
        std::vector<bool> isDue = precedersOf(plan, wanted);
        const size_t before = wanted.size();
        for (const NodePairs* pairs : {&wishes.readersFirst, &wishes.sendersLast, &wishes.writersInTurn}) {
            for (const auto& [first, second] : *pairs) {
                if (isDue[second] && !isDue[first])
                    wanted.push_back(first);
            }
        }
        if (wanted.size() == before)
            return isDue;
    }
}

}
