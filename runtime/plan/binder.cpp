#include "runtime/plan/binder.h"

#include "runtime/columns/column_index.h"
#include "runtime/diagnostics/foreign_exception.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/binding_pause.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/flow_traits.h"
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
    explicit Binder(Plan& plan)
        : plan_(plan), registry_(plan.resources->registry), references_(plan.resources->references) {
        for (const NodeEntry& entry : plan.flow->flow.nodes)
            typeNames_[entry.id] = entry.type;
        for (const Edge& edge : plan.flow->flow.edges)
            edgeTargets_.insert(edge.to);
    }

    /// Before any node binds, so that a reader's pattern can leave out what the flow writes.
    void resolveOutputFiles(PlannedNode& node) {
        if (!node.type)
            return;
        for (const Setting& setting : node.type->settings) {
            const Json& path = node.config[setting.key];
            try {
                if (setting.kind != SettingKind::OutputFile || !path.isString())
                    continue;
                References& references = resourcesOf(node.scope, node)->references;
                node.settings.set(setting.key,
                                  references.expandPath(path.text(), references.environment().folder));
            } catch (const Error&) {
                continue; // The node reports it when it binds.
            }
        }
    }

    void bind(PlannedNode& node) {
        reportingProblems(node, [&] {
            if (resolve(node))
                bindResolved(node);
        });
    }

    void bindAgain(PlannedNode& node, std::optional<Json> learned) {
        const bool hasLearned = std::exchange(node.endsStage, false);
        node.bound.reset();
        node.fingerprint.reset();
        node.awaitedWriters.clear();
        node.tablesRead.clear();
        node.tablesWritten.clear();
        node.learned = std::move(learned);
        for (std::vector<std::string>* notes : {&node.explanation, &node.remarks, &node.warnings,
                                                &node.overwritten, &node.reads, &node.writes, &node.claims})
            notes->clear();
        if (!hasLearned)
            bind(node);
        else if (node.learned)
            reportingProblems(node, [&] { bindResolved(node); });
    }

