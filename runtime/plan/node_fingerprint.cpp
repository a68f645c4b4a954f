#include "runtime/plan/node_fingerprint.h"

#include "runtime/plan/bind_context.h"

#include <xxhash.h>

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

Fingerprint fingerprintOfCells(const Batch& rows) {
    XXH128_hash_t digest{};
    for (const ColumnPtr& column : rows.columns) {
        for (size_t row = 0; row < rows.rows; ++row) {
            const std::string_view text = column->texts()[row];
            const uint64_t earlier = digest.high64;
            digest = XXH3_128bits_withSeed(text.data(), text.size(), digest.low64 + column->isNull(row));
            digest.high64 ^= earlier;
        }
    }
    return {digest.high64, digest.low64};
}

std::optional<Fingerprint> fingerprintOfNode(const Plan& plan, const PlannedNode& node,
                                             const NodeDependencies& dependencies) {
    const NodeType& type = *node.type;
    const Environment& environment = plan.references->environment();
    if (!dependencies.areKnown || (!dependencies.isRepeatable && !environment.epoch) || node.onStream ||
        node.isSkipped || (type.role == Role::Sink && !node.bound->startPreview) || !node.claims.empty() ||
        std::ranges::any_of(type.settings, [&](const Setting& setting) {
            return leadsToUnknown(setting, node.settings[setting.key], dependencies.hasFileStamps);
        }))
        return std::nullopt;
    Json settings = node.settings;
    if (std::ranges::count(ownSettingsOf(type), "description", &Setting::key) == 0)
        settings.remove("description");
    std::vector<Json> parts{"node",
                            type.type,
                            std::move(settings),
                            Json::array(dependencies.facts),
                            node.outputs[type.errorPort()].wires.empty(),
                            environment.sampleOnly,
                            environment.samplesFiles()};
    if (!dependencies.isRepeatable)
        parts.emplace_back(environment.epoch.value_or(0));
    for (const size_t index : node.inputWires) {
        const Wire& wire = plan.wires[index];
        const PlannedNode& feeder = plan.nodes[wire.from];
        const PortKind kind = feeder.type->outputs[wire.fromPort].kind;
        // Events tell the time, and what is lent has a state of its own.
        if (!feeder.fingerprint || kind == PortKind::Notify ||
            (kind == PortKind::Service && !environment.epoch))
            return std::nullopt;
        // Error rows name their node.
        parts.push_back(Json::array({wire.toPort, asJson(*feeder.fingerprint), wire.fromPort,
                                     kind == PortKind::Error ? feeder.id : ""}));
    }
    return fingerprintOf(std::move(parts));
}

}
