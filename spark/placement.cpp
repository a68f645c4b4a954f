#include "spark/placement.h"

#include "nodes/schema_json.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "nodes/write/file_sink.h"
#include "runtime/text/utf8.h"
#include "spark/file_pieces.h"

#include <algorithm>

namespace rowflow::spark {
namespace {

constexpr const char* endlessRows = "it reads a stream, whose rows never end, and a job needs all of them";

std::string refusalFor(std::string_view obstacle) {
    return fmt::format("it cannot run on Spark: {}. Run the flow without --spark.", obstacle);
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
        stopped[index] =
            node.bound->mayHaveEnough || (!node.bound->properties.needsAllInput && !readers.empty() &&
                                          std::ranges::count(readers, false) == 0);
    }
    return stopped;
}

/// A writer's error rows could not be sent on from the tasks that make its text.
bool setsRowsAside(const PlannedNode& node) {
    return !node.outputs[node.type->errorPort()].wires.empty();
}

/// Whether it has keys for each of its one or two inputs, and its rows can be put back in order.
bool canShuffleByKey(const Plan& plan, const PlannedNode& node) {
    const Properties& properties = node.bound->properties;
    if (!properties.partitionedBy || !properties.orderedBy.empty() || !findTrait<CarriesPositions>(node))
        return false;
    const std::vector<std::vector<std::string>>& keys = *properties.partitionedBy;
    return keys.size() == node.inputWires.size() && keys.size() <= 2 && !keys.front().empty() &&
           keys.front().size() == keys.back().size() &&
           std::ranges::all_of(node.inputWires,
                               [&](size_t wire) { return plan.wires[wire].input < keys.size(); });
}

/// For a node between others. Absent where its properties promise nothing.
std::optional<Placement> placementInTasks(const Plan& plan, const PlannedNode& node) {
    const Properties& properties = node.bound->properties;
    if (findTrait<NeedsOneTask>(node))
        return Placement::OneTask;
    if (properties.rowWise && !node.bound->sequential)
        return node.inputWires.size() == 1 ? Placement::RowWise : Placement::Stacked;
    if (findTrait<OnlySorts>(node) && node.inputWires.size() == 1)
        return Placement::ByRange;
    if (canShuffleByKey(plan, node))
        return Placement::ByKey;
    if (properties.partitionedBy || properties.needsAllInput)
        return Placement::OneTask;
    return std::nullopt;
}

std::string obstacleIn(const Plan& plan, const PlannedNode& node, std::optional<Placement> placement) {
    if (node.onStream && node.inputWires.empty())
        return endlessRows;
    if (!node.after.empty() || node.scope > 0 || node.isSkipped)
        return "its place in the order of the flow is more than its wires say";
    if (node.type->role == Role::Sink && node.type->errorPort() > 0 && !node.outputs.front().wires.empty())
        return "its rows would have to go back from the driver to the tasks";
    if (placement == Placement::Driver &&
        !(findTrait<NotDistributable>(node) && node.type->role == Role::Sink))
        return {};
    if (const auto* refusal = findTrait<NotDistributable>(node))
        return refusal->reason;
    for (const size_t index : node.inputWires) {
        const Wire& wire = plan.wires[index];
        const PlannedNode& feeder = plan.nodes[wire.from];
        if (node.type->inputs[wire.toPort].kind == PortKind::Service) {
            const auto* refusal = findTrait<NotDistributable>(feeder);
            return fmt::format("it uses {}, and {}", feeder.title(),
                               refusal ? refusal->reason : "tasks cannot share what that lends");
        }
        for (const Field& field : *feeder.outputs[wire.fromPort].schema) {
            if (!canDescribe(field.type))
                return fmt::format("only its connection knows how to compare the column {}",
                                   inQuotes(field.name));
        }
    }
    return placement ? "" : "it may keep something from row to row, so it needs all rows";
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
        std::optional<Placement> placement;
        if (node.phase > 0 || stopped[placements.size()] || limited.back())
            placement = Placement::Driver;
        else if (node.inputWires.empty())
            placement = filesReadBy(node) ? Placement::Files : Placement::Driver;
        else if (node.type->role == Role::Sink)
            placement = findTrait<FileSinkStart>(node) && !setsRowsAside(node) &&
                                allInputs([&](size_t from) { return placements[from] != Placement::Driver; })
                            ? Placement::FileSink
                            : Placement::Driver;
        else
            placement = placementInTasks(plan, node);
        placements.push_back(placement.value_or(Placement::OneTask));
        if (const std::string obstacle = obstacleIn(plan, node, placement); !obstacle.empty())
            problems.push_back({node.id, node.title(), refusalFor(obstacle)});
    }
    return placements;
}

}
