#include "app/editor/model/flow_edits.h"

#include "app/editor/model/inner_types.h"
#include "app/editor/model/lookup_uses.h"
#include "app/editor/model/screen_words.h"
#include "app/editor/model/setting_values.h"
#include "runtime/flow/reach.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

void renameEntry(Json& entries, std::string_view noun, const std::string& name, const std::string& newName) {
    if (newName.empty())
        throw FlowError("A {} needs a name.", noun);
    if (newName != name && entries.has(newName))
        throw FlowError("Another {} is already named {}.", noun, inQuotes(newName));
    for (Json::Member& entry : entries.members()) {
        if (entry.key == name)
            entry.key = newName;
    }
}

const Port* declaredPort(const FlowDocument& flow, const Registry& registry, const PortName& name,
                         bool isInput) {
    const NodeEntry* node = flow.findNode(name.node);
    const NodeType* type = node ? typeOfNode(flow, *node, registry) : nullptr;
    if (!type)
        return nullptr;
    const std::vector<Port>& ports = isInput ? type->inputs : type->outputs;
    const std::optional<size_t> index = findPort(ports, name.port);
    return index ? &ports[*index] : nullptr;
}

bool touches(const Edge& edge, const std::string& id) {
    return edge.from.node == id || edge.to.node == id;
}

}

std::optional<std::string> whyNotWire(const FlowDocument& flow, const Registry& registry, const Edge& edge) {
    const NodeEntry* from = flow.findNode(edge.from.node);
    const NodeEntry* to = flow.findNode(edge.to.node);
    if (!from || !to)
        return "That node is no longer there.";
    if (from == to)
        return "A node cannot feed itself.";
    if (reachedFrom(flow, to->id).contains(from->id))
        return fmt::format("That would make a cycle: {} already feeds {}.", inQuotes(to->shownName()),
                           inQuotes(from->shownName()));
    const Port* output = declaredPort(flow, registry, edge.from, false);
    const Port* input = declaredPort(flow, registry, edge.to, true);
    return output && input ? whyIncompatible(*output, *input) : std::nullopt;
}

std::vector<PortEnd> wireTakers(const FlowDocument& flow, const Registry& registry, const PortEnd& end) {
    const std::set<std::string> onCycle = reachedFrom(flow, end.name.node, !end.isInput);
    const Port* own = declaredPort(flow, registry, end.name, end.isInput);
    const std::map<std::string, NodeShape> shapes = shapesOf(flow, registry);
    std::vector<PortEnd> takers;
    for (const NodeEntry& node : flow.nodes) {
        for (const ShownPort& port : shapes.at(node.id).ports) {
            if (port.isInput != end.isInput && !onCycle.contains(node.id) &&
                !(own && whyIncompatible(*own, {.kind = port.kind})))
                takers.push_back({{node.id, port.name}, port.isInput});
        }
    }
    return takers;
}

Edge edgeBetween(const PortEnd& one, const PortName& other) {
    return one.isInput ? Edge{other, one.name} : Edge{one.name, other};
}

std::optional<std::string> fittingPort(const NodeType& type, const PortEnd& end, PortKind kind) {
    const PortKind wanted = kind == PortKind::Service ? PortKind::Service : PortKind::Rows;
    for (const Port& port : end.isInput ? type.outputs : type.inputs) {
        if (port.kind == wanted && type.hasPort(port, Json::object()))
            return port.name;
    }
    return std::nullopt;
}

std::optional<PortName> outputAt(const FlowDocument& flow, const PortEnd& end) {
    if (!end.isInput)
        return end.name;
    const auto found = std::ranges::find(flow.edges, end.name, &Edge::to);
    return found == flow.edges.end() ? std::nullopt : std::optional(found->from);
}

bool canSplice(const FlowDocument& flow, const Registry& registry, const NodeEntry& node, const Edge& edge) {
    const NodeShape shape = shapeOf(flow, registry, node);
    const Port* output = declaredPort(flow, registry, edge.from, false);
    return shape.mainPort(true) && shape.mainPort(false) &&
           std::ranges::none_of(shape.ports, &ShownPort::wired) &&
           (!output || output->kind != PortKind::Service);
}

std::set<Edge> danglingEdges(const FlowDocument& flow) {
    std::set<std::string_view> ids;
    for (const NodeEntry& node : flow.nodes)
        ids.insert(node.id);
    std::set<Edge> dangling;
    for (const Edge& edge : flow.edges) {
        if (!ids.contains(edge.from.node) || !ids.contains(edge.to.node))
            dangling.insert(edge);
    }
    return dangling;
}

bool replacesWire(const FlowDocument& flow, const Registry& registry, const Edge& edge) {
    const Port* input = declaredPort(flow, registry, edge.to, true);
    return !(input && input->many) && std::ranges::count(flow.edges, edge.to, &Edge::to) > 0;
}

