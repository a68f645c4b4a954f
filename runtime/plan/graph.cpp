#include "runtime/plan/graph.h"

#include "runtime/plan/flow_traits.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

/// A batch is carried down a chain on one thread's stack.
constexpr size_t longestChain = 1000;

class GraphBuilder {
public:
    GraphBuilder(const ExpandedFlow& expanded, const Registry& registry)
        : expanded_(expanded), flow_(expanded.flow) {
        for (const NodeEntry& entry : flow_.nodes) {
            const ExpandedFlow::Part& part = expanded.partOf(entry.id);
            positions_[entry.id] = nodes_.size();
            const bool hasOwnType = part.type && part.type->type == entry.type;
            nodes_.push_back({.id = entry.id,
                              .name = entry.shownName(),
                              .type = hasOwnType ? part.type.get() : registry.findNodeType(entry.type),
                              .config = entry.config,
                              .scope = part.scope});
        }
    }

    Plan build() {
        for (const Edge& edge : flow_.edges) {
            try {
                addWire(edge);
            } catch (const FlowError& error) {
                plan_.problems.push_back(
                    {flow_.findNode(edge.to.node) ? edge.to.node : "", "",
                     fmt::format("The edge from {} to {}: {}", inQuotes(edge.from.text()),
                                 inQuotes(edge.to.text()), error.what())});
            }
        }
        for (size_t node = 0; node < nodes_.size(); ++node)
            addAfter(nodes_[node], flow_.nodes[node]);
        placeNodes();
        return std::move(plan_);
    }

private:
    size_t nodeAt(const std::string& id) const {
        if (const auto found = positions_.find(id); found != positions_.end())
            return found->second;
        std::vector<std::string> ids;
        ids.reserve(nodes_.size());
        for (const PlannedNode& node : nodes_)
            ids.push_back(node.id);
        throw FlowError("there is no node with the id {}. {}", inQuotes(id), suggestName(id, ids));
    }

    void addAfter(PlannedNode& node, const NodeEntry& entry) {
        std::vector<std::string> ids = expanded_.partOf(entry.id).after;
        // A plugin may have a setting of its own by that name.
        if (node.type && std::ranges::count(ownSettingsOf(*node.type), "after", &Setting::key) == 0)
            std::ranges::copy(afterOf(entry), std::back_inserter(ids));
        for (const std::string& id : ids) {
            try {
                node.after.push_back(inSetting("after", [&] { return nodeAt(id); }));
            } catch (const FlowError& error) {
                plan_.problems.push_back({node.id, node.title(), error.message()});
            }
        }
    }

    size_t portAt(size_t node, bool isInput, const std::string& name) const {
        const NodeType& type = *nodes_[node].type;
        const std::vector<Port>& ports = isInput ? type.inputs : type.outputs;
        std::vector<std::string> names;
        for (size_t i = 0; i < ports.size(); ++i) {
            // A setting that holds a reference is not known yet; binding checks the port again.
            const bool undecided = ports[i].onlyWhen &&
                                   flow_.nodes[node].config[ports[i].onlyWhen->key].text().starts_with("${");
            if (!undecided && !type.hasPort(ports[i], flow_.nodes[node].config))
                continue;
            if (ports[i].name == name)
                return i;
            names.push_back(ports[i].name);
        }
        throw FlowError("{} has no {} {}. {}", nodes_[node].title(), isInput ? "input" : "output",
                        inQuotes(name), suggestName(name, names));
    }

    void addWire(const Edge& edge) {
        const size_t from = nodeAt(edge.from.node);
        const size_t to = nodeAt(edge.to.node);
        if (!nodes_[from].type || !nodes_[to].type)
            return;
        Wire wire{from, portAt(from, false, edge.from.port), to, portAt(to, true, edge.to.port)};
        if (const auto why = whyIncompatible(nodes_[from].type->outputs[wire.fromPort],
                                             nodes_[to].type->inputs[wire.toPort]))
            throw FlowError("{}", *why);
        const size_t earlier = fedInputs_[{to, wire.toPort}]++;
        if (earlier > 0 && !nodes_[to].type->inputs[wire.toPort].many)
            throw FlowError(
                "another edge already feeds that input. Remove one of them, or stack them with a Union.");
        wire.input = wire.toPort + earlier;
        wires_.push_back(wire);
    }

    /// Keeps the file's order where the wires allow.
    void placeNodes() {
        std::vector<std::vector<Wire>> into(nodes_.size());
        std::vector<std::vector<size_t>> fed(nodes_.size());
        std::vector<size_t> waitingFor(nodes_.size());
        std::vector<std::vector<size_t>> earlier;
        std::ranges::transform(nodes_, std::back_inserter(earlier), &PlannedNode::after);
        for (const Wire& wire : wires_) {
            into[wire.to].push_back(wire);
            earlier[wire.to].push_back(wire.from);
        }
        for (size_t node = 0; node < nodes_.size(); ++node) {
            waitingFor[node] = earlier[node].size();
            for (const size_t other : earlier[node])
                fed[other].push_back(node);
        }
        std::set<std::pair<bool, size_t>> unplaced;
        for (size_t node = 0; node < nodes_.size(); ++node)
            unplaced.emplace(waitingFor[node] > 0, node);
        while (!unplaced.empty()) {
            size_t node = unplaced.begin()->second;
            if (unplaced.begin()->first)
                node = reportCycle(node, earlier);
            unplaced.erase({waitingFor[node] > 0, node});
            place(node, into[node]);
            for (const size_t next : fed[node]) {
                if (--waitingFor[next] == 0 && unplaced.erase({true, next}) > 0)
                    unplaced.emplace(false, next);
            }
        }
    }

