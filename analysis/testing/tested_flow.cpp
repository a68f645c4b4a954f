#include "analysis/testing/tested_flow.h"

#include "analysis/testing/row_files.h"
#include "runtime/flow/reach.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/plan/inner_flows.h"
#include "runtime/plan/table_from_input.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/time_text.h"

#include <algorithm>

namespace rowflow {
namespace {

class TestAdapter {
public:
    TestAdapter(const FlowTest& test, ExpandedFlow& expanded, const Registry& registry)
        : test_(test), expanded_(expanded), flow_(expanded.flow), registry_(registry) {}

    std::vector<PortName> adapt() {
        for (const FlowTest::Rows& rows : test_.given)
            give(rows);
        std::vector<PortName> ports;
        ports.reserve(test_.expected.size());
        for (const FlowTest::Rows& rows : test_.expected)
            ports.push_back(expectedOutput(rows.place));
        keepWhatFeeds(ports);
        return ports;
    }

private:
    const NodeType& typeOf(const NodeEntry& node) const {
        const ExpandedFlow::Part& part = expanded_.partOf(node.id);
        if (part.failure)
            throw FlowError(part.failure->within("node " + inQuotes(node.id)));
        return part.type ? *part.type : registry_.nodeType(node.type);
    }

    /// Its port is empty if the place names none. That of an inner flow is the node that stands for it.
    PortName find(const std::string& place) const {
        const size_t dot = flow_.findNode(place) ? std::string::npos : place.rfind('.');
        PortName port{place.substr(0, dot), dot == std::string::npos ? "" : place.substr(dot + 1)};
        const NodeEntry* node = flow_.findNode(port.node);
        if (!node) {
            std::vector<std::string> ids;
            std::ranges::transform(flow_.nodes, std::back_inserter(ids), &NodeEntry::id);
            throw FlowError("the flow has no node {}. {}", inQuotes(port.node), suggestName(port.node, ids));
        }
        const NodeType& type = typeOf(*node);
        const auto* joins = type.traits.find<JoinsFlows>();
        const std::string inner =
            port.node + innerIdSeparator + (port.port.empty() ? type.outputs.front().name : port.port);
        return joins && joins->standsForFlow && flow_.findNode(inner) ? PortName{inner, "out"} : port;
    }

    void expectOutput(const PortName& port) const {
        const NodeType& type = typeOf(*flow_.findNode(port.node));
        std::vector<std::string> names;
        std::ranges::transform(std::span(type.outputs).first(type.notifyPort()), std::back_inserter(names),
                               &Port::name);
        if (std::ranges::count(names, port.port) == 0)
            throw FlowError("node {} has no port {} with rows. {}", inQuotes(port.node), inQuotes(port.port),
                            suggestName(port.port, names));
    }

    void give(const FlowTest::Rows& rows) {
        PortName port = find(rows.place);
        NodeEntry reader = readerOfTestRows(test_.pathOf(rows.file), rows.settings, registry_);
        reader.id = "given " + rows.place;
        reader.name = rows.file;
        const PortName source{reader.id, "out"};
        NodeEntry& node = *flow_.findNode(port.node);
        const NodeType& type = typeOf(node);
        if (const auto* table = type.traits.find<TableFromInput>(); table && port.port.empty()) {
            for (const std::string& key : table->connectionSettings)
                node.config.remove(key);
            port.port = table->input;
        }
        if (findPort(type.inputs, port.port)) {
            std::erase_if(flow_.edges, [&](const Edge& edge) { return edge.to == port; });
            flow_.edges.push_back({source, port});
        } else {
            port.port = port.port.empty() ? type.outputs.front().name : port.port;
            expectOutput(port);
            for (Edge& edge : flow_.edges)
                edge.from = edge.from == port ? source : edge.from;
            replaced_.insert(port);
        }
        // Rows that replace a source's have no errors, but what takes those still needs their columns.
        for (Edge& edge : flow_.edges) {
            if (type.role == Role::Source && edge.from.node == port.node)
                edge.from.node = source.node;
        }
        givenTo_[reader.id] = rows.place;
        flow_.nodes.push_back(std::move(reader));
    }

    PortName expectedOutput(const std::string& place) const {
        PortName port = find(place);
        const NodeType& type = typeOf(*flow_.findNode(port.node));
        if (port.port.empty())
            port.port = type.role == Role::Sink && !type.inputs.empty() ? type.inputs.front().name
                                                                        : type.outputs.front().name;
        if (const auto wire = std::ranges::find(flow_.edges, port, &Edge::to); wire != flow_.edges.end()) {
            if (std::ranges::count(flow_.edges, port, &Edge::to) > 1)
                throw FlowError("several wires feed {}. Expect the rows of each, or of the node's output.",
                                inQuotes(place));
            port = wire->from;
        }
        expectOutput(port);
        if (replaced_.contains(port))
            throw FlowError("{} is both given and expected, which tests nothing.", inQuotes(place));
        return port;
    }

