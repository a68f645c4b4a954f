#include "spark/shared_connections.h"

#include <algorithm>

namespace rowflow::spark {
namespace {

/// The settings that bound the requests under way.
constexpr const char* concurrencyKeys[] = {"concurrency", "maxConnections"};

bool mentions(const Json& settings, const std::string& id) {
    return (settings.isString() && settings.text() == id) ||
           std::ranges::any_of(settings.members(),
                               [&](const auto& member) { return mentions(member.value, id); });
}

bool choosesConnectionPerRow(const PlannedNode& node) {
    return std::ranges::any_of(node.type->settings, [&](const Setting& setting) {
        return setting.kind == SettingKind::Connection && node.settings[setting.key].isObject();
    });
}

/// Null if the stage does not use it. Empty if it is at fault, which a task reports if it matters.
Json settingsIfUsed(const JobState& job, size_t stage, const std::string& id) {
    const auto uses = [&](size_t index) {
        const PlannedNode& node = job.plan.nodes[index];
        // A table that a row chooses is opened only in the run, and may be a named lookup.
        const bool usesNamed = node.usesNamedLookups || !node.reads.empty();
        return mentions(node.settings, id) || choosesConnectionPerRow(node) ||
               (usesNamed && (mentions(job.flow.lookups, id) || mentions(job.flow.lookupServer, id)));
    };
    try {
        if (std::ranges::any_of(job.layout.stages[stage].nodes, uses))
            return job.plan.resources->connections.resolve(id).settings;
    } catch (const Error&) {
        return Json::object();
    }
    return {};
}

}

std::optional<size_t> mostTasksForConnections(const JobState& job, size_t stage) {
    std::optional<size_t> most;
    for (const std::string& id : job.plan.resources->connections.ids()) {
        const Json settings = settingsIfUsed(job, stage, id);
        for (const char* key : concurrencyKeys) {
            if (settings[key].isNumber())
                most = std::min<size_t>(most.value_or(SIZE_MAX), std::max<int64_t>(settings[key].toInt(), 1));
        }
    }
    return most;
}

Json connectionsOfTask(const JobState& job, size_t stage, const Json& declared) {
    constexpr double leastRate = 0.001;
    const auto tasks = static_cast<int64_t>(job.stages[stage].tasks);
    Json connections = Json::object();
    for (const auto& [id, config] : declared.members()) {
        const Json settings = settingsIfUsed(job, stage, id);
        if (settings.isNull())
            continue;
        Json& shared = connections.set(id, config);
        for (const char* key : concurrencyKeys) {
            if (settings[key].isNumber())
                shared.set(key, std::max<int64_t>(settings[key].toInt() / tasks, 1));
        }
        if (const double rate = settings["requestsPerSecond"].toDouble(); rate > 0)
            shared.set("requestsPerSecond", std::max(rate / static_cast<double>(tasks), leastRate));
    }
    return connections;
}

}
