#include "runtime/plan/disabled_nodes.h"

#include "runtime/plan/flow_traits.h"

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

/// The `after` that keeps a node in its place without those that are left out.
Json afterWithout(const FlowDocument& flow, const NodeEntry& node, const std::set<std::string>& leftOut) {
    std::set<std::string> after;
    // With whether the node waits for its end, and does not just get its rows.
    std::set<std::pair<std::string, bool>> seen;
    for (std::vector<std::pair<std::string, bool>> open{{node.id, false}}; !open.empty();) {
        const auto [id, isAwaited] = open.back();
        open.pop_back();
        if (!leftOut.contains(id) && isAwaited)
            after.insert(id);
        if ((!leftOut.contains(id) && !seen.empty()) || !seen.emplace(id, isAwaited).second)
            continue;
        for (const std::string& earlier : afterOf(*flow.findNode(id)))
            open.emplace_back(earlier, true);
        for (const Edge& edge : flow.edges) {
            if (edge.to.node == id)
                open.emplace_back(edge.from.node, isAwaited);
        }
    }
    return Json::array({after.begin(), after.end()});
}

}

std::optional<PortName> enabledSourceOf(const FlowDocument& flow, const Registry& registry, PortName port) {
    // Disabled nodes may be wired in a cycle.
    for (size_t steps = 0; steps <= flow.nodes.size(); ++steps) {
        const NodeEntry* node = flow.findNode(port.node);
        if (!node || !node->isDisabled)
            return port;
        const NodeType* type = registry.findNodeType(node->type);
        // The ports of an inner flow are not known here, but with one wired on each side there is no doubt.
        if (type && type->traits.find<UsesFlow>()) {
            const auto isInput = [&](const Edge& edge) { return edge.to.node == node->id; };
            const auto isOtherOutput = [&](const Edge& edge) {
                return edge.from.node == node->id && edge.from != port &&
                       !findPort(type->outputs, edge.from.port);
            };
            if (findPort(type->outputs, port.port) || std::ranges::count_if(flow.edges, isInput) != 1 ||
                (port.port != "out" && std::ranges::any_of(flow.edges, isOtherOutput)))
                break;
            port = std::ranges::find_if(flow.edges, isInput)->from;
            continue;
        }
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
            if (!isFed && flow.findNode(input.node) && carriesRows(flow, registry, input))
                leftOut.insert(input.node);
        }
    }
    if (std::ranges::any_of(flow.nodes, [](const NodeEntry& node) { return !afterOf(node).empty(); })) {
        for (NodeEntry& node : flow.nodes) {
            if (leftOut.contains(node.id))
                continue;
            if (Json after = afterWithout(flow, node, leftOut);
                !after.items().empty() || node.config["after"].isArray())
                node.config.set("after", std::move(after));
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