    /// Gives a node on the cycle that holds up `start`.
    size_t reportCycle(size_t start, const std::vector<std::vector<size_t>>& earlier) {
        const auto unplacedFeeder = [&](size_t node) {
            return *std::ranges::find_if(earlier[node],
                                         [&](size_t other) { return !placed_.contains(other); });
        };
        for (std::set<size_t> seen; seen.insert(start).second;)
            start = unplacedFeeder(start);
        std::vector<std::string> names{inQuotes(nodes_[start].name)};
        size_t node = start;
        bool hasAfter = false;
        do {
            hasAfter = hasAfter || std::ranges::count(nodes_[node].after, unplacedFeeder(node)) > 0;
            node = unplacedFeeder(node);
            names.push_back(inQuotes(nodes_[node].name));
        } while (node != start);
        std::ranges::reverse(names);
        plan_.problems.push_back({nodes_[start].id, "",
                                  fmt::format("The edges{} form a cycle: {}. Remove one of them.",
                                              hasAfter ? " and \"after\"" : "", fmt::join(names, " to "))});
        return start;
    }

    void place(size_t index, const std::vector<Wire>& wires) {
        PlannedNode node = nodes_[index];
        node.outputs.resize(node.type ? node.type->outputs.size() : 0);
        const auto* joint = node.type ? node.type->traits.find<JoinsFlows>() : nullptr;
        node.after.clear();
        for (const size_t other : nodes_[index].after) {
            const auto found = placed_.find(other);
            // A flow has done its work before its own notifications go out.
            if (found == placed_.end() ||
                (joint && joint->standsForFlow && plan_.nodes[found->second].phase > 0))
                continue;
            node.after.push_back(found->second);
            node.phase = std::max(node.phase, plan_.nodes[found->second].phase);
        }
        size_t depth = 1;
        for (Wire wire : wires) {
            const auto from = placed_.find(wire.from);
            if (from == placed_.end())
                continue;
            wire.from = from->second;
            wire.to = plan_.nodes.size();
            PlannedNode& feeder = plan_.nodes[wire.from];
            node.phase =
                std::max(node.phase, feeder.phase + (wire.fromPort == feeder.type->notifyPort() ? 1 : 0));
            depth = std::max(depth, depths_[wire.from] + 1);
            feeder.outputs[wire.fromPort].wires.push_back(plan_.wires.size());
            node.inputWires.push_back(plan_.wires.size());
            plan_.wires.push_back(wire);
        }
        if (depth == longestChain + 1) {
            plan_.problems.push_back(
                {node.id, node.title(),
                 fmt::format("more than {} nodes follow one another. Split the flow.", longestChain)});
        }
        depths_.push_back(depth);
        placed_[index] = plan_.nodes.size();
        plan_.nodes.push_back(std::move(node));
    }

    const ExpandedFlow& expanded_;
    const FlowDocument& flow_;
    std::vector<PlannedNode> nodes_;
    std::map<std::string, size_t> positions_;
    std::vector<Wire> wires_;
    std::map<std::pair<size_t, size_t>, size_t> fedInputs_;
    std::map<size_t, size_t> placed_;
    std::vector<size_t> depths_;
    Plan plan_;
};

std::vector<bool> marked(const Plan& plan, const std::vector<size_t>& nodes) {
    std::vector<bool> marks(plan.nodes.size());
    for (const size_t node : nodes)
        marks[node] = true;
    return marks;
}

}

Plan planGraph(const ExpandedFlow& flow, const Registry& registry) {
    return GraphBuilder(flow, registry).build();
}

// Wires are sorted by the node that they feed, so one pass finds all.

std::vector<bool> downstreamOf(const Plan& plan, const std::vector<size_t>& starts) {
    std::vector<bool> reached = marked(plan, starts);
    for (const Wire& wire : plan.wires)
        reached[wire.to] = reached[wire.to] || reached[wire.from];
    return reached;
}

std::vector<bool> upstreamOf(const Plan& plan, const std::vector<size_t>& starts) {
    std::vector<bool> reached = marked(plan, starts);
    for (auto wire = plan.wires.rbegin(); wire != plan.wires.rend(); ++wire)
        reached[wire->from] = reached[wire->from] || reached[wire->to];
    return reached;
}

std::vector<bool> followersOf(const Plan& plan, const std::vector<size_t>& starts) {
    std::vector<bool> reached = marked(plan, starts);
    for (size_t node = 0; node < reached.size(); ++node) {
        for (const size_t wire : plan.nodes[node].inputWires)
            reached[node] = reached[node] || reached[plan.wires[wire].from];
        for (const size_t earlier : plan.nodes[node].after)
            reached[node] = reached[node] || reached[earlier];
    }
    return reached;
}

std::vector<bool> precedersOf(const Plan& plan, const std::vector<size_t>& starts) {
    std::vector<bool> reached = marked(plan, starts);
    for (size_t node = reached.size(); node-- > 0;) {
        if (!reached[node])
            continue;
        for (const size_t wire : plan.nodes[node].inputWires)
            reached[plan.wires[wire].from] = true;
        for (const size_t earlier : plan.nodes[node].after)
            reached[earlier] = true;
    }
    return reached;
}

}