    /// Binding the rest could need files and servers that the test has no use for.
    void keepWhatFeeds(const std::vector<PortName>& ports) {
        std::set<std::string> kept;
        std::vector<std::string> pending;
        std::ranges::transform(ports, std::back_inserter(pending), &PortName::node);
        while (!pending.empty()) {
            const std::string start = std::move(pending.back());
            pending.pop_back();
            for (const std::string& id :
                 kept.contains(start) ? std::set<std::string>() : reachedFrom(flow_, start, true)) {
                const NodeEntry* node = flow_.findNode(id);
                if (!kept.insert(id).second || !node)
                    continue;
                for (const std::vector<std::string>& earlier : {afterOf(*node), expanded_.partOf(id).after})
                    std::ranges::copy_if(earlier, std::back_inserter(pending),
                                         [&](const std::string& other) { return setsParameters(other); });
            }
        }
        for (const auto& [id, place] : givenTo_) {
            if (!kept.contains(id))
                throw FlowError("the rows given for {} reach nothing that is expected. Take them out, or "
                                "expect a port after it.",
                                inQuotes(place));
        }
        const auto isLeftOut = [&](const std::string& id) { return !kept.contains(id); };
        std::erase_if(flow_.nodes, [&](const NodeEntry& node) { return isLeftOut(node.id); });
        for (NodeEntry& node : flow_.nodes) {
            if (node.config["after"].isArray())
                std::erase_if(node.config.set("after", node.config["after"]).items(),
                              [&](const Json& id) { return isLeftOut(id.text()); });
        }
        for (auto& [id, part] : expanded_.parts)
            std::erase_if(part.after, isLeftOut);
        endLooseWires(kept, ports);
    }

    bool setsParameters(const std::string& id) const {
        const NodeEntry* node = flow_.findNode(id);
        return node && typeOf(*node).traits.find<SetsParameters>();
    }

    /// What a node does with a row can depend on whether a port is wired, so each wire keeps an end.
    void endLooseWires(const std::set<std::string>& kept, const std::vector<PortName>& expected) {
        std::set<PortName> wired(expected.begin(), expected.end());
        for (const Edge& edge : flow_.edges) {
            const NodeEntry* from = kept.contains(edge.to.node) ? nullptr : flow_.findNode(edge.from.node);
            const std::optional<size_t> port =
                from ? findPort(typeOf(*from).outputs, edge.from.port) : std::nullopt;
            if (port && *port != typeOf(*from).notifyPort() &&
                typeOf(*from).outputs[*port].kind != PortKind::Service)
                wired.insert(edge.from);
        }
        std::erase_if(flow_.edges, [&](const Edge& edge) { return !kept.contains(edge.to.node); });
        const auto end = std::ranges::find_if(registry_.nodeTypes(), [](const NodeType& type) {
            const auto* port = type.traits.find<FlowPort>();
            return port && !port->isInput;
        });
        for (const PortName& port : wired) {
            flow_.nodes.push_back({"end of " + port.text(), end->type});
            flow_.edges.push_back({port, {flow_.nodes.back().id, end->inputs.front().name}});
        }
    }

    const FlowTest& test_;
    ExpandedFlow& expanded_;
    FlowDocument& flow_;
    const Registry& registry_;
    std::set<PortName> replaced_;
    /// By the id of each reader of given rows.
    std::map<std::string, std::string> givenTo_;
};

}

TestedFlow bindTestedFlow(const FlowTest& test, const FlowDocument& flow, const Registry& registry,
                          Environment environment) {
    for (const auto& [name, value] : test.parameters.members())
        environment.parameters.try_emplace(name, value.text());
    if (!test.now.empty()) {
        const std::optional<ParsedTime> now = parseTime(test.now, {});
        if (!now)
            throw FlowError("\"now\" must be a time such as 2026-01-31T08:00:00Z, not {}.",
                            inQuotes(test.now));
        environment.nowMicros = now->micros;
    }
    environment.hasStandardStreams = false;
    environment.lastRun = nullptr;
    environment.readSecret = [](const std::string& /*name*/) { return "not-a-real-secret"; };
    environment.wrapRemote = [](const ConnectionPtr&, const Json&) -> ConnectionPtr {
        throw FlowError("a test contacts no server. In \"given\", name a file with this node's rows, or with "
                        "a Lookup's table.");
    };
    TestedFlow tested;
    // The plan keeps the environment, and uses this only now.
    environment.adaptFlow = [&](ExpandedFlow& expanded) {
        tested.ports = TestAdapter(test, expanded, registry).adapt();
    };
    tested.plan = bindFlow(flow, registry, environment);
    return tested;
}

}
