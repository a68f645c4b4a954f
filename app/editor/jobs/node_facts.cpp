#include "app/editor/jobs/node_facts.h"

#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "nodes/table_settings.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/kept_rows.h"
#include "runtime/plan/table_from_input.h"
#include "runtime/run/spool.h"

namespace rowflow {
namespace {

constexpr size_t exampleRows = 5;
constexpr const char* tableScope = "table";

bool namesScope(const Settings& settings, std::string_view scope) {
    return std::ranges::any_of(settings, [&](const Setting& setting) {
        return (setting.kind != SettingKind::Table && setting.scope == scope) ||
               namesScope(setting.parts, scope);
    });
}

Batch firstRowsAt(const Plan& plan, RunOptions options, const LatestJob::Ticket& ticket) {
    options.tapRows = exampleRows;
    const std::optional<size_t> node = plan.findNode(options.taps.front().node);
    RunReport report = node ? ticket.execute(Replay(plan, {*node}).plan, options) : RunReport();
    const std::vector<Batch>& batches = report.tapped[options.taps.front()];
    // The totals of a sample would pass for examples.
    return batches.empty() || std::ranges::any_of(report.nodes, &NodeReport::usesSample) ? Batch()
                                                                                         : batches.front();
}

Batch firstRowsOn(const Plan& plan, const Wire& wire, const LatestJob::Ticket& ticket) {
    const PlannedNode& from = plan.nodes[wire.from];
    const std::shared_ptr<const KeptRows> kept = keptRowsAt(plan, wire.from, wire.fromPort);
    if (!kept)
        return firstRowsAt(
            plan,
            sampleOptions({from.id, from.type->outputs[wire.fromPort].name}, plan.references->environment()),
            ticket);
    // A copy, since the cells of a store go with it.
    const RowStore& store = *kept->store;
    Spool copy(typesOf(store.schema()));
    copy.append(copy.pack(store.gather(allRows(std::min<uint64_t>(exampleRows, store.rows())),
                                       markedIn(ColumnSet(store.schema().size(), true)))));
    return copy.read(0);
}

Batch firstRowsOf(const Table& table) {
    const RunContext run({.batchRows = rowsOfSample}, true, CancellationScope::flag());
    const std::unique_ptr<Scan> scan = table.scan(allColumns(table), run);
    const Scan::Task read = scan->next();
    const Batch rows = read ? read().rows : Batch();
    return slice(rows, 0, std::min(rows.rows, exampleRows));
}

/// Needs only the connection and the table to be set, unlike binding.
void learnAboutTable(const NodeQuestion& question, const NodeType& type, const Json& config,
                     NodeFacts& facts) {
    const Setting* setting = findSetting(type.settings, SettingKind::Table);
    if (!setting)
        return;
    ScopeSample known = std::exchange(facts.scopes[tableScope], {});
    facts.tables.clear();
    try {
        FlowResources resources(question.flow, *question.registry, question.environment);
        References& references = resources.references;
        const ResolvedConnection& resolved =
            resources.connections.resolve(references.expand(config[setting->scope].text()));
        facts.tables = resolved.connection->tables();
        if (!namesScope(type.settings, tableScope) || !resolved.connection->hasCatalogue())
            return;
        FlowDocument expanded{.nodes = {*question.flow.findNode(question.node)}};
        forEachValue(expanded, *question.registry, [&](const Setting& own, Json& value) {
            if (value.isString() && own.kind != SettingKind::Sql && own.kind != SettingKind::Expression)
                value = references.expand(value.text());
        });
        const TableRequest request = tableRequestOf(expanded.nodes.front().config);
        const std::string origin = Json::array({resolved.settings, request.schema, request.table,
                                                request.query, Json::array(request.parameters)})
                                       .compact();
        if (known.origin != origin) {
            const TablePtr table = resolved.connection->open(request);
            known = {table->schema(), table->canScan() ? firstRowsOf(*table) : Batch(), origin};
        }
        facts.scopes[tableScope] = std::move(known);
    } catch (const Error&) {
        // Binding reports the same fault, with the setting that it belongs to.
        return;
    }
}

/// The rows that an item of a list sees are those that the node gives with only the items before it.
void sampleListItem(const NodeQuestion& question, const NodeType& type, const std::string& place,
                    NodeFacts& facts, const LatestJob::Ticket& ticket) {
    const size_t bracket = place.find('[');
    const std::string key = place.substr(0, bracket);
    const size_t index = std::stoul(place.substr(bracket + 1));
    FlowDocument shortened = question.flow;
    Json& config = shortened.findNode(question.node)->config;
    Json list = config[key];
    list.items().resize(std::min(index, list.items().size()));
    const std::string origin = config.set(key, list).compact();
    ScopeSample& sample = facts.scopes[place];
    if (sample.origin == origin)
        return;
    sample = {sample.schema, {}, origin};
    if (index == 0 && !type.inputs.empty()) {
        const ScopeSample& input = facts.scopes[type.inputs.front().name];
        sample.rows = input.schema == sample.schema ? input.rows : Batch();
        return;
    }
    const Plan plan = bindFlow(shortened, *question.registry, question.environment);
    if (plan.nodes[plan.findNode(question.node).value_or(0)].outputs.front().schema == sample.schema)
        sample.rows = firstRowsAt(
            plan, sampleOptions({question.node, type.outputs.front().name}, question.environment), ticket);
}

}

NodeFacts learnAbout(const NodeQuestion& question, const Plan& plan, NodeFacts known,
                     const LatestJob::Ticket& ticket) {
    NodeFacts facts = std::move(known);
    facts.parameters = plan.references->parameters();
    facts.lookups = plan.lookups;
    const auto problem = std::ranges::find(plan.problems, question.node, &Problem::node);
    facts.problem = problem == plan.problems.end() ? std::nullopt : std::optional(findingOf(*problem, plan));
    const size_t index = plan.findNode(question.node).value_or(plan.nodes.size());
    if (index == plan.nodes.size() || !plan.nodes[index].type)
        return facts;
    const PlannedNode& node = plan.nodes[index];

    for (const auto& [name, schema] : node.scopes) {
        if (facts.scopes[name].schema != schema)
            facts.scopes[name] = {schema};
    }
    for (const Port& input : node.type->inputs) {
        const auto wire = std::ranges::find_if(node.inputWires, [&](size_t own) {
            return &node.type->inputs[plan.wires[own].toPort] == &input;
        });
        if (wire != node.inputWires.end() && node.scopes.contains(input.name) &&
            !facts.scopes[input.name].origin)
            facts.scopes[input.name] = {node.scopes.at(input.name),
                                        firstRowsOn(plan, plan.wires[*wire], ticket), ""};
    }
    if (const auto* table = node.type->traits.find<TableFromInput>();
        table && node.scopes.contains(table->input))
        facts.scopes[tableScope] = facts.scopes[table->input];
    else
        learnAboutTable(question, *node.type, question.flow.findNode(node.id)->config, facts);
    for (const auto& [name, schema] : node.scopes) {
        if (name.find('[') != std::string::npos && !ticket.isStale())
            sampleListItem(question, *node.type, name, facts, ticket);
    }
    return facts;
}

QString testConnection(const FlowDocument& flow, const std::string& id, const Registry& registry,
                       const Environment& environment) {
    FlowResources resources(flow, registry, environment);
    try {
        const Connection& connection = *resources.connections.resolve(id).connection;
        if (!connection.hasCatalogue())
            return "Its settings are complete. It is first contacted by a node.";
        const QStringList tables = toQtList(connection.tables());
        QStringList names = tables;
        try {
            // Without tables it is either a file, which is itself the one table, or an empty database.
            if (tables.isEmpty())
                names = toQtList(namesOf(connection.open({})->schema()));
        } catch (const SettingError&) {
            throw;
        } catch (const FlowError&) {
            return "It works. It has no tables yet.";
        }
        constexpr int mostNames = 8;
        return "It works. " + counted(names.size(), tables.isEmpty() ? "column" : "table") + ": " +
               names.mid(0, mostNames).join(", ") + (names.size() > mostNames ? ", …" : ".");
    } catch (const std::exception& error) {
        throw Error("{}", resources.references.redact(error.what()));
    }
}

}
