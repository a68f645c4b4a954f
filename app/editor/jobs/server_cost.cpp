#include "app/editor/jobs/server_cost.h"

#include "app/editor/model/wording.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "planner/traits.h"

namespace rowflow {
namespace {

QString costOfReading(const PlannedNode& node, const Table& table) {
    const std::optional<uint64_t> rows = table.estimatedRows();
    return QString("%1 reads %2 of %3%4.")
        .arg(toQt(node.name), node.rewrites.empty() ? "all" : "the filtered part", toQt(table.title()),
             rows                       ? ", which has about " + counted(*rows, "row")
             : node.reach == Reach::Api ? ", with a request for each page"
                                        : ", whose size is not known");
}

QString costOfAsking(const Plan& plan, const PlannedNode& node, const LookupPlan& lookup) {
    const Wire& input = plan.wires[node.inputWires.back()];
    const std::shared_ptr<const NodeReport> before = keptReportOf(plan, input.from);
    const QString start = toQt(node.name) + " asks " + toQt(lookup.tableTitle);
    if (!lookup.table)
        return start + " for each key.";
    const Table& table = *lookup.table->table;
    if (lookup.table->keyColumns.empty())
        return costOfReading(node, table);
    const uint64_t perRequest = std::max<size_t>(table.mostKeysPerFetch(lookup.table->keyColumns.size()), 1);
    if (!before)
        return start + " for each key, " + groupedNumber(perRequest) + " to a request.";
    const char* effect = table.fetchMayHaveEffect() ? " Its requests may change something there." : "";
    const uint64_t rows = before->counts.outputs[input.fromPort];
    return start + " for the keys of " + counted(rows, "row") + ", in up to " +
           counted((rows + perRequest - 1) / perRequest, "request") + '.' + effect;
}

}

QString costOfServers(const KeepingRun& run) {
    QStringList sentences;
    for (const size_t index : run.remoteNodes()) {
        const PlannedNode& node = run.plan().nodes[index];
        const Traits traits = node.bound ? node.bound->properties.traits : Traits();
        if (const auto* scan = traits.find<ScansTable>())
            sentences << costOfReading(node, *scan->table);
        else if (const auto* lookup = traits.find<std::shared_ptr<const LookupPlan>>())
            sentences << costOfAsking(run.plan(), node, **lookup);
        else
            sentences << toQt(node.name) +
                             (node.inputWires.empty() ? " reads all its rows." : " is given all rows.");
    }
    return sentences.join(' ');
}

}
