#include "runtime/scheduler/writer_order.h"

#include "runtime/scheduler/run_state.h"

#include <algorithm>

namespace rowflow {
namespace {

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

}

void orderWriters(RunState& state, const RunContext& run) {
    WriterOrder::NodePairs wanted;
    for (const RunContext::Pending& pending : run.pending) {
        if (auto* order = dynamic_cast<WriterOrder*>(pending.change.get()))
            std::ranges::copy(asNode(pending.node, [&] { return order->writerOrder(); }),
                              std::back_inserter(wanted));
    }
    if (wanted.empty())
        return;
    WriterOrder::NodePairs turns;
    for (size_t node = 0; node < state.nodes.size(); ++node) {
        std::erase_if(state.nodes[node].waitsFor, [&](size_t other) {
            const bool isWriter = !state.plan.nodes[other].writes.empty();
            if (isWriter)
                turns.emplace_back(other, node);
            return isWriter;
        });
    }
    // Writers that take no turns, as on a stream, cannot wait for each other's end.
    std::erase_if(wanted, [&](const auto& pair) {
        return std::ranges::count(turns, pair) +
                   std::ranges::count(turns, std::pair(pair.second, pair.first)) ==
               0;
    });
    std::ranges::copy(turns, std::back_inserter(wanted));
    for (auto [first, second] : wanted) {
        if (follows(state, first, second))
            std::swap(first, second);
        state.nodes[second].waitsFor.push_back(first);
    }
}

}
