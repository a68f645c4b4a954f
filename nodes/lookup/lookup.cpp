#include "connections/resolve_connection.h"
#include "nodes/expression_setting.h"
#include "nodes/lookup/lookup_plan.h"
#include "nodes/lookup/lookup_settings.h"
#include "nodes/table_settings.h"

namespace rowflow {
namespace {

using Strategy = LookupPlan::Strategy;
using OnMiss = LookupPlan::OnMiss;

KeyMatcher bindKeys(const BindContext& node, const Schema& table) {
    std::vector<KeyPart> parts;
    for (const Json& key : node["keys"].items()) {
        const auto compile = [&](const char* side, const Schema& columns) {
            return compileSetting(node, fmt::format("keys[{}].{}", parts.size(), side), key[side].text(),
                                  columns);
        };
        parts.push_back({compile("expression", node.input()), compile("column", table),
                         key["expression"].text(), key["column"].text()});
    }
    return KeyMatcher(std::move(parts));
}

/// The table's column for each part of the key; none if asking by key might miss a match.
std::vector<size_t> bindFetching(BindContext& node, const Table& table, const KeyMatcher& matcher) {
    std::vector<size_t> columns;
    for (const KeyPart& part : matcher.parts()) {
        const std::optional<size_t> column = part.target->plainColumn();
        if (!column || !table.canFetchBy(*column)) {
            node.explain(fmt::format("scans {} once into memory, since it cannot be asked for {} by key",
                                     table.title(), part.targetText));
            return {};
        }
        columns.push_back(*column);
    }
    const std::string& strategy = node["strategy"].text();
    if (strategy == "preload") {
        node.explain(fmt::format("loads {} into memory", table.title()));
        return columns;
    }
    node.explain(fmt::format("asks {} for {}{}", table.title(),
                             strategy == "perKey" ? "one key at a time" : "batches of keys",
                             strategy == "auto" ? ", and loads it once that is cheaper" : ""));
    if (!table.isIndexedBy(columns))
        node.explain("no index starts with a key column, so each request searches the whole table");
    return columns;
}

/// Everything that shapes an answer. What happens to it afterwards, and how it is fetched, does not.
Json shapeOfAnswers(BindContext& node, const LookupPlan& plan) {
    const ResolvedConnection& connection = resolveConnection(node, "lookupConnectionId");
    Json settings = connection.settings;
    // A relative path means another file from another folder.
    if (settings.has("path"))
        settings.set("path", connection.connection->resource());
    Json shape = Json::array({settings, node["schema"], node["table"], node["query"], node["parameters"],
                              node["onMultiple"], node["orderBy"]});
    bool usesContext = plan.chooser.usesContext();
    for (size_t index = 0; index < plan.matcher.parts().size(); ++index) {
        const KeyPart& part = plan.matcher.parts()[index];
        shape.items().push_back(Json::array({part.targetText, plan.matcher.comparison(index)}));
        usesContext = usesContext || part.target->usesContext();
    }
    // An answer that may rest on the clock or a parameter holds only for this run.
    if (usesContext)
        shape.items().emplace_back(node.now.micros);
    return shape;
}

BoundNode bindLookup(BindContext& node) {
    const TablePtr table = openTable(node, "lookupConnectionId");
    node.offerColumns("table", table->schema());
    const KeyMatcher matcher = bindKeys(node, table->schema());
    const FetchedFields fields(node["fields"], table->schema(), table->title());
    const MatchChooser chooser(node, *table, fields);
    Schema added = fields.schema();
    if (chooser.rule() == MatchChooser::Rule::List)
        added.push_back({"lookup_rows", {Type::Json}});
    const Merge merge(node, node.input(), added, {mergePolicyOf(node)});
    node.setOutput("out", merge.schema());

    const std::string& strategy = node["strategy"].text();
    const std::string& onFailure = node["onFailure"].text();
    const auto plan = std::make_shared<LookupPlan>(
        LookupPlan{.table = table,
                   .matcher = matcher,
                   .fields = fields,
                   .chooser = chooser,
                   .merge = merge,
                   .keyColumns = bindFetching(node, *table, matcher),
                   .strategy = strategy == "auto"      ? Strategy::Auto
                               : strategy == "batch"   ? Strategy::Batch
                               : strategy == "preload" ? Strategy::Preload
                                                       : Strategy::PerKey,
                   .onMiss = onFailure == "emit"   ? OnMiss::Emit
                             : onFailure == "drop" ? OnMiss::Drop
                                                   : OnMiss::Error,
                   .cacheWithinRun = node["cacheWithinRun"].isTrue(),
                   .cacheSize = static_cast<size_t>(node["cacheSize"].toInt()),
                   .bloomFilter = node["bloomFilter"].isTrue(),
                   .bloomFilterSize = static_cast<size_t>(node["bloomFilterSize"].toInt())});
    for (const std::vector<std::string>& lines : {table->decisions(), matcher.explanation()}) {
        for (const std::string& line : lines)
            node.explain(line);
    }

    if (const std::any lent = node.service("cache"); lent.has_value()) {
        StoredLayout layout{{}, matcher.parts().size()};
        for (const size_t column : fields.columns())
            layout.columns.push_back(table->schema()[column]);
        plan->savedAnswers = {std::any_cast<const AnswerStore&>(lent), shapeOfAnswers(node, *plan), layout};
        node.explain("first asks the cache store " + plan->savedAnswers->store.name);
    }
    return {[plan](RunContext& run) { return startLookup(plan, run); }};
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
            .whenErrorWired = Json::object({{"onFailure", "error"}})};
}

}