private:
    void reportingProblems(PlannedNode& node, const std::function<void()>& step) {
        throwIfCancelled();
        try {
            step();
        } catch (const Stopped&) {
            throw;
        } catch (const BindingPause&) {
            if (node.isSkipped)
                leaveIdle(node);
        } catch (const FlowError& error) {
            addProblem(node, error.message(), true);
        } catch (const std::exception& error) {
            addProblem(node, messageOf(error), false);
        } catch (...) {
            addProblem(node, foreignException, false);
        }
    }

    static void leaveIdle(PlannedNode& node) {
        node.isSkipped = true;
        node.awaitsStage = false;
        for (PlannedPort& port : node.outputs)
            port.schema.reset();
        node.bound = BoundNode{[](RunContext&) { return std::make_unique<Operator>(); }};
    }

    static std::map<std::string, std::string> parametersIn(size_t scope, const PlannedNode& node) {
        std::map<std::string, std::string> own;
        for (const auto& [key, value] : node.parameters) {
            if (key.first == scope)
                own[key.second] = value;
        }
        return own;
    }

    /// Those of an inner flow depend on the parameters that the nodes before this one have set outside it.
    std::shared_ptr<FlowResources> resourcesOf(size_t scope, const PlannedNode& node) {
        if (scope == 0)
            return plan_.resources;
        const ExpandedFlow::Scope& inner = plan_.flow->scopes[scope];
        const std::shared_ptr<FlowResources> outer = resourcesOf(inner.outer, node);
        const std::map<std::string, std::string> parameters = parametersIn(inner.outer, node);
        std::shared_ptr<FlowResources>& known = innerResources_[{scope, outer.get(), parameters}];
        if (!known)
            known = std::make_shared<FlowResources>(inner.document, inner.path, outer,
                                                    outer->references.with(parameters), inner.parameters);
        return known;
    }

    std::shared_ptr<FlowResources> resourcesSoFar(const PlannedNode& node) {
        try {
            return resourcesOf(node.scope, node);
        } catch (const FlowError&) {
            return plan_.resources;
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
        plan_.problems.push_back(
            {node.id, node.title(), references_.redactMessage(message), invalidFlow, node.awaitsRun});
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
    bool resolve(PlannedNode& node) {
        const NodeType& type = node.type ? *node.type : registry_.nodeType(typeNames_.at(node.id));
        node.outputs[type.notifyPort()].schema = notifySchema();
        // The policy for `notify` must be known even if the other settings are wrong.
        node.settings = commonSettingsOf(node);
        if (const std::optional<Message>& failure = plan_.flow->partOf(node.id).failure)
            throw FlowError(*failure);
        const bool inputsKnown = collectInputs(node);
        if (isLeftWithoutWork(node)) {
            leaveIdle(node);
            return false;
        }
        // The others may refer to parameters that are not set yet.
        if (node.awaitsStage) {
            resolveOutputFiles(node);
            node.resources = resourcesSoFar(node);
            return false;
        }
        node.resources = resourcesOf(node.scope, node);
        References& references = node.resources->references;
        if (const auto parameters = parametersIn(node.scope, node); !parameters.empty())
            node.references = std::make_shared<References>(references.with(parameters));
        const auto* table = type.traits.find<TableFromInput>();
        if (type.checkFirst && !(table && edgeTargets_.contains({node.id, table->input})))
            type.checkFirst(node.config);
        node.settings =
            resolveSettings(type.settings, node.config, node.references ? *node.references : references,
                            references.environment().folder);
        return checkWires(node) && inputsKnown;
    }

    void bindResolved(PlannedNode& node) {
        const NodeType& type = *node.type;
        FlowResources& resources = *node.resources;
        // What an earlier node used before it failed is not this one's.
        resources.lookups.takeUsed();
        resources.connections.takeUsed();
        resources.contextReads.clock = resources.contextReads.parameters = false;
        BindContext context(plan_, node, resources);
        for (const Setting& setting : type.settings) {
            if (!setting.onlyWhen || !node.config.has(setting.key) ||
                applies(setting, type.settings, node.settings))
                continue;
            const std::string& decider = setting.onlyWhen->key;
            // Keys without "upsert", or a body without POST, mean that the node does another job than meant.
            if (node.config[decider].isNull() && !node.config[setting.key].isNumber())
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
        const std::map<std::string, NamedLookup> lookups = resources.lookups.takeUsed();
        describeLookups(node, lookups);
        const std::vector<const ResolvedConnection*> connections = resources.connections.takeUsed();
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
        const FlowResources& resources = context.resources;
        if (resources.contextReads.clock) {
            constexpr int64_t microsPerMinute = 60 * microsPerSecond;
            all.isRepeatable = false;
            all.facts.emplace_back(resources.now.micros / microsPerMinute);
        }
        // Only an editor has a use for what it costs to go through all entries.
        all.areKnown = all.areKnown && (lookups.empty() || references_.environment().keptRows);
        for (const auto& [name, lookup] : lookups) {
            if (all.areKnown)
                all.facts.push_back(Json::array({name, asJson(fingerprintOfCells(lookup.map->entries()))}));
        }
        if (resources.contextReads.parameters) {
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

    Json commonSettingsOf(const PlannedNode& node) {
        try {
            return resolveSettings(commonNodeSettings(), Json::object({{"notify", node.config["notify"]}}),
                                   resourcesOf(node.scope, node)->references, {});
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
        for (const size_t index : node.after) {
            const PlannedNode& earlier = plan_.nodes[index];
            // The nodes of a later phase are bound before the first one runs, and need nothing of it.
            if (earlier.phase == node.phase) {
                node.awaitsStage = node.awaitsStage || earlier.endsStage || earlier.awaitsStage;
                known = known && earlier.bound;
            }
            inheritParameters(node, earlier);
        }
        refuseWaitForStream(node);
        return known;
    }

    void refuseWaitForStream(const PlannedNode& node) const {
        if (node.after.empty() || node.type->traits.find<JoinsFlows>())
            return;
        for (const size_t index : markedIn(precedersOf(plan_, node.after))) {
            if (plan_.nodes[index].onStream && plan_.nodes[index].phase == node.phase)
                throw SettingError("after",
                                   fmt::format("{} is on a stream, and never finishes. Wire the nodes "
                                               "one behind the other.",
                                               plan_.nodes[index].title()));
        }
    }

    /// Whether one of its inputs, or a parameter, would come only from nodes that are skipped.
    bool isLeftWithoutWork(const PlannedNode& node) const {
        std::map<size_t, bool> isFed;
        for (const size_t index : node.inputWires) {
            const Wire& wire = plan_.wires[index];
            isFed[wire.toPort] = isFed[wire.toPort] || !plan_.nodes[wire.from].isSkipped;
        }
        return std::ranges::any_of(isFed, [](const auto& input) { return !input.second; }) ||
               std::ranges::any_of(node.after, [&](size_t index) {
                   return plan_.nodes[index].isSkipped &&
                          plan_.nodes[index].type->traits.find<SetsParameters>();
               });
    }

    static void inheritParameters(PlannedNode& node, const PlannedNode& feeder) {
        for (const auto& [key, value] : feeder.parameters) {
            if (node.parameters.emplace(key, value).first->second != value)
                throw FlowError("its inputs bring two values of the parameter {}. Set it in one place.",
                                inQuotes(key.second));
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

    Plan& plan_;
    const Registry& registry_;
    References& references_;
    std::map<std::string, std::string> typeNames_;
    std::map<std::tuple<size_t, const FlowResources*, std::map<std::string, std::string>>,
             std::shared_ptr<FlowResources>>
        innerResources_;
    std::set<PortName> edgeTargets_;
};

void checkWholePlan(Plan& plan) {
    for (Problem& problem : unorderedReads(plan)) {
        if (std::ranges::count(plan.problems, problem.text(), &Problem::text) == 0)
            plan.problems.push_back(std::move(problem));
    }
    // These need every node's claims and connections.
    if (!plan.stageEnd())
        std::ranges::move(misdirectedOutputs(plan), std::back_inserter(plan.problems));
}

Plan bindExpanded(ExpandedFlow expanded, std::shared_ptr<FlowResources> resources, RunContext* run) {
    const auto flow = std::make_shared<const ExpandedFlow>(std::move(expanded));
    Plan plan = planGraph(*flow, resources->registry);
    const std::vector<Problem> graphProblems = std::exchange(plan.problems, {});
    plan.flow = flow;
    plan.run = run;
    plan.leftOut = flow->leftOut;
    plan.references = {resources, &resources->references};
    plan.lookups = {resources, &resources->lookups};
    for (const std::filesystem::path& file : flow->files)
        resources->references.noteFile(file, false);
    try {
        plan.rewrites = resolveSettings(rewriteSettings(), flow->scopes.front().document.rewrites,
                                        resources->references, {});
    } catch (const FlowError& error) {
        plan.problems.push_back({"", "", fmt::format("The flow's \"rewrites\": {}", error.what())});
    }
    plan.resources = std::move(resources);
    Binder binder(plan);
    for (PlannedNode& node : plan.nodes)
        binder.resolveOutputFiles(node);
    for (PlannedNode& node : plan.nodes)
        binder.bind(node);
    plan.problems.insert(plan.problems.end(), graphProblems.begin(), graphProblems.end());
    checkWholePlan(plan);
    return plan;
}

}

Plan bindFirstStage(const FlowDocument& flow, const Registry& registry, const Environment& environment) {
    ExpandedFlow expanded = expandFlow(flow, registry, environment);
    if (environment.adaptFlow)
        environment.adaptFlow(expanded);
    return bindExpanded(std::move(expanded), std::make_shared<FlowResources>(flow, registry, environment),
                        nullptr);
}

Plan bindFirstStage(const FlowDocument& flow, std::shared_ptr<FlowResources> resources, RunContext* run) {
    ExpandedFlow expanded = expandFlow(flow, resources->registry, resources->references.environment());
    return bindExpanded(std::move(expanded), std::move(resources), run);
}

void bindNextStage(Plan& plan, std::optional<Json> learned) {
    Binder binder(plan);
    const size_t end = plan.stageEnd().value_or(plan.nodes.size());
    binder.bindAgain(plan.nodes.at(end), std::move(learned));
    const std::vector<bool> follows = followersOf(plan, {end});
    for (size_t node = end + 1; node < follows.size(); ++node) {
        // After a failure they would only complain of the parameters that it has not set.
        if (follows[node] && plan.nodes[node].awaitsStage && plan.nodes[end].bound)
            binder.bindAgain(plan.nodes[node], std::nullopt);
    }
    checkWholePlan(plan);
}

}