bool sameLogic(const FlowDocument& one, const FlowDocument& other) {
    const auto logic = [](const NodeEntry& node) {
        return std::tie(node.id, node.type, node.name, node.config, node.isDisabled);
    };
    return one.edges == other.edges && one.parameters == other.parameters &&
           one.connections == other.connections && one.lookups == other.lookups &&
           one.lookupServer == other.lookupServer && one.rewrites == other.rewrites &&
           std::ranges::equal(one.nodes, other.nodes, {}, logic, logic);
}

void changeAfter(NodeEntry& node, const std::function<std::string(const std::string& id)>& change) {
    const std::vector<std::string> before = afterOf(node);
    std::vector<std::string> after;
    for (const std::string& id : before) {
        if (std::string changed = change(id); !changed.empty() && std::ranges::count(after, changed) == 0)
            after.push_back(std::move(changed));
    }
    if (after != before)
        after.empty() ? node.config.remove("after")
                      : void(node.config.set("after", Json::array({after.begin(), after.end()})));
}

std::string freeName(const std::string& stem, std::string_view separator,
                     const std::function<bool(const std::string&)>& isTaken) {
    if (!isTaken(stem))
        return stem;
    // A copy of "Compute 2" is "Compute 3".
    const size_t kept = stem.find_last_not_of("0123456789") + 1;
    const bool numbered =
        kept < stem.size() && stem.size() - kept < 3 && stem.substr(0, kept).ends_with(separator);
    const std::string start = numbered ? stem.substr(0, kept) : stem + std::string(separator);
    for (int number = 2;; ++number) {
        if (std::string name = start + std::to_string(number); !isTaken(name))
            return name;
    }
}

NodeEntry& FlowEdit::nodeAt(const std::string& id) {
    if (NodeEntry* node = flow.findNode(id))
        return *node;
    throw FlowError("The node {} is no longer there.", inQuotes(id));
}

std::string FlowEdit::add(NodeEntry node) {
    if (flow.nodes.size() >= FlowDocument::maxNodes)
        throw FlowError("A flow holds at most {} nodes. Split it into several flows.",
                        FlowDocument::maxNodes);
    std::set<std::string_view> taken;
    for (const NodeEntry& other : flow.nodes)
        taken.insert({other.id, other.name});
    const auto isTaken = [&](const std::string& name) { return taken.contains(name); };
    node.id = freeName(node.id, "", isTaken);
    if (!node.name.empty())
        node.name = freeName(node.name, " ", isTaken);
    return flow.nodes.emplace_back(std::move(node)).id;
}

std::string FlowEdit::add(const NodeType& type, Position position) {
    NodeEntry node = newNodeOf(type);
    node.position = position;
    return add(std::move(node));
}

void FlowEdit::rename(const std::string& id, const std::string& name) {
    NodeEntry& node = nodeAt(id);
    const std::string& shown = name.empty() ? id : name;
    if (shown == node.shownName())
        return;
    if (std::ranges::count(flow.nodes, shown, &NodeEntry::shownName) > 0)
        throw FlowError("Another node is already named {}.", inQuotes(shown));
    node.name = name == id ? "" : name;
}

void FlowEdit::configure(const std::string& id, Json config) {
    NodeEntry& node = nodeAt(id);
    const Json before = std::exchange(node.config, std::move(config));
    const NodeType* type = registry.findNodeType(node.type);
    std::erase_if(flow.edges, [&](const Edge& edge) {
        const bool isInput = edge.to.node == id;
        const Port* port = touches(edge, id)
                               ? declaredPort(flow, registry, isInput ? edge.to : edge.from, isInput)
                               : nullptr;
        return port && port->onlyWhen && !isReference(node.config[port->onlyWhen->key]) &&
               type->hasPort(*port, before) && !type->hasPort(*port, node.config);
    });
}

void FlowEdit::set(const std::string& id, const std::string& key, Json value) {
    Json config = nodeAt(id).config;
    setSetting(config, registry.nodeType(nodeAt(id).type).settings, key, std::move(value));
    configure(id, std::move(config));
}

void FlowEdit::followErrorPort(const PortName& output, bool wired) {
    const Port* port = declaredPort(flow, registry, output, false);
    if (!port || port->kind != PortKind::Error ||
        std::ranges::count(flow.edges, output, &Edge::from) != (wired ? 1 : 0))
        return;
    NodeEntry& node = nodeAt(output.node);
    const NodeType& type = registry.nodeType(node.type);
    for (const auto& [key, value] : type.whenErrorWired.members()) {
        if ((node.config[key] == value) == wired)
            continue;
        const Setting& setting = *std::ranges::find(type.settings, key, &Setting::key);
        setSetting(node.config, type.settings, key, wired ? value : Json());
        sideEffects_.push_back(
            fmt::format("{}: \"{}\" is now \"{}\".", node.shownName(), setting.label,
                        labelOfChoice(setting, (wired ? value : setting.defaultValue).text()).toStdString()));
    }
}

