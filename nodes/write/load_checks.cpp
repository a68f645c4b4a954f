#include "nodes/write/load_checks.h"

#include "connections/sparse_table.h"
#include "nodes/column_origin.h"
#include "nodes/read/table_source.h"
#include "nodes/traits/sources.h"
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

/// What feeds the node, by wires or through a table or a file that a source reads after its writer.
std::vector<bool> originsOf(const Plan& plan, size_t node) {
    std::vector<bool> feeds = upstreamOf(plan, {node});
    for (size_t before = 0; before != markedIn(feeds).size();) {
        std::vector<size_t> starts = markedIn(feeds);
        before = starts.size();
        for (size_t index = 0; index < feeds.size(); ++index) {
            const PlannedNode& earlier = plan.nodes[index];
            const bool passesOnOrder =
                earlier.type && earlier.type->role != Role::Transform && earlier.inputWires.empty();
            if (feeds[index] && passesOnOrder)
                std::ranges::copy(earlier.after, std::back_inserter(starts));
        }
        feeds = upstreamOf(plan, starts);
    }
    return feeds;
}

}

void refuseOnlyNewRows(const BindContext& node) {
    if (const auto source = resumingSourceOf(node.plan(), node.position()))
        throw SettingError("mode",
                           fmt::format("\"{}\" would delete the rows of earlier runs, which {} does not give "
                                       "again. Use \"append\" or \"upsert\"{}.",
                                       node["mode"].text(), source->title, source->otherRemedy));
    for (const size_t index : markedIn(upstreamOf(node.plan(), {node.position()}))) {
        if (const PlannedNode& earlier = node.plan().nodes[index]; earlier.isSkipped)
            throw RunError("{} has no rows today, so \"{}\" would delete those of its earlier runs. Use "
                           "\"upsert\", or run the flow when it has some.",
                           earlier.title(), node["mode"].text());
    }
}

/// Not refused, since the latest time of each key is right, and so is a total that adds the stored one.
void warnOfPartialTotals(BindContext& node) {
    const Plan& plan = node.plan();
    const std::vector<bool> feeds = upstreamOf(plan, {node.position()});
    for (size_t index = 0; index < feeds.size(); ++index) {
        const PlannedNode& totals = plan.nodes[index];
        if (!feeds[index] || totals.phase != node.planned().phase || !totals.bound ||
            !totals.bound->properties.givesTotals)
            continue;
        if (const auto source = resumingSourceOf(plan, index))
            return node.warn(
                fmt::format("{} sums up only the new rows of {}, so \"{}\" overwrites the totals "
                            "of earlier runs. Use \"append\" and add them up in the database{}.",
                            totals.title(), source->title, node["mode"].text(), source->otherRemedy));
    }
}

std::string refusalOfAbsentKeys(const BindContext& node, const std::vector<size_t>& keys) {
    if (node["absentKeys"].text() == "null")
        return {};
    for (size_t column = 0; column < node.input().size(); ++column) {
        const std::optional<ColumnOrigin> origin = originOfInput(node.plan(), node.position(), column);
        if (!origin || std::ranges::count(keys, column) > 0)
            continue;
        const PlannedNode& source = node.plan().nodes[origin->node];
        const auto* start = findTrait<TableSourceStart>(source);
        const auto* records = start ? dynamic_cast<const SparseTable*>(start->table.get()) : nullptr;
        if (records && records->isSometimesAbsent(origin->column))
            return fmt::format("some records of {} lack {}, and \"{}\" would write NULL over its stored "
                               "value. If that is meant, set \"absentKeys\" to \"null\". If not, fetch the "
                               "stored value with a Lookup, and use COALESCE.",
                               source.title(), inQuotes(node.input()[column].name), node["mode"].text());
    }
    return {};
}

std::vector<std::string> sourcesIn(const std::string& resource, const BindContext& node) {
    const Plan& plan = node.plan();
    const std::vector<bool> feeds = upstreamOf(plan, {node.position()});
    std::vector<std::string> tables;
    for (size_t index = 0; index < feeds.size(); ++index) {
        const PlannedNode& source = plan.nodes[index];
        if (feeds[index] && std::ranges::count(source.reads, resource) > 0)
            tables.push_back(source.settings["table"].text());
    }
    return tables;
}

std::map<size_t, std::optional<std::vector<size_t>>> keysOfErrorRowsBefore(const BindContext& node,
                                                                           std::vector<size_t> keys) {
    const Plan& plan = node.plan();
    std::map<size_t, std::optional<std::vector<size_t>>> found;
    for (const size_t index : markedIn(originsOf(plan, node.position()))) {
        const PlannedNode& earlier = plan.nodes[index];
        if (index != node.position() &&
            (!earlier.outputs[earlier.type->errorPort()].wires.empty() || findTrait<InnerErrorRows>(earlier)))
            found[index];
    }
    // Error rows have the columns of their node's first input.
    for (size_t index = node.position();;) {
        const std::vector<size_t>& wires = plan.nodes[index].inputWires;
        const auto first =
            std::ranges::find_if(wires, [&](size_t wire) { return plan.wires[wire].input == 0; });
        if (first == wires.end() || plan.wires[*first].fromPort != 0)
            return found;
        index = plan.wires[*first].from;
        const Lineage& lineage = plan.nodes[index].bound.value().properties.lineage;
        for (size_t& key : keys) {
            const std::optional<InputColumn> origin = key < lineage.size() ? lineage[key] : std::nullopt;
            if (!origin || origin->input != 0)
                return found;
            key = origin->column;
        }
        if (found.contains(index))
            found[index] = keys;
    }
}

}
