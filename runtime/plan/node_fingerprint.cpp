#include "runtime/plan/node_fingerprint.h"

#include "runtime/plan/bind_context.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Whether the value names something whose content only a run finds: a file that the node has not stamped,
/// or whatever each row chooses.
bool leadsToUnknown(const Setting& setting, const Json& value, bool hasStamps) {
    const auto inPart = [&](const Setting& part, const Json& inner) {
        return leadsToUnknown(part, inner, hasStamps);
    };
    switch (setting.kind) {
    case SettingKind::InputFile:
        return !value.isNull() && !hasStamps;
    case SettingKind::List:
        return std::ranges::any_of(value.items(),
                                   [&](const Json& item) { return inPart(setting.parts.front(), item); });
    case SettingKind::Record:
        return std::ranges::any_of(setting.parts,
                                   [&](const Setting& part) { return inPart(part, value[part.key]); });
    default:
        return setting.perRow && value.isObject();
    }
}

}

std::optional<Fingerprint> fingerprintOfNode(const Plan& plan, const PlannedNode& node,
                                             const NodeDependencies& dependencies) {
    const NodeType& type = *node.type;
    if (!dependencies.areKnown || node.onStream || type.role == Role::Sink || !node.claims.empty() ||
        std::ranges::any_of(type.settings, [&](const Setting& setting) {
            return leadsToUnknown(setting, node.settings[setting.key], dependencies.hasFileStamps);
        }))
        return std::nullopt;
    std::vector<Json> parts{"node",
                            type.type,
                            node.settings,
                            Json::array(dependencies.facts),
                            node.outputs[type.errorPort()].wires.empty(),
                            plan.references->environment().sampleOnly};
    for (const size_t index : node.inputWires) {
        const Wire& wire = plan.wires[index];
        const PlannedNode& feeder = plan.nodes[wire.from];
        const PortKind kind = feeder.type->outputs[wire.fromPort].kind;
        // Events tell the time, and what is lent has a state of its own.
        if (!feeder.fingerprint || kind == PortKind::Notify || kind == PortKind::Service)
            return std::nullopt;
        // Error rows name their node.
        parts.push_back(Json::array({wire.toPort, asJson(*feeder.fingerprint), wire.fromPort,
                                     kind == PortKind::Error ? feeder.id : ""}));
    }
    return fingerprintOf(std::move(parts));
}

}
