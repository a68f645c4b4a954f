#include "connections/resolve_connection.h"
#include "expressions/syntax/lookup_names.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/lookup_settings.h"
#include "nodes/enrich/lookup/lookup_traits.h"
#include "nodes/traits/find_trait.h"
#include "planner/traits.h"

#include <algorithm>

namespace rowflow {
namespace {

using OnMiss = LookupPlan::OnMiss;
using OnOutage = LookupPlan::OnOutage;

LookupTarget targetOn(BindContext& node, const ResolvedConnection& connection) {
    node.reads(connection.connection->resource());
    return {connection, node.registry.connectionType(connection.settings["type"].text()).isLocal,
            node["schema"].text(), node["table"].text()};
}

/// Those that are chosen for each row are left out.
std::optional<std::vector<std::string>> fixedFieldNames(const Json& fields) {
    if (!fields.isArray())
        return std::nullopt;
    std::vector<std::string> names;
    for (const Json& field : fields.items()) {
        if (!field["column"].isObject())
            names.push_back(field["column"].text());
    }
    return names;
}

/// Tables that rows choose are bound during the run. The named lookups that they may need are loaded now, so
/// that the plan has their warnings.
void loadLookupsAhead(BindContext& node, const LookupRoutes& routes) {
    std::vector<Json> expressions{node["orderBy"]};
    for (const Json& key : node["keys"].items())
        expressions.push_back(key["column"]);
    for (const Json& expression : expressions) {
        for (const Token& name : lookupNamesIn(expression.text())) {
            if (!name.unfinished)
                node.resources.lookups.get(unquote(name));
        }
    }
    for (const auto& [id, route] : routes.connections) {
        const auto* target = std::get_if<LookupTarget>(&route);
        if (!target || target->connection.kind != ConnectionKind::NamedLookups)
            continue;
        for (const std::string& name :
             node["table"].isObject() ? node.resources.lookups.names() : std::vector{node["table"].text()}) {
            try {
                node.resources.lookups.get(name);
            } catch (const Error&) {
                // A row that names it gets this failure.
            }
        }
    }
}

/// Null unless some name is chosen for each row.
std::shared_ptr<LookupRoutes> bindRoutes(BindContext& node, const LookupSetup& setup) {
    std::vector<LookupRoutes::Name> names;
    const auto add = [&](const Json& value, const std::string& place) {
        names.push_back({value.text(), value.isObject() ? compileSetting(node, place + ".expression",
                                                                         value["expression"].text(),
                                                                         node.input(), Type::Text)
                                                        : nullptr});
    };
    for (const char* key : {"lookupConnectionId", "schema", "table"})
        add(node[key], key);
    for (const Json& field : node["fields"].items())
        add(field["column"], fmt::format("fields[{}].column", names.size() - 3));
    if (std::ranges::none_of(names, [](const LookupRoutes::Name& name) { return name.perRow != nullptr; }))
        return nullptr;
    if (!node["fields"].isArray())
        throw SettingError("fields",
                           "the table is not known until the rows come. List the columns to fetch.");

    auto routes = std::make_shared<LookupRoutes>(LookupRoutes{setup, names});
    if (!names.front().perRow) {
        routes->connections.emplace(names.front().fixed,
                                    targetOn(node, resolveConnection(node, "lookupConnectionId")));
        return routes;
    }
    for (const std::string& id : node.connections.ids()) {
        try {
            routes->connections.emplace(id, targetOn(node, node.connections.resolve(id)));
        } catch (const Error& error) {
            routes->connections.emplace(id, error.what());
        }
    }
    return routes;
}

/// A field whose column or table is chosen for each row is text, unless it has a type of its own.
FetchedFields bindFields(const BindContext& node, const LookupTable* table, bool lenient,
                         std::vector<ColumnType>& answerTypes) {
    Schema available = table ? table->columns : Schema();
    Json fields = node["fields"];
    for (size_t index = 0; index < fields.items().size(); ++index) {
        Json& field = fields.items()[index];
        const bool perRow = field["column"].isObject();
        if (perRow && field["as"].text().empty())
            throw SettingError(fmt::format("fields[{}].as", index),
                               "its column is chosen for each row, so it needs a name of its own.");
        if (perRow)
            field.set("column", fmt::format("\nfield {}", index));
        if ((perRow || !table) && std::ranges::count(available, field["column"].text(), &Field::name) == 0)
            available.push_back({field["column"].text()});
    }
    FetchedFields fetched(fields, available, "the table", lenient);
    for (const size_t column : fetched.columns())
        answerTypes.push_back(available[column].type);
    return fetched;
}

BoundNode bindLookup(BindContext& node) {
    LookupSetup setup{expressionContextOf(node), node.settings(), node.input()};
    if (const std::any lent = node.service("cache"); lent.has_value())
        node.explain("first asks the cache store " +
                     setup.store.emplace(std::any_cast<const AnswerStore&>(lent)).name);

    const std::shared_ptr<const LookupRoutes> routes = bindRoutes(node, setup);
    if (routes)
        loadLookupsAhead(node, *routes);
    std::shared_ptr<const LookupTable> table;
    bool isApi = false;
    if (!node["lookupConnectionId"].isObject()) {
        LookupTarget target = targetOn(node, resolveConnection(node, "lookupConnectionId"));
        target.fields = fixedFieldNames(node["fields"]);
        isApi = !target.connection.connection->hasCatalogue();
        if (!node["schema"].isObject() && !node["table"].isObject() && !(isApi && routes))
            table = bindLookupTable(setup, target, [&](const Table& opened, const Schema& columns) {
                node.offerColumns("table", columns);
                for (const std::string& omission : opened.omissions())
                    node.remark(fmt::format("in {}, {}", opened.title(), omission));
                for (std::string& warning : opened.warnings())
                    node.warn(std::move(warning));
            });
    }
    if (table) {
        for (const std::string& line : table->explanation)
            node.explain(line);
    } else {
        node.explain("binds each table when a row first names it");
    }

    std::vector<ColumnType> answerTypes;
    const FetchedFields fields = bindFields(node, table.get(), isApi, answerTypes);
    const bool addsList = node["onMultiple"].text() == "list";
    Schema added = fields.schema();
    if (addsList)
        added.push_back({"lookup_rows", {Type::Json}});
    const Merge merge(node, node.input(), added, {mergePolicyOf(node)});
    node.setOutput("out", merge.schema());

    const std::string& onFailure = node["onFailure"].text();
    const std::string& onBackendError = node["onBackendError"].text();
    const auto plan = std::make_shared<const LookupPlan>(
        LookupPlan{.table = routes ? nullptr : table,
                   .routes = routes,
                   .tableTitle = table ? table->table->title() : "the table that the row names",
                   .probes = bindProbes(setup),
                   .inputTypes = typesOf(node.input()),
                   .answerTypes = answerTypes,
                   .fields = fields,
                   .merge = merge,
                   .addsList = addsList,
                   .onMiss = onFailure == "emit"   ? OnMiss::Emit
                             : onFailure == "drop" ? OnMiss::Drop
                                                   : OnMiss::Error,
                   .onOutage = onBackendError == "fail"    ? OnOutage::Fail
                               : onBackendError == "error" ? OnOutage::Error
                                                           : OnOutage::Miss,
                   .policy = FetchPolicy(node.settings(), node.onStream()),
                   .hasStore = setup.store.has_value()});
    const bool isService = !routes && table->table->concurrency() > 0 && !table->keyColumns.empty();
    const auto start = routes ? startRoutedLookup : isService ? startServiceLookup : startDirectLookup;
    std::vector<size_t> used;
    for (const ExpressionPtr& probe : plan->probes)
        std::ranges::copy(probe->columnsUsed(), std::back_inserter(used));
    Traits traits = traitsOf(plan);
    if (!routes && !isService && !plan->hasStore && plan->onMiss != OnMiss::Error && !fields.converts())
        traits.add(SkipsRows{{used}});
    return {.start = [plan, start](RunContext& run) { return start(plan, run); },
            .holdsRows = isService,
            .needs = routes ? nullptr : passesThrough(used),
            .streams = true,
            .properties = {.rowWise = true, .lineage = merge.lineage(std::nullopt), .traits = traits}};
}

}

NodeType lookupNode() {
    return {.type = "lookup",
            .title = "Lookup",
            .category = "Enrich",
            .summary = "Adds fields to each row from the matching row of a table or file.",
            .inputs = {{"in", "The rows to enrich."},
                       {"cache", "Takes the `store` of a Cache, which keeps the answers for later runs.",
                        PortKind::Service, true}},
            .outputs = {{"out", "The rows with their fields."}},
            .settings = lookupSettings(),
            .checkFirst =
                [](const Json& config) {
                    const Json& id = config["lookupConnectionId"];
                    if (id.text().empty() && !id.isObject())
                        throw FlowError("lookup connection is not configured.");
                },
            .bind = bindLookup,
            .whenErrorWired = Json::object({{"onFailure", "error"}}),
            .traits = lookupTraits()};
}

}
