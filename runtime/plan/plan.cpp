#include "runtime/plan/plan.h"

#include "runtime/diagnostics/foreign_exception.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/graph.h"
#include "runtime/plan/output_checks.h"
#include "runtime/plan/rewrite_options.h"
#include "runtime/plan/stream_rules.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <set>
#include <utility>

namespace rowflow {
namespace {

class Binder {
public:
    Binder(const FlowDocument& flow, Plan& plan, FlowResources& resources)
        : resources_(resources), registry_(resources.registry), plan_(plan),
          references_(resources.references) {
        for (const NodeEntry& entry : flow.nodes)
            entries_[entry.id] = &entry;
        for (const Edge& edge : flow.edges)
            edgeTargets_.insert(edge.to);
    }

    /// Before any node binds, so that a reader's pattern can leave out what the flow writes.
    void resolveOutputFiles(PlannedNode& node) {
        if (!node.type)
            return;
        for (const Setting& setting : node.type->settings) {
            const Json& path = entries_.at(node.id)->config[setting.key];
            try {
                if (setting.kind == SettingKind::OutputFile && path.isString())
                    node.settings.set(setting.key,
                                      references_.expandPath(path.text(), references_.environment().folder));
            } catch (const Error&) {
                continue; // The node reports it when it binds.
            }
        }
    }

    void bind(PlannedNode& node) {
        try {
            bindOrThrow(node, *entries_.at(node.id));
        } catch (const SettingError& error) {
            addProblem(node, error, error.setting, true);
        } catch (const FlowError& error) {
            addProblem(node, error, "", true);
        } catch (const std::exception& error) {
            addProblem(node, error, "", false);
        } catch (...) {
            addProblem(node, std::runtime_error(foreignException), "", false);
        }
    }

private:
    void addProblem(const PlannedNode& node, const std::exception& error, const std::string& setting,
                    bool invalidFlow) {
        std::string message = references_.redact(error.what());
        if (invalidFlow && lacksColumns(node, message))
            message += references_.redact(remarksOfSources(node));
        plan_.problems.push_back({node.id, setting, node.title() + ": " + message, invalidFlow});
    }

    /// Where no typing mistake explains it.
    static bool lacksColumns(const PlannedNode& node, std::string_view message) {
        const auto says = [&](std::string_view words) { return message.find(words) != std::string::npos; };
        const auto input = node.scopes.find("in");
        return (says("no column") && !says("Did you mean")) ||
               (input != node.scopes.end() && input->second.empty());
    }

    /// What a reader decided, such as which sheet to take, is often why a column is missing.
    std::string remarksOfSources(const PlannedNode& node) const {
        const std::vector<bool> feeds = upstreamOf(plan_, {static_cast<size_t>(&node - plan_.nodes.data())});
        std::string text;
        for (size_t index = 0; index < feeds.size(); ++index) {
            const PlannedNode& source = plan_.nodes[index];
            const bool reads = &source == &node || (source.bound && source.type->role == Role::Source);
            if (feeds[index] && reads && !source.remarks.empty())
                text += fmt::format(" {}: {}.", source.title(), fmt::join(source.remarks, "; "));
            if (feeds[index] && reads && !source.warnings.empty())
                text += fmt::format(" {}: {}", source.title(), fmt::join(source.warnings, " "));
        }
        return text;
    }

    void bindOrThrow(PlannedNode& node, const NodeEntry& entry) {
        const NodeType& type = registry_.nodeType(entry.type);
        node.outputs[type.notifyPort()].schema = notifySchema();
        const bool inputsKnown = collectInputs(node);
        // The policy for `notify` must be known even if the other settings are wrong.
        node.settings = commonSettingsOf(entry);
        if (type.checkFirst)
            type.checkFirst(entry.config);
        node.settings =
            resolveSettings(type.settings, entry.config, references_, references_.environment().folder);
        if (!checkWires(node) || !inputsKnown)
            return;

        // What an earlier node loaded before it failed is not this one's.
        resources_.lookups.takeUsed();
        BindContext context(plan_, node, resources_);
        for (const Setting& setting : type.settings) {
            if (!setting.onlyWhen || !entry.config.has(setting.key) ||
                applies(setting, type.settings, node.settings))
                continue;
            const std::string& decider = setting.onlyWhen->key;
            // Keys without "upsert", or a body without POST, mean that the node does another job than meant.
            if (entry.config[decider].isNull() && !entry.config[setting.key].isNumber())
                context.warn(fmt::format("\"{}\" has no effect, since \"{}\" is {} by default. Set that, or "
                                         "remove this.",
                                         setting.key, decider, node.settings[decider].compact()));
            else
                context.remark(fmt::format("ignores \"{}\" with this \"{}\"", setting.key, decider));
        }
        const auto firstInput =
            type.inputs.empty() ? node.scopes.end() : node.scopes.find(type.inputs.front().name);
        context.setErrorColumns(firstInput == node.scopes.end() ? Schema() : firstInput->second);
        BoundNode bound = type.bind(context);
        std::ranges::stable_sort(node.inputWires, {}, [&](size_t wire) {
            const size_t port = plan_.wires[wire].toPort;
            return std::tuple(type.inputs[port].kind != PortKind::Service, port != bound.firstInput, port);
        });
        if (node.onStream)
            checkFitsStream(plan_, node, bound);
        node.bound = std::move(bound);
        describeLookups(node);
        for (std::vector<std::string>* lines : {&node.explanation, &node.remarks, &node.warnings}) {
            for (std::string& line : *lines)
                line = references_.redact(line);
        }
    }

