#include "runtime/plan/stream_rules.h"

#include <algorithm>

namespace rowflow {
namespace {

void checkEventInputs(const Plan& plan, const PlannedNode& node) {
    for (const size_t index : node.inputWires) {
        const Wire& wire = plan.wires[index];
        const PlannedNode& feeder = plan.nodes[wire.from];
        const bool isEvents = wire.fromPort == feeder.type->notifyPort();
        if (!isEvents && !(feeder.onStream && feeder.phase > 0))
            throw FlowError("it gets both events from \"notify\" and the rows of {}, which a stream does not "
                            "allow. Give each a node of its own.",
                            feeder.title());
    }
}

void checkOnlyLastInputIsEndless(const Plan& plan, const PlannedNode& node) {
    for (size_t position = 0; position + 1 < node.inputWires.size(); ++position) {
        const Wire& wire = plan.wires[node.inputWires[position]];
        if (!isEndless(plan, wire))
            continue;
        const Port& port = node.type->inputs[wire.toPort];
        if (port.many)
            throw FlowError("it reads its inputs one after another, and that from {} is a stream, which has "
                            "no end. Only the last edge may be a stream.",
                            plan.nodes[wire.from].title());
        throw FlowError("it reads all of \"{}\" first, and that is a stream, which has no end. Only \"{}\" "
                        "may be a stream.",
                        port.name, node.type->inputs[plan.wires[node.inputWires.back()].toPort].name);
    }
}

}

bool hasLiveEvents(const PlannedNode& node) {
    const Json& policy = node.settings["notify"];
    return node.onStream && node.phase == 0 &&
           (std::ranges::count(policy["on"].items(), Json("rowErrors")) > 0 ||
            std::ranges::count(policy["on"].items(), Json("warning")) > 0 ||
            !policy["minMatchRate"].isNull());
}

bool isEndless(const Plan& plan, const Wire& wire) {
    const PlannedNode& feeder = plan.nodes[wire.from];
    return wire.fromPort == feeder.type->notifyPort() ? hasLiveEvents(feeder) : feeder.onStream;
}

std::optional<size_t> lateKeysOn(const Plan& plan, const Wire& wire) {
    const PlannedNode& feeder = plan.nodes[wire.from];
    const bool isErrors = wire.fromPort == feeder.type->errorPort();
    if (feeder.inputWires.empty())
        return isErrors ? std::nullopt : std::optional(wire.from);
    return feeder.bound && feeder.bound->dropsLateKeys && !isErrors ? std::nullopt : feeder.lateKeysFrom;
}

void checkFitsStream(const Plan& plan, const PlannedNode& node, const BoundNode& bound) {
    if (node.inputWires.empty())
        return;
    if (node.phase > 0)
        checkEventInputs(plan, node);
    else
        checkOnlyLastInputIsEndless(plan, node);
    if (!bound.streams)
        throw FlowError("its rows are a stream, which has no end, and it {} only at the end. Remove it, or "
                        "read the source without a stream.",
                        node.type->role == Role::Sink ? "saves them" : "may finish its work");
    for (size_t port = 0; port < node.outputs.size(); ++port) {
        if (const Port& declared = node.type->outputs[port];
            declared.needsAllRows && !node.outputs[port].wires.empty())
            throw FlowError("its rows are a stream, which has no end, and those for \"{}\" are known only at "
                            "the end. Remove that port's edge.",
                            declared.name);
    }
}

}