void FlowEdit::wire(const Edge& edge) {
    if (const std::optional<std::string> why = whyNotWire(flow, registry, edge))
        throw FlowError("{}", *why);
    const auto feeding = replacesWire(flow, registry, edge)
                             ? std::ranges::find(flow.edges, edge.to, &Edge::to)
                             : std::ranges::find(flow.edges, edge);
    if (feeding == flow.edges.end()) {
        flow.edges.push_back(edge);
    } else {
        if (*feeding == edge)
            return;
        followErrorPort(std::exchange(*feeding, edge).from, false);
    }
    followErrorPort(edge.from, true);
}

void FlowEdit::unwire(const Edge& edge) {
    if (std::erase(flow.edges, edge) > 0)
        followErrorPort(edge.from, false);
}

void FlowEdit::splice(const std::string& id, const Edge& edge) {
    const auto old = std::ranges::find(flow.edges, edge);
    if (old == flow.edges.end() || !canSplice(flow, registry, nodeAt(id), edge))
        throw FlowError("{} does not fit into that wire.", inQuotes(nodeAt(id).shownName()));
    const NodeShape shape = shapeOf(flow, registry, nodeAt(id));
    old->to = {id, shape.mainPort(true)->name};
    flow.edges.insert(old + 1, {{id, shape.mainPort(false)->name}, edge.to});

    const auto shortfall = [&](const std::string& left, const std::string& right) {
        return QPointF(
            std::max(0.0, positionOf(nodeAt(left)).x() + NodeShape::pitch - positionOf(nodeAt(right)).x()),
            0);
    };
    move({{id}}, shortfall(edge.from.node, id));
    move({reachedFrom(flow, edge.to.node)}, shortfall(id, edge.to.node));
}

void FlowEdit::bypass(const NodeEntry& node) {
    const NodeShape shape = shapeOf(flow, registry, node);
    const ShownPort* input = shape.mainPort(true);
    const ShownPort* output = shape.mainPort(false);
    const std::optional<PortName> feeder =
        input ? outputAt(flow, {{node.id, input->name}, true}) : std::nullopt;
    for (Edge& edge : flow.edges) {
        if (feeder && output && edge.from == PortName{node.id, output->name})
            edge.from = *feeder;
    }
}

void FlowEdit::remove(const Selection& selection, bool heal) {
    for (const NodeEntry& node : flow.nodes) {
        if (heal && selection.nodes.contains(node.id))
            bypass(node);
    }
    std::erase_if(flow.nodes, [&](const NodeEntry& node) { return selection.nodes.contains(node.id); });
    for (const Edge& edge : std::vector(flow.edges)) {
        if (selection.edges.contains(edge) || selection.nodes.contains(edge.from.node) ||
            selection.nodes.contains(edge.to.node))
            unwire(edge);
    }
    for (NodeEntry& node : flow.nodes)
        changeAfter(node, [&](const std::string& id) { return selection.nodes.contains(id) ? "" : id; });
    ungroup(selection.nodes);
    for (auto note = selection.notes.rbegin(); note != selection.notes.rend(); ++note)
        flow.notes.erase(flow.notes.begin() + static_cast<ptrdiff_t>(*note));
}

void FlowEdit::move(const Selection& selection, QPointF offset) {
    if (offset.isNull())
        return;
    for (NodeEntry& node : flow.nodes) {
        if (selection.nodes.contains(node.id))
            node.position = snapped(positionOf(node) + offset);
    }
    for (const size_t index : selection.notes)
        flow.notes[index].position = snapped(rectOf(flow.notes[index]).topLeft() + offset);
}

void FlowEdit::group(const std::set<std::string>& nodes, std::string label) {
    ungroup(nodes);
    flow.groups.push_back({std::move(label), {nodes.begin(), nodes.end()}});
}

void FlowEdit::ungroup(const std::set<std::string>& nodes) {
    for (Group& group : flow.groups)
        std::erase_if(group.nodes, [&](const std::string& id) { return nodes.contains(id); });
    std::erase_if(flow.groups, [](const Group& group) { return group.nodes.empty(); });
}

std::string FlowEdit::addConnection(const std::string& id, Json settings) {
    std::string free = freeName(id, "", [&](const std::string& name) { return flow.connections.has(name); });
    flow.connections.set(free, std::move(settings));
    return free;
}

void FlowEdit::renameConnection(const std::string& id, const std::string& newId) {
    renameEntry(flow.connections, "connection", id, newId);
    forEachValue(flow, registry, [&](const Setting& setting, Json& value) {
        if (setting.kind == SettingKind::Connection && value.text() == id)
            value = newId;
    });
}

void FlowEdit::renameLookup(const std::string& name, const std::string& newName) {
    renameEntry(flow.lookups, "lookup", name, newName);
    forEachLookupUse(flow, registry, [&](std::string& used) {
        if (used == name)
            used = newName;
    });
}

}
