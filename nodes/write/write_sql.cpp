#include "connections/resolve_connection.h"
#include "connections/sparse_table.h"
#include "expressions/column_sets.h"
#include "nodes/column_origin.h"
#include "nodes/read/table_source.h"
#include "nodes/table_settings.h"
#include "nodes/traits/sources.h"
#include "nodes/write/table_sink.h"
#include "runtime/plan/graph.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// A source that goes on where it left off.
struct ResumingSource {
    std::string title;
    /// Ends a sentence of advice.
    std::string otherRemedy;
};

std::optional<ResumingSource> resumingSourceOf(const Plan& plan, size_t node) {
    const std::vector<bool> feeds = upstreamOf(plan, {node});
    for (size_t index = 0; index < feeds.size(); ++index) {
        const PlannedNode& source = plan.nodes[index];
        if (!feeds[index] || source.phase != plan.nodes[node].phase || !source.bound ||
            !source.bound->properties.resumesFromBookmark)
            continue;
        const auto* setting = findTrait<BookmarkSetting>(source);
        return ResumingSource{source.title(),
                              setting ? fmt::format(", or remove its \"{}\"", setting->key) : ""};
    }
    return std::nullopt;
}

size_t positionOf(const BindContext& node) {
    return node.plan().findNode(node.planned().id).value_or(0);
}

void refuseOnlyNewRows(const BindContext& node) {
    if (const auto source = resumingSourceOf(node.plan(), positionOf(node)))
        throw SettingError(
            "mode", fmt::format("\"replace\" would delete the rows of earlier runs, which {} does not give "
                                "again. Use \"append\" or \"upsert\"{}.",
                                source->title, source->otherRemedy));
}

/// Not refused, since the latest time of each key is right, and so is a total that adds the stored one.
void warnOfPartialTotals(BindContext& node) {
    const Plan& plan = node.plan();
    const std::vector<bool> feeds = upstreamOf(plan, {positionOf(node)});
    for (size_t index = 0; index < feeds.size(); ++index) {
        const PlannedNode& totals = plan.nodes[index];
        if (!feeds[index] || totals.phase != node.planned().phase || !totals.bound ||
            !totals.bound->properties.givesTotals)
            continue;
        if (const auto source = resumingSourceOf(plan, index))
            return node.warn(
                fmt::format("{} sums up only the new rows of {}, so \"upsert\" overwrites the totals "
                            "of earlier runs. Use \"append\" and add them up in the database{}.",
                            totals.title(), source->title, source->otherRemedy));
    }
}

/// Empty unless some records lack a key that the upsert writes. They may mean "no value" or "no change".
std::string refusalOfAbsentKeys(const BindContext& node, const WriteRequest& request) {
    if (request.mode != WriteMode::Upsert || node["absentKeys"].text() == "null")
        return {};
    for (size_t column = 0; column < request.columns.size(); ++column) {
        const std::optional<ColumnOrigin> origin = originOfInput(node.plan(), positionOf(node), column);
        if (!origin || std::ranges::count(request.keys, column) > 0)
            continue;
        const PlannedNode& source = node.plan().nodes[origin->node];
        const auto* start = findTrait<TableSourceStart>(source);
        const auto* records = start ? dynamic_cast<const SparseTable*>(start->table.get()) : nullptr;
        if (records && records->isSometimesAbsent(origin->column))
            return fmt::format("some records of {} lack {}, and \"upsert\" would write NULL over its stored "
                               "value. If that is meant, set \"absentKeys\" to \"null\". If not, fetch the "
                               "stored value with a Lookup, and use COALESCE.",
                               source.title(), inQuotes(request.columns[column].name));
    }
    return {};
}

