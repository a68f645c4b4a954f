#include "connections/resolve_connection.h"
#include "expressions/column_sets.h"
#include "expressions/syntax/lookup_names.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/lookup_settings.h"
#include "nodes/enrich/lookup/lookup_traits.h"
#include "nodes/enrich/lookup/similar/bind_similar.h"
#include "nodes/enrich/lookup/similar/review_rows.h"
#include "nodes/enrich/lookup/similar/similar_lookup.h"
#include "nodes/enrich/lookup/wired_table.h"
#include "nodes/own_writes.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "planner/traits.h"

#include <algorithm>

namespace rowflow {
namespace {

using OnMiss = LookupPlan::OnMiss;
using OnOutage = LookupPlan::OnOutage;

void requireConnection(const Json& config) {
    const Json& id = config["lookupConnectionId"];
    if (id.text().empty() && !id.isObject())
        throw FlowError("lookup connection is not configured.");
}

/// Refuses what needs a connection, in a Lookup whose table is wired.
void checkFitsWire(const BindContext& node) {
    for (const std::string& key : settingsNamingTable()) {
        if (const Json& value = node[key];
            !value.text().empty() || value.isObject() || !value.items().empty())
            throw SettingError(key,
                               "the table is the rows that are wired to \"reference\". Remove this setting, "
                               "or that edge.");
    }
    if (node.service("cache").has_value())
        throw FlowError(
            "a cache store keeps the answers of a connection, and the rows of \"reference\" are new "
            "in each run. Remove the edge to \"cache\".");
    for (size_t index = 0; index < node["keys"].items().size(); ++index) {
        if (node["keys"].items()[index]["evaluateOnServer"].isTrue())
            throw SettingError(fmt::format("keys[{}].evaluateOnServer", index),
                               "the rows of \"reference\" have no server. Remove it.");
    }
    for (size_t index = 0; index < node["fields"].items().size(); ++index) {
        if (node["fields"].items()[index]["column"].isObject())
            throw SettingError(
                fmt::format("fields[{}].column", index),
                "a row cannot choose a column of \"reference\". Fetch them all, and choose with "
                "CASE in a Compute.");
    }
}

/// Wired rows come only once, so nothing about them expires.
FetchPolicy policyOf(const BindContext& node, bool isWired) {
    return isWired ? FetchPolicy(Json::object({{"strategy", "preload"}}))
                   : FetchPolicy(node.settings(), node.onStream());
}

/// A task can answer its rows if it has all the rows of `reference` with the equal parts of their keys.
std::vector<std::vector<std::string>> equalKeysOf(const LookupTable& table) {
    std::vector<std::vector<std::string>> keys(2);
    for (const KeyPart& part : table.equalMatcher.parts()) {
        keys[LookupPlan::In].push_back(part.probeText);
        keys[LookupPlan::Reference].push_back(part.targetText);
    }
    return keys;
}

LookupTarget targetOn(BindContext& node, ResolvedConnection connection) {
    connection.connection = connectionToRead(
        node, connection, {node["schema"].text(), node["table"].text(), node["query"].text()});
    return {connection, node.registry.connectionType(connection.settings["type"].text()).isLocal,
            node["schema"].text(), node["table"].text()};
}

/// Those that are chosen for each row are left out.
std::optional<std::vector<std::string>> fixedFieldNames(const Json& fields) {
    if (!fields.isArray())
        return std::nullopt;
    std::vector<std::string> names;
    for (const Json& field : fields.items()) {
        if (!field["column"].isObject() && !isColumnSet(field))
            names.push_back(field["column"].text());
    }
    return names;
}

void refuseSets(const BindContext& node, std::string_view reason) {
    if (std::ranges::any_of(node["fields"].items(), isColumnSet))
        throw SettingError(
            "fields", fmt::format("{}, so it cannot have a set of them. List the columns to fetch.", reason));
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

    refuseSets(node, "the rows choose the table or its columns");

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

void addConfidenceField(const BindContext& node, FetchedFields& fields,
                        std::vector<ColumnType>& answerTypes) {
    const std::string& name = node["confidenceColumn"].text();
    if (name.empty())
        return;
    if (std::ranges::count(fields.schema(), name, &Field::name) > 0)
        throw SettingError("confidenceColumn", "a fetched field has that name. Choose another.");
    fields.append({name, answerTypes.emplace_back(ColumnType{Type::Float})});
}

/// The columns of `review` are not those of the input.
Needs needsOf(const std::vector<size_t>& used, const std::shared_ptr<const LookupTable>& table) {
    return [used, table](size_t input, std::vector<ColumnSet> outputs, ColumnSet& needed) {
        outputs[LookupPlan::Review].clear();
        if (input == LookupPlan::In)
            passesThrough(used)(input, outputs, needed);
        else
            passesThrough(table->columnsRead)(0, {}, needed);
    };
}

BoundNode bindLookup(BindContext& node) {
    const bool isWired = node.planned().scopes.contains("reference");
    if (isWired)
        checkFitsWire(node);
    else
        requireConnection(node.settings());
    LookupSetup setup{expressionContextOf(node), node.settings(), node.input()};
    if (const std::any lent = node.service("cache"); lent.has_value())
        node.explain("first asks the cache store " +
                     setup.store.emplace(std::any_cast<const AnswerStore&>(lent)).name);

    const std::shared_ptr<const LookupRoutes> routes = bindRoutes(node, setup);
    const std::shared_ptr<const SimilarPolicy> similar = bindSimilarPolicy(node);
    if (routes && similar)
        throw SettingError("keys",
                           "similar keys need one table, and here each row chooses its own. Put the "
                           "tables together with a Union, wire that to \"reference\", and add an equal key.");
    if (routes)
        loadLookupsAhead(node, *routes);
    std::shared_ptr<const LookupTable> table;
    bool isApi = false;
    if (!node["lookupConnectionId"].isObject()) {
        LookupTarget target = isWired ? wiredTarget(node.input("reference"))
                                      : targetOn(node, resolveConnection(node, "lookupConnectionId"));
        target.fields = fixedFieldNames(node["fields"]);
        isApi = !target.connection.connection->hasCatalogue();
        if (isApi)
            refuseSets(node, "an API has no list of columns");
        if (!node["schema"].isObject() && !node["table"].isObject() && !(isApi && routes))
            table = bindLookupTable(setup, target, [&](const Table& opened, const Schema& columns) {
                node.offerColumns("table", columns);
                target.fields = fixedFieldNames(withSetsSpelledOut(node["fields"], columns));
                for (const std::string& omission : opened.omissions())
                    node.remark(fmt::format("in {}, {}", opened.title(), omission));
                for (std::string& warning : opened.warnings())
                    node.warn(std::move(warning));
            });
    }
    if (isWired) {
        node.explain(similar ? "holds \"reference\" in memory"
                             : "holds \"reference\" in memory if it fits, and streams \"in\" past it");
        for (std::string& line : table->comparisons())
            node.explain(std::move(line));
    } else if (table) {
        for (const std::string& line : table->explanation)
            node.explain(line);
    } else {
        node.explain("binds each table when a row first names it");
    }

    std::vector<ColumnType> answerTypes;
    FetchedFields fields = bindFields(node, table.get(), isApi, answerTypes);
    node.setOutput("review", reviewSchema(fields.schema()));
    if (similar)
        addConfidenceField(node, fields, answerTypes);
    const bool addsList = node["onMultiple"].text() == "list";
    Schema added = fields.schema();
    if (addsList)
        added.push_back({"lookup_rows", {Type::Json}});
    const Merge merge(node, node.input(), added, {mergePolicyOf(node)});
    node.setOutput("out", merge.schema());
    node.setOutput("unmatched", node.input());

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
                   .policy = policyOf(node, isWired),
                   .hasStore = setup.store.has_value(),
                   .isWired = isWired,
                   .similar = similar});
    const bool isService = !routes && table->table->concurrency() > 0 && !table->keyColumns.empty();
    const bool readsAllFirst = similar && similar->learnsFromKeys;
    const auto start = readsAllFirst ? startSimilarLookup
                       : similar     ? startSimilarStreamLookup
                       : routes      ? startRoutedLookup
                       : isService   ? startServiceLookup
                                     : startDirectLookup;
    std::vector<size_t> used;
    for (const ExpressionPtr& probe : plan->probes)
        std::ranges::copy(probe->columnsUsed(), std::back_inserter(used));
    Traits traits = traitsOf(plan);
    if (!routes && !isService && !similar && !plan->hasStore && plan->onMiss != OnMiss::Error &&
        !fields.converts())
        traits.add(SkipsRows{{used}});
    BoundNode bound{.start = [plan, start](RunContext& run) { return start(plan, run); },
                    .holdsRows = isService,
                    .needs = routes ? nullptr : needsOf(used, table),
                    .streams = true,
                    .properties = {.rowWise = !isWired && !readsAllFirst,
                                   .needsAllInput = readsAllFirst,
                                   .lineage = merge.lineage(std::nullopt),
                                   .traits = traits}};
    if (isWired)
        bound.firstInput = LookupPlan::Reference;
    // How rare a word is depends on all rows of both sides, so not even equal keys divide the work.
    if (isWired && !similar) {
        bound.properties.partitionedBy = equalKeysOf(*table);
        bound.properties.traits.add(CarriesPositions{});
    }
    return bound;
}

}

NodeType lookupNode() {
    return {
        .type = "lookup",
        .title = "Lookup",
        .category = "Enrich",
        .summary = "Adds fields to each row from the matching row of a table, a file or a second input.",
        .inputs = {{"in", "The rows to enrich."},
                   {.name = "reference",
                    .help = "Rows to look in, in place of a connection's table.",
                    .optional = true},
                   {"cache", "Takes the `store` of a Cache, which keeps the answers for later runs.",
                    PortKind::Service, true}},
        .outputs = {{"out", "The rows with their fields."},
                    {"unmatched", "The rows without a match, as they came, whatever `onFailure` says."},
                    {"review", "For `similar` keys: the plausible candidates of each key in doubt, as `key`, "
                               "`candidate`, `confidence`, `reason`, `rows` and the fetched fields."}},
        .settings = lookupSettings(),
        .checkFirst = requireConnection,
        .bind = bindLookup,
        .whenErrorWired = Json::object({{"onFailure", "error"}}),
        .summaryOf = summaryOfDoubts,
        .traits = lookupTraits(),
        .keywords = {"vlookup", "xlookup", "index match", "match", "merge", "translate", "map", "api",
                     "fuzzy", "similar"}};
}

}
