#include "spark/job_plan.h"

#include "runtime/plan/needed_columns.h"
#include "spark/placement.h"

#include <algorithm>

namespace rowflow::spark {
namespace {

class StageCutter {
public:
    StageCutter(const Plan& plan, std::vector<Placement> placements, JobPlan& job)
        : plan_(plan), placements_(std::move(placements)), job_(job) {}

    void place(size_t node) {
        const size_t stage = stageFor(node);
        job_.stageOf.push_back(stage);
        if (stage != onDriver)
            job_.stages[stage].nodes.push_back(node);
    }

    /// Once all are placed.
    void gather(size_t index) {
        const PlannedNode& node = plan_.nodes[index];
        if (placements_[index] == Placement::FileSink)
            connect({Route::Formatted, index, 0, job_.stageOf[index], onDriver});
        const auto endsOnDriver = [&](size_t wire) { return job_.stageOf[plan_.wires[wire].to] == onDriver; };
        for (size_t port = 0; job_.stageOf[index] != onDriver && port < node.type->notifyPort(); ++port) {
            if (std::ranges::any_of(node.outputs[port].wires, endsOnDriver) ||
                (port == node.type->errorPort() && countsErrors(node)))
                connect({Route::Gathered, index, port, stageInOrder(index, port), onDriver});
        }
    }

private:
    size_t stageFor(size_t node) {
        const std::vector<size_t>& wires = plan_.nodes[node].inputWires;
        switch (placements_[node]) {
        case Placement::Driver:
            return onDriver;
        case Placement::RowWise:
        case Placement::FileSink:
            return stageFeeding(wires.front());
        case Placement::ByRange: {
            const size_t waiting =
                carry(Route::Sampled, wires.front(), stageFeeding(wires.front()), newStage());
            return carry(Route::Ranged, wires.front(), waiting, newStage());
        }
        default: {
            const size_t stage = newStage();
            job_.stages[stage].hasOneTask = placements_[node] == Placement::OneTask;
            for (const size_t wire : wires)
                carry(placements_[node] == Placement::ByKey ? Route::Hashed : Route::Spread, wire,
                      stageFeeding(wire), stage);
            return stage;
        }
        }
    }

    size_t stageFeeding(size_t index) {
        const Wire& wire = plan_.wires[index];
        return job_.stageOf[wire.from] == onDriver ? carry(Route::Staged, index, onDriver, newStage())
                                                   : stageInOrder(wire.from, wire.fromPort);
    }

    /// The stage that has the rows of this port in their order.
    size_t stageInOrder(size_t node, size_t port) {
        if (placements_[node] != Placement::ByKey)
            return job_.stageOf[node];
        const auto [restored, isNew] = restored_.try_emplace({node, port});
        if (isNew) {
            restored->second = newStage();
            connect({Route::Restored, node, port, job_.stageOf[node], restored->second});
        }
        return restored->second;
    }

    size_t newStage() {
        job_.stages.emplace_back();
        return job_.stages.size() - 1;
    }

    size_t carry(Route route, size_t wire, size_t from, size_t to) {
        connect({route, plan_.wires[wire].from, plan_.wires[wire].fromPort, from, to, wire});
        return to;
    }

    void connect(const Exchange& exchange) {
        if (exchange.from != onDriver)
            job_.stages[exchange.from].outputs.push_back(job_.exchanges.size());
        if (exchange.to != onDriver)
            job_.stages[exchange.to].inputs.push_back(job_.exchanges.size());
        job_.exchanges.push_back(exchange);
    }

    const Plan& plan_;
    std::vector<Placement> placements_;
    JobPlan& job_;
    std::map<std::pair<size_t, size_t>, size_t> restored_;
};

}

bool countsErrors(const PlannedNode& node) {
    return !node.settings["maxErrors"].isNull() && !node.outputs[node.type->errorPort()].wires.empty();
}

ColumnSet JobPlan::columnsOf(const Plan& plan, const Exchange& exchange) const {
    if (!exchange.wire)
        return needed[exchange.node].outputs[exchange.port];
    const Wire& wire = plan.wires[*exchange.wire];
    return needed[wire.to].inputs[wire.input];
}

JobPlan cutIntoStages(const Plan& plan, bool rewrites) {
    JobPlan job;
    StageCutter cutter(plan, placeNodes(plan, job.problems), job);
    if (!job.problems.empty())
        return job;
    // Putting error rows in order, or counting them, uses some of their columns, and that takes whole rows.
    std::vector<PortName> errorPorts;
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        cutter.place(index);
        if (const PlannedNode& node = plan.nodes[index];
            job.stageOf[index] != onDriver && !node.outputs[node.type->errorPort()].wires.empty())
            errorPorts.push_back({node.id, "error"});
    }
    for (size_t index = 0; index < plan.nodes.size(); ++index)
        cutter.gather(index);
    job.needed = neededColumns(plan, rewrites, errorPorts);
    return job;
}

}
