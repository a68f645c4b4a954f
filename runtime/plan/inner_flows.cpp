#include "runtime/plan/inner_flows.h"

#include "runtime/flow/reach.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/disabled_nodes.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

constexpr size_t deepestNesting = 32;

template <class Trait>
const Trait* traitOfEntry(const NodeEntry& node, const Registry& registry) {
    const NodeType* type = registry.findNodeType(node.type);
    return type ? type->traits.find<Trait>() : nullptr;
}

BoundNode bindJoint(BindContext& node) {
    node.setOutput("out", node.input());
    BoundNode bound =
        batchWise([](const Batch& rows, Output& output) { output.send(0, rows); }, passesThrough({}));
    bound.properties.raisesRowErrors = false;
    bound.properties.lineage = sameColumns(node.input().size());
    bound.properties.inspects.emplace();
    return bound;
}

/// What a port of an inner flow becomes.
std::shared_ptr<const NodeType> jointType(const NodeType& port) {
    NodeType type{
        .type = port.type, .title = port.title, .inputs = {{"in"}}, .outputs = {{"out"}}, .bind = bindJoint};
    type.traits.add(JoinsFlows{});
    return std::make_shared<NodeType>(withCommonParts(std::move(type)));
}

/// Has the rows of its flow's outputs only where they are to be shown or counted. What follows it gets them
/// straight from the inner nodes.
class FlowSummary : public Operator {
public:
    void process(size_t input, const Batch& rows, Output& output) override { output.send(input, rows); }
};

BoundNode bindSummary(BindContext& node) {
    for (const Port& port : node.planned().type->inputs) {
        if (node.planned().scopes.contains(port.name))
            node.setOutput(port.name, node.input(port.name));
    }
    node.explain("stands for the nodes of " + node["path"].text());
    return {.start = [](RunContext&) { return std::make_unique<FlowSummary>(); },
            .needs = [](size_t input, const std::vector<ColumnSet>& outputs,
                        ColumnSet& needed) { needed = outputs[input]; },
            .streams = true};
}

std::shared_ptr<const NodeType> summaryType(NodeType type) {
    type.inputs.assign(type.outputs.begin(), type.outputs.begin() + static_cast<ptrdiff_t>(type.errorPort()));
    for (Port& port : type.inputs)
        port.optional = true;
    type.bind = bindSummary;
    type.traits.add(JoinsFlows{.standsForFlow = true});
    return std::make_shared<NodeType>(std::move(type));
}

class FlowExpander {
public:
    FlowExpander(const Registry& registry, const Environment& environment)
        : registry_(registry), environment_(environment) {}

    ExpandedFlow expand(const FlowDocument& flow) {
        underWay_ = environment_.flowFiles;
        result_.scopes.push_back({flow});
        addFlow(flow, {.folder = environment_.folder});
        return std::move(result_);
    }

private:
    struct Place {
        size_t scope = 0;
        fs::path folder;
        /// What goes before the ids and the names of its nodes.
        std::string ids;
        std::string names;
        std::vector<std::string> after;
    };

    /// By the id of the node that uses a flow, for those whose nodes are in the plan.
    using InnerPorts = std::map<std::string, NodeType>;

    void addFlow(const FlowDocument& given, const Place& place) {
        const FlowDocument flow = withoutDisabledNodes(given, registry_);
        result_.scopes[place.scope].document.nodes.clear();
        result_.scopes[place.scope].document.edges.clear();
        for (const NodeEntry& node :
             flow.nodes.size() < given.nodes.size() ? std::span(given.nodes) : std::span<const NodeEntry>()) {
            if (!flow.findNode(node.id))
                result_.leftOut.push_back(place.names + node.shownName());
        }
        InnerPorts inner;
        for (const NodeEntry& node : flow.nodes)
            addNode(flow, node, place, inner);
        for (const Edge& edge : flow.edges) {
            Edge placed{{place.ids + edge.from.node, edge.from.port},
                        {place.ids + edge.to.node, edge.to.port}};
            if (redirect(placed.from, inner, false) && redirect(placed.to, inner, true))
                result_.flow.edges.push_back(std::move(placed));
        }
    }