/// The tables of `resource` that the node's rows come from, each empty for a query.
std::vector<std::string> sourcesIn(const std::string& resource, const BindContext& node) {
    const Plan& plan = node.plan();
    const std::vector<bool> feeds = upstreamOf(plan, {plan.findNode(node.planned().id).value_or(0)});
    std::vector<std::string> tables;
    for (size_t index = 0; index < feeds.size(); ++index) {
        const PlannedNode& source = plan.nodes[index];
        if (feeds[index] && std::ranges::count(source.reads, resource) > 0)
            tables.push_back(source.settings["table"].text());
    }
    return tables;
}

BoundNode bindWriteSql(BindContext& node) {
    const std::string& mode = node["mode"].text();
    if (mode == "replace") {
        node.needsEnd("\"replace\" swaps in the new rows only at the end. Use \"append\" or \"upsert\".");
        refuseOnlyNewRows(node);
    }
    if (mode == "upsert")
        warnOfPartialTotals(node);
    WriteRequest request{node["schema"].text(), node["table"].text(),
                         mode == "append"    ? WriteMode::Append
                         : mode == "replace" ? WriteMode::Replace
                                             : WriteMode::Upsert,
                         node.input()};
    // An empty list in JSON has no columns, and so no keys either.
    if (request.columns.empty() && request.mode == WriteMode::Upsert) {
        request.mode = WriteMode::Append;
    } else {
        request.keys = listedColumns(node, node["keys"], "keys", node.input());
    }

    const ConnectionPtr connection = resolveConnection(node, "connectionId").connection;
    connection->checkWrite(request);
    node.writes(connection->resource());
    std::vector<std::string> sources;
    if (request.mode == WriteMode::Replace) {
        sources = sourcesIn(connection->resource(), node);
        inSetting("table", [&] {
            node.claim(fmt::format("{}\n{}\n{}", connection->resource(), request.schema, request.table),
                       "replacing " + inQuotes(request.table));
        });
    }
    node.explain(fmt::format("writes table {} ({})", inQuotes(request.table), mode));
    BoundNode sink = bindTableSink(connection, request, sources, refusalOfAbsentKeys(node, request));
    sink.streams = true;
    if (request.mode == WriteMode::Upsert)
        sink.properties.traits.add(UpsertKeys{request.keys});
    return sink;
}

}

NodeType writeSqlNode() {
    return {
        .type = "writeSql",
        .title = "Write SQL",
        .category = "Write",
        .summary = "Writes rows into a table, in one transaction, and creates the table if need be.",
        .role = Role::Sink,
        .inputs = {{"in", "The rows to write."}},
        .settings =
            Settings{connectionSetting("connectionId", "The database to write to.")} +
            tableSettings("connectionId", "The table to write to.", true) +
            Settings{
                {.key = "mode",
                 .kind = SettingKind::Choice,
                 .label = "Mode",
                 .help =
                     "`append` adds the rows. `replace` first deletes the old ones, and keeps the table's "
                     "indexes. `upsert` updates the rows with the same `keys` and adds the rest.",
                 .defaultValue = "append",
                 .choices = {"append", "replace", "upsert"},
                 .choiceLabels = {"Add the rows", "Replace all rows", "Update or add"}},
                {.key = "keys",
                 .kind = SettingKind::List,
                 .label = "Keys",
                 .help = "The columns that identify a row.",
                 .required = true,
                 .onlyWhen = {{"mode", {"upsert"}}},
                 .parts = {{.kind = SettingKind::Column, .takesSets = true}}},
                {.key = "absentKeys",
                 .kind = SettingKind::Choice,
                 .label = "Keys that a record lacks",
                 .help = "A key that some JSON records lack may mean no value or no change, so the run "
                         "fails. `null` writes NULL over the stored value.",
                 .defaultValue = "fail",
                 .advanced = true,
                 .choices = {"fail", "null"},
                 .onlyWhen = {{"mode", {"upsert"}}}}},
        .bind = bindWriteSql,
        .keywords = {"insert", "upsert", "table output", "database", "postgresql", "mysql", "sqlite",
                     "odbc"}};
}

}
