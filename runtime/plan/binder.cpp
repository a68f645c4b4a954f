#include "runtime/plan/binder.h"

#include "runtime/columns/column_index.h"
#include "runtime/diagnostics/foreign_exception.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/disabled_nodes.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/graph.h"
#include "runtime/plan/learned_columns.h"
#include "runtime/plan/node_fingerprint.h"
#include "runtime/plan/output_checks.h"
#include "runtime/plan/rewrite_options.h"
#include "runtime/plan/stream_rules.h"
#include "runtime/plan/table_from_input.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <list>
#include <set>
#include <utility>

namespace rowflow {
namespace {

class Binder {
public:
    Binder(const FlowDocument& flow, Plan& plan)
        : resources_(*plan.resources), registry_(resources_.registry), plan_(plan),
          references_(resources_.references) {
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
        reportingProblems(node, [&] {
            if (resolve(node, *entries_.at(node.id)))
                bindResolved(node);
        });
    }

    void bindAgain(PlannedNode& node, std::optional<Json> learned) {
        node.bound.reset();
        node.fingerprint.reset();
        node.endsStage = false;
        node.learned = std::move(learned);
        for (std::vector<std::string>* notes : {&node.explanation, &node.remarks, &node.warnings,
                                                &node.overwritten, &node.reads, &node.writes, &node.claims})
            notes->clear();
        if (node.learned)
            reportingProblems(node, [&] { bindResolved(node); });
    }

private:
    void reportingProblems(PlannedNode& node, const std::function<void()>& step) {
        throwIfCancelled();
        try {
            step();
        } catch (const Stopped&) {
            throw;
        } catch (const FlowError& error) {
            addProblem(node, error.message(), true);
        } catch (const std::exception& error) {
            addProblem(node, messageOf(error), false);
        } catch (...) {
            addProblem(node, foreignException, false);
        }
    }

    void addProblem(PlannedNode& node, Message message, bool invalidFlow) {
        node.endsStage = node.awaitsStage = false;
        const auto input = node.scopes.find("in");
        if (invalidFlow && (message.code == Message::Code::MissingColumn ||
                            (input != node.scopes.end() && input->second.empty()))) {
            for (const std::string& sentence : remarksOfSources(node))
                message.fix += (message.fix.empty() ? "" : " ") + sentence;
        }
        if (message.code == Message::Code::MissingColumn || message.code == Message::Code::MisspelledColumn)
            addWhyColumnsMayBeMissing(node, message);
        plan_.problems.push_back({node.id, node.title(), references_.redactMessage(message), invalidFlow});
    }

    void addWhyColumnsMayBeMissing(const PlannedNode& node, Message& message) const {
        for (const size_t index :
             markedIn(upstreamOf(plan_, {static_cast<size_t>(&node - plan_.nodes.data())}))) {
            const std::optional<BoundNode>& bound = plan_.nodes[index].bound;
            if (const auto* learned = bound ? bound->properties.traits.find<LearnedColumns>() : nullptr)
                message.fix += (message.fix.empty() ? "" : " ") + learned->whyOneMayBeMissing;
        }
    }

    /// What a reader decided, such as which sheet to take, is often why a column is missing.
    std::vector<std::string> remarksOfSources(const PlannedNode& node) const {
        const std::vector<bool> feeds = upstreamOf(plan_, {static_cast<size_t>(&node - plan_.nodes.data())});
        std::vector<std::string> sentences;
        for (size_t index = 0; index < feeds.size(); ++index) {
            const PlannedNode& source = plan_.nodes[index];
            const bool reads = &source == &node || (source.bound && source.type->role == Role::Source);
            if (feeds[index] && reads && !source.remarks.empty())
                sentences.push_back(fmt::format("{}: {}.", source.title(), fmt::join(source.remarks, "; ")));
            if (feeds[index] && reads && !source.warnings.empty())
                sentences.push_back(fmt::format("{}: {}", source.title(), fmt::join(source.warnings, " ")));
        }
        return sentences;
    }