    void describeLookups(PlannedNode& node) {
        for (const auto& [name, lookup] : resources_.lookups.takeUsed()) {
            const std::string title = "the named lookup " + inQuotes(name);
            const size_t keys = lookup.map->entries().rows;
            node.explanation.push_back(fmt::format("uses {}: {} {} from {}{}", title, keys,
                                                   keys == 1 ? "key" : "keys", lookup.origin,
                                                   lookup.map->isInjective() ? ", injective" : ""));
            node.usesNamedLookups = true;
            if (lookup.live)
                node.liveLookups[name] = lookup.live;
            if (lookup.live && node.onStream)
                node.explanation.back() += ", kept current";
            for (const std::string& warning : lookup.warnings)
                node.warnings.push_back(fmt::format("{} {}", title, warning));
        }
    }

    Json commonSettingsOf(const NodeEntry& entry) {
        try {
            return resolveSettings(commonNodeSettings(), Json::object({{"notify", entry.config["notify"]}}),
                                   references_, {});
        } catch (const Error&) {
            return resolveSettings(commonNodeSettings(), Json::object(), references_, {});
        }
    }

    /// False if a node upstream has a problem, which is then the only one to report.
    bool collectInputs(PlannedNode& node) const {
        bool known = true;
        for (const size_t index : node.inputWires) {
            const Wire& wire = plan_.wires[index];
            const PlannedNode& feeder = plan_.nodes[wire.from];
            const std::optional<Schema>& schema = feeder.outputs[wire.fromPort].schema;
            node.onStream = node.onStream || isEndless(plan_, wire);
            if (feeder.onStream && node.phase == 0)
                node.lateKeysFrom = lateKeysOn(plan_, wire);
            if (!feeder.bound && wire.fromPort != feeder.type->notifyPort())
                known = false;
            else if (schema)
                node.scopes.emplace(node.type->inputs[wire.toPort].name, *schema);
        }
        return known;
    }

    /// False if an edge into the node was left out of the plan, which has its own problem.
    bool checkWires(const PlannedNode& node) const {
        const NodeType& type = *node.type;
        const auto checkPort = [&](const Port& port, bool wired) {
            if (wired && port.onlyWhen && !type.hasPort(port, node.settings)) {
                throw SettingError(
                    port.onlyWhen->key,
                    fmt::format("with this value there is no port \"{}\". Remove its edge.", port.name));
            }
        };
        for (size_t i = 0; i < type.outputs.size(); ++i)
            checkPort(type.outputs[i], !node.outputs[i].wires.empty());
        for (size_t i = 0; i < type.inputs.size(); ++i) {
            const Port& port = type.inputs[i];
            const bool wired = std::ranges::any_of(
                node.inputWires, [&](size_t wire) { return plan_.wires[wire].toPort == i; });
            checkPort(port, wired);
            if (!wired && edgeTargets_.contains({node.id, port.name}))
                return false;
            if (!wired && !port.optional && type.hasPort(port, node.settings))
                throw FlowError("nothing is wired to its input \"{}\". Add an edge to \"{}.{}\".", port.name,
                                node.id, port.name);
        }
        return true;
    }

    FlowResources& resources_;
    const Registry& registry_;
    Plan& plan_;
    References& references_;
    std::map<std::string, const NodeEntry*> entries_;
    std::set<PortName> edgeTargets_;
};

}

std::string PlannedNode::title() const {
    return type ? fmt::format("{} node \"{}\"", type->title, name) : fmt::format("Node \"{}\"", name);
}

std::optional<size_t> Plan::findNode(std::string_view id) const {
    const auto found = std::ranges::find(nodes, id, &PlannedNode::id);
    return found == nodes.end() ? std::nullopt : std::optional<size_t>(found - nodes.begin());
}

std::optional<size_t> Plan::streamSource() const {
    const auto found = std::ranges::find_if(nodes, &PlannedNode::onStream);
    return found == nodes.end() ? std::nullopt : std::optional<size_t>(found - nodes.begin());
}

Plan bindFlow(const FlowDocument& flow, const Registry& registry, const Environment& environment) {
    Plan plan = planGraph(flow, registry);
    const std::vector<Problem> graphProblems = std::exchange(plan.problems, {});
    const auto resources = std::make_shared<FlowResources>(flow, registry, environment);
    plan.resources = resources;
    plan.references = {resources, &resources->references};
    plan.lookups = {resources, &resources->lookups};
    try {
        plan.rewrites = resolveSettings(rewriteSettings(), flow.rewrites, resources->references, {});
    } catch (const FlowError& error) {
        plan.problems.push_back({"", "", fmt::format("The flow's \"rewrites\": {}", error.what())});
    }
    Binder binder(flow, plan, *resources);
    for (PlannedNode& node : plan.nodes)
        binder.resolveOutputFiles(node);
    for (PlannedNode& node : plan.nodes)
        binder.bind(node);
    plan.problems.insert(plan.problems.end(), graphProblems.begin(), graphProblems.end());
    std::ranges::move(misdirectedOutputs(plan), std::back_inserter(plan.problems));
    return plan;
}

const Schema& notifySchema() {
    static const Schema schema{{"event", {Type::Text}},   {"node", {Type::Text}},
                               {"message", {Type::Text}}, {"rows_in", {Type::Int}},
                               {"rows_out", {Type::Int}}, {"rows_error", {Type::Int}},
                               {"time", {Type::Instant}}};
    return schema;
}

}