    /// False if the port is not there, which is then the failure of its node.
    bool redirect(PortName& end, const InnerPorts& inner, bool isInput) {
        if (const ExpandedFlow::Part& part = result_.partOf(end.node); part.failure && isInput)
            return false;
        const auto found = inner.find(end.node);
        if (found == inner.end())
            return true;
        const std::vector<Port>& ports = isInput ? found->second.inputs : found->second.outputs;
        if (const std::optional<size_t> port = findPort(ports, end.port)) {
            if (ports[*port].kind == PortKind::Rows)
                end = {end.node + innerIdSeparator + end.port, isInput ? "in" : "out"};
            return true;
        }
        std::vector<std::string> names;
        std::ranges::transform(ports, std::back_inserter(names), &Port::name);
        result_.parts[end.node].failure =
            fmt::format("its flow has no {} {}. {}", isInput ? "input" : "output", inQuotes(end.port),
                        suggestName(end.port, names));
        return !isInput;
    }

    void addNode(const FlowDocument& flow, const NodeEntry& given, const Place& place, InnerPorts& inner) {
        NodeEntry node = given;
        ExpandedFlow::Part part{place.scope, nullptr, place.after};
        if (place.scope > 0) {
            node.id = place.ids + given.id;
            node.name = place.names + given.shownName();
            if (traitOfEntry<FlowPort>(given, registry_)) {
                part.type = jointType(registry_.nodeType(given.type));
                node.config = Json::object();
            }
            for (const std::string& id : afterOf(given))
                part.after.push_back(place.ids + id);
            if (node.config["after"].isArray())
                node.config.remove("after");
        }
        if (traitOfEntry<UsesFlow>(given, registry_)) {
            try {
                addInnerFlow(flow, given, place, part, inner);
            } catch (const FlowError& error) {
                part.failure = error.message();
                part.type = typeWithWiredPorts(flow, given);
            }
        }
        if (!ids_.insert(node.id).second)
            part.failure = fmt::format("its id {} is also that of a node in an inner flow. Change one.",
                                       inQuotes(node.id));
        if (place.scope > 0 || part.type || part.failure)
            result_.parts[node.id] = std::move(part);
        result_.flow.nodes.push_back(std::move(node));
    }

    /// So that the edges from a node whose flow cannot be read add no problems of their own.
    std::shared_ptr<const NodeType> typeWithWiredPorts(const FlowDocument& flow,
                                                       const NodeEntry& node) const {
        const auto type = std::make_shared<NodeType>(registry_.nodeType(node.type));
        for (const Edge& edge : flow.edges) {
            if (edge.from.node == node.id && !findPort(type->outputs, edge.from.port))
                type->outputs.insert(type->outputs.begin(), {edge.from.port});
        }
        return type;
    }

    FlowDocument load(const fs::path& path) {
        std::error_code absent;
        if (std::ranges::any_of(underWay_,
                                [&](const fs::path& outer) { return fs::equivalent(outer, path, absent); }))
            throw SettingError(
                "path", fmt::format("{} would be a part of itself. Take the node out of it.", path.string()));
        if (underWay_.size() > deepestNesting || result_.flow.nodes.size() > FlowDocument::maxNodes)
            throw FlowError(
                "the flows are more than {} deep, or have more than {} nodes in all. Split the job.",
                deepestNesting, FlowDocument::maxNodes);
        result_.files.push_back(path);
        FlowDocument flow = inSetting("path", [&] { return loadFlow(path); });
        if (environment_.trustsFlow && !environment_.trustsFlow(path, flow))
            throw SettingError(
                "path", fmt::format("{} is not used until you trust it. Open it to see what it reaches for.",
                                    path.filename().string()));
        return flow;
    }