    /// Finds the node's inputs and settings. False if it cannot bind, through no fault of its own.
    bool resolve(PlannedNode& node, const NodeEntry& entry) {
        const NodeType& type = registry_.nodeType(entry.type);
        node.outputs[type.notifyPort()].schema = notifySchema();
        // The policy for `notify` must be known even if the other settings are wrong.
        node.settings = commonSettingsOf(entry);
        const bool inputsKnown = collectInputs(node);
        // The others may refer to parameters that are not set yet.
        if (node.awaitsStage) {
            resolveOutputFiles(node);
            return false;
        }
        if (!node.parameters.empty())
            node.references = std::make_shared<References>(references_.with(node.parameters));
        const auto* table = type.traits.find<TableFromInput>();
        if (type.checkFirst && !(table && edgeTargets_.contains({node.id, table->input})))
            type.checkFirst(entry.config);
        node.settings =
            resolveSettings(type.settings, entry.config, node.references ? *node.references : references_,
                            references_.environment().folder);
        return checkWires(node) && inputsKnown;
    }

    void bindResolved(PlannedNode& node) {
        const NodeType& type = *node.type;
        const NodeEntry& entry = *entries_.at(node.id);
        // What an earlier node used before it failed is not this one's.
        resources_.lookups.takeUsed();
        resources_.connections.takeUsed();
        resources_.contextReads.clock = resources_.contextReads.parameters = false;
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
        std::list<ColumnIndex> indexes;
        for (const Port& input : type.inputs) {
            if (const auto columns = node.scopes.find(input.name); columns != node.scopes.end())
                indexes.emplace_back(columns->second);
        }
        BoundNode bound = type.bind(context);
        std::ranges::stable_sort(node.inputWires, {}, [&](size_t wire) {
            const size_t port = plan_.wires[wire].toPort;
            return std::tuple(type.inputs[port].kind != PortKind::Service, port != bound.firstInput, port);
        });
        if (node.onStream)
            checkFitsStream(plan_, node, bound);
        bound.wantsAllRows = bound.wantsAllRows || node.endsStage || node.learned;
        node.bound = std::move(bound);
        const std::map<std::string, NamedLookup> lookups = resources_.lookups.takeUsed();
        describeLookups(node, lookups);
        const std::vector<const ResolvedConnection*> connections = resources_.connections.takeUsed();
        // A named lookup has been loaded by now, whatever connection it came through.
        for (const ResolvedConnection* used : connections) {
            if (!registry_.connectionType(used->settings["type"].text()).isLocal &&
                (type.role != Role::Transform || !node.reads.empty()))
                node.reach = std::max(node.reach,
                                      used->kind == ConnectionKind::WebService ? Reach::Api : Reach::Server);
        }
        node.fingerprint = fingerprintOfNode(plan_, node, dependenciesOf(context, connections, lookups));
        for (std::vector<std::string>* lines : {&node.explanation, &node.remarks, &node.warnings}) {
            for (std::string& line : *lines)
                line = references_.redact(line);
        }
    }

    /// Those that the node has declared, and what it has used of the flow's resources.
    NodeDependencies dependenciesOf(const BindContext& context,
                                    const std::vector<const ResolvedConnection*>& connections,
                                    const std::map<std::string, NamedLookup>& lookups) const {
        NodeDependencies all = context.dependencies();
        if (resources_.contextReads.clock) {
            constexpr int64_t microsPerMinute = 60 * microsPerSecond;
            all.isRepeatable = false;
            all.facts.emplace_back(resources_.now.micros / microsPerMinute);
        }
        // Only an editor has a use for what it costs to go through all entries.
        all.areKnown = all.areKnown && (lookups.empty() || references_.environment().keptRows);
        for (const auto& [name, lookup] : lookups) {
            if (all.areKnown)
                all.facts.push_back(Json::array({name, asJson(fingerprintOfCells(lookup.map->entries()))}));
        }
        if (resources_.contextReads.parameters) {
            for (const auto& [name, value] : context.references().parameters())
                all.facts.push_back(Json::array({name, value}));
        }
        for (const ResolvedConnection* used : connections) {
            if (used->kind == ConnectionKind::NamedLookups)
                continue;
            if (const std::optional<Fingerprint> stamp = used->connection->contentStamp())
                all.facts.push_back(Json::array({used->settings, asJson(*stamp)}));
            else
                all.areKnown = false;
        }
        return all;
    }

