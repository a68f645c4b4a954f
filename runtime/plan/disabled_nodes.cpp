#include "runtime/plan/disabled_nodes.h"

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

const Port* firstForRows(const std::vector<Port>& ports) {
    const auto found = std::ranges::find(ports, PortKind::Rows, &Port::kind);
    return found == ports.end() ? nullptr : &*found;
}

/// A Lookup works as well without its Cache.
bool carriesRows(const FlowDocument& flow, const Registry& registry, const PortName& input) {
    const NodeEntry* node = flow.findNode(input.node);
    const NodeType* type = node ? registry.findNodeType(node->type) : nullptr;
    const std::optional<size_t> port = type ? findPort(type->inputs, input.port) : std::nullopt;
    return !port || type->inputs[*port].kind != PortKind::Service;
}

}

std::optional<PortName> enabledSourceOf(const FlowDocument& flow, const Registry& registry, PortName port) {
    // Disabled nodes may be wired in a cycle.
    for (size_t steps = 0; steps <= flow.nodes.size(); ++steps) {
        const NodeEntry* node = flow.findNode(port.node);
        if (!node || !node->isDisabled)
            return port;
        const NodeType* type = registry.findNodeType(node->type);
        const Port* input = type ? firstForRows(type->inputs) : nullptr;
        const Port* output = type ? firstForRows(type->outputs) : nullptr;
        if (!input || !output || output->name != port.port)
            break;
        const auto feeder = std::ranges::find(flow.edges, PortName{node->id, input->name}, &Edge::to);
        if (feeder == flow.edges.end())
            break;
        port = feeder->from;
    }
    return std::nullopt;
}

FlowDocument withoutDisabledNodes(FlowDocument flow, const Registry& registry) {
    std::set<std::string> leftOut;
    for (const NodeEntry& node : flow.nodes) {
        if (node.isDisabled)
            leftOut.insert(node.id);
    }
    if (leftOut.empty())
        return flow;
    std::vector<Edge> edges = flow.edges;
    for (Edge& edge : edges)
        edge.from = enabledSourceOf(flow, registry, edge.from).value_or(edge.from);
    for (size_t before = 0; before != leftOut.size();) {
        before = leftOut.size();
        std::map<PortName, bool> hasRows;
        for (const Edge& edge : edges)
            hasRows[edge.to] = hasRows[edge.to] || !leftOut.contains(edge.from.node);
        for (const auto& [input, isFed] : hasRows) {
            if (!isFed && carriesRows(flow, registry, input))
                leftOut.insert(input.node);
        }
    }
    std::erase_if(edges, [&](const Edge& edge) {
        return leftOut.contains(edge.from.node) || leftOut.contains(edge.to.node);
    });
    std::erase_if(flow.nodes, [&](const NodeEntry& node) { return leftOut.contains(node.id); });
    flow.edges = std::move(edges);
    return flow;
}

}