    void addInnerFlow(const FlowDocument& flow, const NodeEntry& node, const Place& place,
                      ExpandedFlow::Part& part, InnerPorts& inner) {
        // It then says that the setting needs a value.
        if (node.config["path"].text().empty()) {
            part.type = typeWithWiredPorts(flow, node);
            return;
        }
        const fs::path path = pathOfInnerFlow(node, place.folder);
        const FlowDocument document = load(path);
        NodeType type = typeForInnerFlow(node, document, registry_);
        if (node.config["forEach"].isTrue()) {
            part.type = std::make_shared<NodeType>(std::move(type));
            return;
        }
        const std::string id = place.ids + node.id;
        Place own{result_.scopes.size(), path.parent_path(), id + innerIdSeparator,
                  place.names + node.shownName() + " / ", place.after};
        for (const std::string& earlier : afterOf(node))
            own.after.push_back(place.ids + earlier);
        for (const std::string& earlier : reachedFrom(flow, node.id, true)) {
            if (const NodeEntry* entry = flow.findNode(earlier);
                entry && traitOfEntry<SetsParameters>(*entry, registry_))
                own.after.push_back(place.ids + earlier);
        }
        result_.scopes.push_back({document, path, place.scope, node.config["parameters"]});
        const size_t first = result_.flow.nodes.size();
        underWay_.push_back(path);
        addFlow(document, own);
        underWay_.pop_back();
        for (const NodeEntry& within : std::span(result_.flow.nodes).subspan(first))
            part.after.push_back(within.id);
        const bool isWatched = environment_.showsInnerOutputs ||
                               std::ranges::count(flow.edges, PortName{node.id, "notify"}, &Edge::from) > 0;
        for (size_t port = 0; isWatched && port < type.errorPort(); ++port) {
            const std::string& name = type.outputs[port].name;
            result_.flow.edges.push_back({{own.ids + name, "out"}, {id, name}});
        }
        part.type = summaryType(type);
        inner.emplace(id, std::move(type));
    }

    const Registry& registry_;
    const Environment& environment_;
    std::vector<fs::path> underWay_;
    std::set<std::string> ids_;
    ExpandedFlow result_;
};

}

const ExpandedFlow::Part& ExpandedFlow::partOf(const std::string& id) const {
    static const Part plain;
    const auto found = parts.find(id);
    return found == parts.end() ? plain : found->second;
}

ExpandedFlow expandFlow(const FlowDocument& flow, const Registry& registry, const Environment& environment) {
    return FlowExpander(registry, environment).expand(flow);
}

fs::path pathOfInnerFlow(const NodeEntry& node, const fs::path& folder) {
    return (folder / node.config["path"].text()).lexically_normal();
}

NodeType typeForInnerFlow(const NodeEntry& node, const FlowDocument& inner, const Registry& registry) {
    NodeType type = registry.nodeType(node.type);
    const bool repeats = node.config["forEach"].isTrue();
    type.inputs.clear();
    if (repeats)
        type.inputs.push_back({"in", "A row for each time that the flow runs."});
    std::vector<Port> outputs;
    for (const NodeEntry& entry : withoutDisabledNodes(inner, registry).nodes) {
        const auto* port = traitOfEntry<FlowPort>(entry, registry);
        if (!port)
            continue;
        if (entry.id == "error" || entry.id == "notify" || entry.id.find('.') != std::string::npos)
            throw FlowError("its flow has a port named {}, which no port can be. Give that node another id.",
                            inQuotes(entry.id));
        if (port->isInput && repeats)
            throw SettingError("forEach",
                               fmt::format("each row only sets parameters, and the flow has the input {}. "
                                           "Have that flow read its own rows.",
                                           inQuotes(entry.id)));
        (port->isInput ? type.inputs : outputs).push_back({entry.id, entry.config["description"].text()});
    }
    outputs.insert(outputs.end(), type.outputs.end() - 2, type.outputs.end());
    type.outputs = std::move(outputs);
    Setting& parameters = *std::ranges::find(type.settings, "parameters", &Setting::key);
    if (!inner.parameters.members().empty()) {
        parameters.kind = SettingKind::Record;
        parameters.parts.clear();
    }
    for (const auto& [name, value] : inner.parameters.members())
        parameters.parts.push_back(
            {.key = name,
             .kind = SettingKind::Scalar,
             .label = name,
             .help = value.isNull() ? "It has no default." : "By default " + inQuotes(value.text()) + '.'});
    return type;
}

}