    static void describeLookups(PlannedNode& node, const std::map<std::string, NamedLookup>& lookups) {
        for (const auto& [name, lookup] : lookups) {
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
        node.awaitsStage = false;
        node.parameters.clear();
        for (const size_t index : node.inputWires) {
            const Wire& wire = plan_.wires[index];
            const PlannedNode& feeder = plan_.nodes[wire.from];
            const std::optional<Schema>& schema = feeder.outputs[wire.fromPort].schema;
            node.onStream = node.onStream || isEndless(plan_, wire);
            if (feeder.onStream && node.phase == 0)
                node.lateKeysFrom = lateKeysOn(plan_, wire);
            const bool carriesEvents = wire.fromPort == feeder.type->notifyPort();
            if (!carriesEvents) {
                node.awaitsStage = node.awaitsStage || feeder.endsStage || feeder.awaitsStage;
                inheritParameters(node, feeder);
            }
            if ((!feeder.bound || feeder.endsStage) && !carriesEvents)
                known = false;
            else if (schema)
                node.scopes.emplace(node.type->inputs[wire.toPort].name, *schema);
        }
        return known;
    }

    static void inheritParameters(PlannedNode& node, const PlannedNode& feeder) {
        for (const auto& [name, value] : feeder.parameters) {
            if (node.parameters.emplace(name, value).first->second != value)
                throw FlowError("its inputs bring two values of the parameter {}. Set it in one place.",
                                inQuotes(name));
        }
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

/// These need every node's claims and connections.
void checkWholePlan(Plan& plan) {
    if (!plan.stageEnd())
        std::ranges::move(misdirectedOutputs(plan), std::back_inserter(plan.problems));
}

}

Plan bindFirstStage(const FlowDocument& given, const Registry& registry, const Environment& environment) {
    const FlowDocument flow = withoutDisabledNodes(given, registry);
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
    Binder binder(flow, plan);
    for (PlannedNode& node : plan.nodes)
        binder.resolveOutputFiles(node);
    for (PlannedNode& node : plan.nodes)
        binder.bind(node);
    plan.problems.insert(plan.problems.end(), graphProblems.begin(), graphProblems.end());
    for (const NodeEntry& node :
         flow.nodes.size() < given.nodes.size() ? std::span(given.nodes) : std::span<const NodeEntry>()) {
        if (!flow.findNode(node.id))
            plan.leftOut.push_back(node.shownName());
    }
    if (plan.stageEnd())
        plan.flow = std::make_shared<FlowDocument>(flow);
    checkWholePlan(plan);
    return plan;
}

void bindNextStage(Plan& plan, std::optional<Json> learned) {
    Binder binder(*plan.flow, plan);
    const size_t end = plan.stageEnd().value_or(plan.nodes.size());
    binder.bindAgain(plan.nodes.at(end), std::move(learned));
    // After a failure they would only complain of the parameters that it has not set.
    const std::vector<bool> follows = downstreamOf(plan, {end});
    for (size_t node = 0; plan.nodes[end].bound && node < follows.size(); ++node) {
        if (follows[node] && plan.nodes[node].awaitsStage)
            binder.bind(plan.nodes[node]);
    }
    checkWholePlan(plan);
}

}
