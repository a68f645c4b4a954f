#include "spark/placement.h"

#include "nodes/write/refusing_sink.h"
#include "plugins/process/process_node.h"
#include "runtime/text/utf8.h"
#include "spark/file_pieces.h"
#include "spark/schema_json.h"

#include <algorithm>

namespace rowflow::spark {
namespace {

constexpr const char* endlessRows = "it reads a stream, whose rows never end, and a job needs all of them";

std::string refusalFor(std::string_view obstacle) {
    return fmt::format("it cannot run on Spark: {}. Run the flow without --spark.", obstacle);
}

bool isAmong(const PlannedNode& node, std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, node.type->type) > 0;
}

bool treatsRowsApart(const PlannedNode& node) {
    // By name, since a native plugin has its own copy of `batchWise`.
    const std::string_view batchWiseStart = batchWise({}).start.target_type().name();
    const BoundNode& bound = *node.bound;
    return isAmong(node, {"lookup", "compute", "filter", "select", "unnest"}) ||
           (node.inputWires.size() == 1 && !bound.sequential &&
            (isProcessNode(bound) || bound.start.target_type().name() == batchWiseStart));
}

/// The Limits, and what they would stop early. In tasks those nodes would go on, and fail for rows that do
/// not count.
std::vector<bool> stoppedByLimits(const Plan& plan) {
    std::vector<bool> stopped(plan.nodes.size());
    for (size_t index = plan.nodes.size(); index-- > 0;) {
        const PlannedNode& node = plan.nodes[index];
        std::vector<bool> readers;
        for (size_t port = 0; port < node.type->notifyPort(); ++port) {
            for (const size_t wire : node.outputs[port].wires)
                readers.push_back(stopped[plan.wires[wire].to]);
        }
        const bool readsAll = isAmong(node, {"sort", "aggregate"}) ||
                              (isAmong(node, {"distinct"}) && !node.settings["orderBy"].text().empty());
        stopped[index] = node.bound->mayHaveEnough ||
                         (!readsAll && !readers.empty() && std::ranges::count(readers, false) == 0);
    }
    return stopped;
}

/// A writer's error rows could not be sent on from the tasks that make its text.
bool setsRowsAside(const PlannedNode& node) {
    return !node.outputs[node.type->errorPort()].wires.empty();
}

Placement sharedPlacement(const PlannedNode& node) {
    return isAmong(node, {"join", "aggregate", "distinct"}) ? Placement::ByKey
           : isAmong(node, {"sort"})                        ? Placement::Sort
           : isAmong(node, {"union"})                       ? Placement::Union
                                                            : Placement::RowWise;
}

std::string obstacleIn(const Plan& plan, const PlannedNode& node, Placement placement) {
    if (node.onStream && node.inputWires.empty())
        return endlessRows;
    if (placement == Placement::Driver)
        return {};
    const std::string store = "a cache store is a file of one machine, which tasks cannot share";
    if (isAmong(node, {"cache"}))
        return store;
    for (const size_t index : node.inputWires) {
        const Wire& wire = plan.wires[index];
        const PlannedNode& feeder = plan.nodes[wire.from];
        if (node.type->inputs[wire.toPort].kind == PortKind::Service)
            return fmt::format("it uses {}, and {}", feeder.title(),
                               isAmong(feeder, {"cache"}) ? store : "tasks cannot share what that lends");
        for (const Field& field : *feeder.outputs[wire.fromPort].schema) {
            if (!canDescribe(field.type))
                return fmt::format("only its connection knows how to compare the column {}",
                                   inQuotes(field.name));
        }
    }
    if (placement == Placement::RowWise && !treatsRowsApart(node))
        return isProcessNode(*node.bound) ? "its plugin is not declared \"parallel\", so it needs all rows"
                                          : "it may keep something from row to row, so it needs all rows";
    return {};
}

}

Environment refusingStreams(Environment environment) {
    environment.onStream = [](const std::string&, bool) { throw FlowError("{}", refusalFor(endlessRows)); };
    return environment;
}

std::vector<Placement> placeNodes(const Plan& plan, std::vector<Problem>& problems) {
    const std::vector<bool> stopped = stoppedByLimits(plan);
    std::vector<bool> limited;
    std::vector<Placement> placements;
    for (const PlannedNode& node : plan.nodes) {
        const auto allInputs = [&](const auto& holds) {
            return !node.inputWires.empty() && std::ranges::all_of(node.inputWires, [&](size_t wire) {
                return holds(plan.wires[wire].from);
            });
        };
        limited.push_back(node.bound->mayHaveEnough ||
                          allInputs([&](size_t from) -> bool { return limited[from]; }));
        Placement placement = sharedPlacement(node);
        if (node.phase > 0 || stopped[placements.size()] || limited.back())
            placement = Placement::Driver;
        else if (node.inputWires.empty())
            placement = filesReadBy(node) ? Placement::Files : Placement::Driver;
        else if (node.type->role == Role::Sink)
            placement = fileSinkOf(*node.bound) && !setsRowsAside(node) &&
                                allInputs([&](size_t from) { return placements[from] != Placement::Driver; })
                            ? Placement::FileSink
                            : Placement::Driver;
        placements.push_back(placement);
        if (const std::string obstacle = obstacleIn(plan, node, placement); !obstacle.empty())
            problems.push_back({node.id, "", node.title() + ": " + refusalFor(obstacle)});
    }
    return placements;
}

}
