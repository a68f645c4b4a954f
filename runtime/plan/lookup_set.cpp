#include "runtime/plan/lookup_set.h"

#include "runtime/plan/flow_resources.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// Runs `step`, and puts `owner` before the message of its failure, which loses its secrets.
template <class Step>
auto onBehalfOf(const std::string& owner, const References& references, Step step) {
    try {
        return step();
    } catch (const FlowError& error) {
        throw FlowError(references.redactMessage(error.message()).within(owner));
    } catch (const Error& error) {
        throw RunError("{}: {}", owner, references.redact(error.what()));
    }
}

}

const NamedLookups* LookupSet::server() const {
    if (server_ || declaredServer_.members().empty())
        return server_.get();
    const Environment& environment = resources_.references.environment();
    if (!environment.trusted)
        throw RunError("the lookup server is not used until you trust this flow.");
    const LookupServerType& type = resources_.registry.lookupServer;
    server_ = onBehalfOf("\"lookupServer\"", resources_.references, [&] {
        return type.connect(
            resolveSettings(type.settings, declaredServer_, resources_.references, environment.folder),
            environment);
    });
    return server_.get();
}

std::vector<std::string> LookupSet::names() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> all;
    for (const Json::Member& member : declared_.members())
        all.push_back(member.key);
    for (std::string& name : server() ? server_->names() : std::vector<std::string>()) {
        if (!declared_.has(name))
            all.push_back(std::move(name));
    }
    return all;
}

NamedLookup LookupSet::get(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    const auto [entry, isNew] = outcomes_.try_emplace(name);
    Outcome& outcome = entry->second;
    if (isNew) {
        try {
            outcome.lookup = load(name);
        } catch (const Stopped&) {
            outcomes_.erase(entry);
            throw;
        } catch (...) {
            outcome.failure = std::current_exception();
        }
    }
    if (outcome.failure)
        std::rethrow_exception(outcome.failure);
    if (!outcome.lookup.map)
        throw FlowError("the named lookup {} is made from itself. Give it another source.", inQuotes(name));
    used_.insert(name);
    return outcome.lookup;
}

NamedLookup LookupSet::load(const std::string& name) const {
    const std::string title = "named lookup " + inQuotes(name);
    if (declared_.has(name))
        return onBehalfOf(title, resources_.references, [&] { return loadOwn(declared_[name]); });

    const std::vector<std::string> known = onBehalfOf(title, resources_.references, [&] { return names(); });
    if (!server_ && known.empty())
        throw FlowError("there is no {}. Add it under the flow's \"lookups\".", title);
    if (!server_)
        throw FlowError("there is no {}. {}", title, suggestName(name, known));
    // Only the server can tell a name that it lacks from one that it cannot be asked for.
    return onBehalfOf(title, resources_.references, [&] {
        try {
            return server_->get(name);
        } catch (const FlowError& error) {
            throw FlowError("{} {}", error.what(), known.empty() ? "" : suggestName(name, known));
        }
    });
}

NamedLookup LookupSet::loadOwn(Json config) const {
    if (!config["type"].isString())
        throw FlowError("it needs a \"type\", as in {{\"type\": \"map\", \"map\": {{\"FR\": \"France\"}}}}.");
    const LookupType& type = resources_.registry.lookupType(config["type"].text());
    config.remove("type");
    References& references = resources_.references;
    return type.load(resolveSettings(type.settings, config, references, references.environment().folder),
                     resources_);
}

std::map<std::string, NamedLookup> LookupSet::takeUsed() {
    const std::lock_guard lock(mutex_);
    std::map<std::string, NamedLookup> used;
    for (const std::string& name : std::exchange(used_, {}))
        used[name] = outcomes_.at(name).lookup;
    return used;
}

}
