#include "app/serve/module/lookup_catalogue.h"

#include "app/serve/module/exchange.h"
#include "nodes/named_lookups/served_tier.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

constexpr size_t mostLookups = 10'000;
constexpr size_t longestName = 255;
constexpr auto shortestPoll = 20ms;
/// So that a script which posts a small table and then reads it need not poll.
constexpr auto waitForFirstLoad = 3s;
/// A reload that changes nothing is written down only this often.
constexpr auto saveInterval = 60s;

std::string titleOf(const std::string& tier, const std::string& id) {
    return fmt::format("Lookup {} of the tier {}", inQuotes(id), inQuotes(tier));
}

void checkName(const std::string& name) {
    const auto isControl = [](char c) { return static_cast<unsigned char>(c) < ' '; };
    if (name.empty() || name.size() > longestName || name == "." || name == ".." ||
        std::ranges::any_of(name, isControl) || firstInvalidUtf8(name))
        throw FlowError(
            "a name is 1 to {} bytes of UTF-8 without control characters, and not \".\" or \"..\".",
            longestName);
}

}

std::string ServedLookup::problem() const {
    constexpr int64_t graceMs = 10'000;
    const bool isOverdue =
        entries.json && spec->pollMs() > 0 &&
        millisecondsNow() - entries.loadedMs > spec->pollMs() + 2 * entries.tookMs + graceMs;
    if (!error.empty() || !isOverdue)
        return error;
    return fmt::format("its reload is overdue, and is still waiting for the connection {}.",
                       inQuotes(spec->connectionId()));
}

const ServedLookup* findLookup(const Tiers& tiers, const std::string& tier, const std::string& id) {
    const auto lookups = tiers.find(tier);
    return lookups != tiers.end() && lookups->second.contains(id) ? &lookups->second.at(id) : nullptr;
}

LookupCatalogue::LookupCatalogue(const ServeOptions& options, const Registry& registry)
    : options_(options), registry_(registry), folder_(options.environment.stateFolder / "lookup-server") {
    if (!folder_.lock(false))
        throw RunError(
            "Another flowrun serve keeps its lookups in {}. Stop it, or choose another --state-dir.",
            options.environment.stateFolder.string());
    Tiers tiers;
    std::vector<Load> loads;
    for (const Json index = folder_.readIndex(); const auto& [tier, lookups] : index["tiers"].members()) {
        for (const auto& [id, saved] : lookups.members()) {
            try {
                if (const ServedLookup& lookup = tiers[tier][id] = restore(saved); lookup.spec->isTable())
                    loads.push_back({tier, id, lookup.spec});
            } catch (const Error& error) {
                throw RunError("{} in {}: {}", titleOf(tier, id), options.environment.stateFolder.string(),
                               error.what());
            }
        }
    }
    publish(std::move(tiers));
    for (const Load& load : loads)
        schedule(load, 0ms);
}

ServedLookup LookupCatalogue::restore(const Json& saved) const {
    const std::optional<std::string> spec = folder_.readText(saved["spec"].text());
    if (!spec)
        throw RunError("its file {}.json is missing or damaged. Restore it, or remove the lookup from "
                       "index.json.",
                       saved["spec"].text());
    ServedLookup lookup{std::make_shared<const LookupSpec>(Json::parse(*spec), registry_)};
    const Json& loaded = saved["loaded"];
    if (!lookup.spec->isTable()) {
        lookup.entries = lookup.spec->load(options_);
    } else if (std::optional<std::string> text = folder_.readText(loaded["entries"].text())) {
        lookup.entries = {std::make_shared<const StoredText>(std::move(*text)),
                          static_cast<uint64_t>(loaded["keys"].toInt()), loaded["injective"].isTrue(),
                          loaded["loadedMs"].toInt(), loaded["version"].text()};
    } else {
        folder_.discard(loaded["entries"].text());
    }
    return lookup;
}

void LookupCatalogue::save(const Tiers& tiers) {
    std::map<std::string, std::string_view> texts;
    const auto named = [&](const StoredText& stored) {
        texts[stored.digest] = stored.text;
        return stored.digest;
    };
    Json index = Json::object();
    for (const auto& [tier, lookups] : tiers) {
        Json savedTier = Json::object();
        for (const auto& [id, lookup] : lookups) {
            Json saved = Json::object({{"spec", named(lookup.spec->json())}});
            if (const ServedEntries& entries = lookup.entries; lookup.spec->isTable() && entries.json)
                saved.set("loaded", Json::object({{"entries", named(*entries.json)},
                                                  {"keys", entries.keys},
                                                  {"injective", entries.injective},
                                                  {"loadedMs", entries.loadedMs},
                                                  {"version", entries.version}}));
            savedTier.members().push_back({id, std::move(saved)});
        }
        index.members().push_back({tier, std::move(savedTier)});
    }
    folder_.save(Json::object({{"tiers", std::move(index)}}), texts);
    lastSave_ = Clock::now();
}

void LookupCatalogue::publish(Tiers tiers) {
    auto next = std::make_shared<const Tiers>(std::move(tiers));
    const std::lock_guard lock(mutex_);
    tiers_.swap(next);
    published_.notify_all();
}

std::shared_ptr<const Tiers> LookupCatalogue::tiers() const {
    const std::lock_guard lock(mutex_);
    return tiers_;
}

