#include "runtime/plan/connection_set.h"

#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <utility>

namespace rowflow {

std::vector<std::string> ConnectionSet::ids() const {
    std::vector<std::string> all = outer_ ? outer_->ids() : std::vector<std::string>();
    for (const Json* connections : {&declared_, &references_.environment().connections}) {
        for (const Json::Member& member : connections->members()) {
            if (std::ranges::count(all, member.key) == 0)
                all.push_back(member.key);
        }
    }
    return all;
}

void ConnectionSet::checkReplacements(bool writes) const {
    const Json& given = references_.environment().connections;
    std::vector<std::string> own;
    for (const auto& [id, connection] : resolved_) {
        if (!given.has(id))
            own.push_back(id);
    }
    // One file may serve many flows, so an id that this one lacks is no fault by itself.
    size_t foreign = 0;
    for (const Json::Member& member : given.members()) {
        if (declared_.has(member.key) || resolved_.contains(member.key))
            continue;
        ++foreign;
        for (const std::string& id : own) {
            if (isNearlyEqual(member.key, id))
                throw FlowError(
                    "--connections has {0}, but the flow's connection is {1}, so it would use its "
                    "own. Correct the id, or add {1} to that file too.",
                    inQuotes(member.key), inQuotes(id));
        }
    }
    if (writes && !own.empty() && foreign > 0 && foreign == given.members().size())
        throw FlowError("--connections has {}, but none of the flow's ids, so it would write through its own "
                        "connections. Correct the id, or drop the option. {}",
                        inQuotes(given.members().front().key), suggestName(given.members().front().key, own));
}

std::vector<const ResolvedConnection*> ConnectionSet::takeUsed() {
    const std::lock_guard lock(usedMutex_);
    std::vector<const ResolvedConnection*> used =
        outer_ ? outer_->takeUsed() : std::vector<const ResolvedConnection*>();
    for (const std::string& id : std::exchange(used_, {})) {
        if (const auto found = resolved_.find(id); found != resolved_.end())
            used.push_back(&found->second);
    }
    return used;
}

const ResolvedConnection& ConnectionSet::resolve(const std::string& id) {
    {
        const std::lock_guard lock(usedMutex_);
        used_.insert(id);
    }
    if (const auto found = resolved_.find(id); found != resolved_.end())
        return found->second;
    const Environment& environment = references_.environment();
    const bool replaced = environment.connections.has(id);
    if (outer_ && (replaced || (!declared_.has(id) && std::ranges::count(outer_->ids(), id) > 0)))
        return outer_->resolve(id);
    if (!replaced && !declared_.has(id))
        throw FlowError("there is no connection {} under \"connections\". {}", inQuotes(id),
                        suggestName(id, ids()));
    try {
        Json config = replaced ? environment.connections[id] : declared_[id];
        const ConnectionType& type = registry_.connectionType(config["type"].text());
        if (!type.isLocal && !environment.trusted)
            throw RunError("connection {} is not used until you trust this flow.", inQuotes(id));
        config.remove("type");
        Json settings = resolveSettings(type.settings, config, references_,
                                        replaced ? environment.connectionsFolder : environment.folder);
        settings.set("type", type.type);
        ConnectionPtr connection = type.create(settings, environment);
        if (!type.isLocal && environment.wrapRemote)
            connection = environment.wrapRemote(std::move(connection), settings);
        return resolved_[id] = {std::move(connection), std::move(settings), type.kind};
    } catch (const FlowError& error) {
        throw FlowError(error.message().within("connection " + inQuotes(id)));
    }
}

}