void LookupCatalogue::post(const std::vector<Posted>& lookups) {
    std::vector<Load> loads;
    {
        const std::lock_guard lock(changing_);
        Tiers next = *tiers();
        for (const auto& [tier, id, json] : lookups) {
            std::shared_ptr<const LookupSpec> spec;
            try {
                checkName(tier);
                checkName(id);
                if (tier == "all")
                    throw FlowError("\"all\" is the path of all tiers. Choose another name.");
                spec = std::make_shared<const LookupSpec>(json, registry_);
                spec->checkAgainst(options_);
            } catch (const Error& error) {
                throw Refused(400, "{}: {}", titleOf(tier, id), error.what());
            }
            ServedLookup& lookup = next[tier][id];
            if (lookup.spec && spec->version() <= lookup.spec->version())
                throw Refused(
                    409,
                    "{}: the version {} is not greater than {}, which it has. Versions compare as "
                    "text, so \"v10\" is less than \"v9\"; a time such as 2026-03-14T09:30:00Z does well.",
                    titleOf(tier, id), inQuotes(spec->version()), inQuotes(lookup.spec->version()));
            lookup = {spec, spec->isTable() ? lookup.entries : spec->load(options_)};
            if (spec->isTable())
                loads.push_back({tier, id, spec});
        }
        size_t count = 0;
        for (const auto& [name, tier] : next)
            count += tier.size();
        if (count > mostLookups)
            throw Refused(413, "The server keeps at most {} lookups. Delete some.", mostLookups);
        save(next);
        publish(std::move(next));
    }
    for (const Posted& posted : lookups)
        log(posted.tier, posted.id, "version " + inQuotes(posted.spec["version"].text()), false);
    for (const Load& load : loads)
        schedule(load, 0ms);

    std::unique_lock lock(mutex_);
    published_.wait_for(lock, waitForFirstLoad, [&] {
        return std::ranges::all_of(loads, [this](const Load& load) {
            const ServedLookup* lookup = findLookup(*tiers_, load.tier, load.id);
            return !lookup || lookup->isLoaded() || !lookup->error.empty();
        });
    });
}

bool LookupCatalogue::remove(const std::string& tier, const std::optional<std::string>& id) {
    const std::lock_guard lock(changing_);
    Tiers next = *tiers();
    Tier& lookups = next[tier];
    std::vector<std::string> removed;
    for (const auto& [name, lookup] : lookups) {
        if (name == id.value_or(name))
            removed.push_back(name);
    }
    if (removed.empty())
        return false;
    for (const std::string& name : removed)
        lookups.erase(name);
    if (lookups.empty())
        next.erase(tier);
    save(next);
    publish(std::move(next));
    for (const std::string& name : removed)
        log(tier, name, "deleted", false);
    return true;
}

void LookupCatalogue::schedule(const Load& load, std::chrono::milliseconds delay) {
    if (const std::shared_ptr<const LookupSpec> spec = load.spec.lock())
        scheduler_.schedule(spec->connectionId(), delay, [this, load] { reload(load); });
}

void LookupCatalogue::reload(Load load) {
    const std::shared_ptr<const LookupSpec> spec = load.spec.lock();
    if (!spec)
        return;
    ServedLookup loaded{spec};
    try {
        loaded.entries = spec->load(options_);
    } catch (const std::exception& error) {
        loaded.error = error.what();
    }

    const std::lock_guard lock(changing_);
    const std::shared_ptr<const Tiers> current = tiers();
    const ServedLookup* before = findLookup(*current, load.tier, load.id);
    if (!before || before->spec != spec)
        return;
    Tiers next = *current;
    ServedLookup& lookup = next[load.tier][load.id] = loaded;
    const bool differs = loaded.error.empty() &&
                         (!before->isLoaded() || before->entries.json->digest != loaded.entries.json->digest);
    // Those who are still reading it then share one text with those to come.
    if (loaded.error.empty() && !differs)
        lookup.entries.json = before->entries.json;
    try {
        if (differs || (loaded.error.empty() && Clock::now() > lastSave_ + saveInterval))
            save(next);
    } catch (const std::exception& error) {
        lookup.error = error.what();
    }
    if (!lookup.error.empty())
        lookup.entries = before->entries;
    if (!lookup.error.empty() && lookup.error != before->error)
        log(load.tier, load.id,
            (lookup.entries.json ? "keeps its old entries: " : "not loaded: ") + lookup.error, true);
    else if (lookup.error.empty() && (differs || !before->error.empty()))
        log(load.tier, load.id, fmt::format("loaded {} keys", lookup.entries.keys), false);

    // A failed load is tried again even where it is not polled, and sooner than a long poll would.
    load.failures = lookup.error.empty() ? 0 : load.failures + 1;
    const std::chrono::milliseconds retry = 500ms * (1 << std::min(load.failures, 7));
    const std::chrono::milliseconds poll = std::max(std::chrono::milliseconds(spec->pollMs()), shortestPoll);
    if (load.failures > 0)
        schedule(load, spec->pollMs() > 0 ? std::min(retry, poll) : retry);
    else if (spec->pollMs() > 0)
        schedule(load, poll);
    publish(std::move(next));
}

void LookupCatalogue::log(const std::string& tier, const std::string& id, std::string_view event,
                          bool isWarning) const {
    // Not fmt::print, which throws once nobody reads the log.
    if (isWarning || !options_.quiet)
        std::fputs(fmt::format("{}{}: {}\n", isWarning ? "Warning: " : "", titleOf(tier, id), event).c_str(),
                   stderr);
}

}
