#include "nodes/named_lookups/served_tier.h"

#include "connections/http/http_settings.h"
#include "connections/http/http_type.h"
#include "nodes/named_lookups/lookup_folder.h"
#include "runtime/lookups/named_lookups.h"
#include "runtime/run/result_cache.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <QByteArray>

#include <algorithm>
#include <mutex>

namespace rowflow {
namespace {

/// Such as "3 hours".
std::string ageText(int64_t milliseconds) {
    constexpr std::pair<int64_t, const char*> units[] = {{86'400, "day"}, {3600, "hour"}, {60, "minute"}};
    const int64_t seconds = std::max<int64_t>(milliseconds, 0) / 1000;
    for (const auto& [size, unit] : units) {
        if (seconds >= 2 * size)
            return countOf(seconds / size, unit);
    }
    return countOf(seconds, "second");
}

std::string inUrl(const std::string& name) {
    return QByteArray::fromStdString(name).toPercentEncoding().toStdString();
}

/// Text from another machine, on its way to a terminal.
std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
    return text;
}

std::string reasonIn(const Json& status) {
    return status["error"].isString() ? printable(status["error"].text()) : "it is still loading.";
}

std::shared_ptr<const HttpApi> serverApi(Json settings, const Json& timeoutMs) {
    settings.set("timeoutMs", timeoutMs);
    settings.set("baseUrl", Json(settings["url"]));
    if (const Json token = settings["token"]; !token.text().empty())
        settings.set("auth", Json::object({{"type", "bearer"}, {"token", token}}));
    try {
        return httpApiOf(settings, {});
    } catch (const SettingError& error) {
        if (error.setting == "baseUrl")
            throw SettingError("url",
                               "it must start with http:// or https://, and hold no user or password.");
        if (error.setting == "auth.token")
            throw SettingError("token", "it holds a line break or control character. Remove it.");
        throw;
    }
}

/// Asks the server once, on first use, for all lookups of the tier that differ from the snapshot.
class ServedTier : public NamedLookups {
public:
    ServedTier(const Json& settings, const Environment& environment)
        : tier_(settings["tier"].text()), maxAgeMs_(settings["maxSnapshotAgeMs"]),
          listing_(serverApi(settings, settings["listTimeoutMs"])),
          fetching_(serverApi(settings, settings["timeoutMs"])),
          server_("the lookup server " + listing_->resource()),
          snapshotPath_(environment.stateFolder / "lookup-snapshots" /
                        contentDigest(QByteArray::fromStdString(settings["url"].text() + "/\n" + tier_)
                                          .replace("//\n", "/\n")
                                          .toStdString())) {}

    std::vector<std::string> names() const override {
        const std::lock_guard lock(mutex_);
        synchroniseOnce();
        std::vector<std::string> names;
        for (const auto& [name, entry] : entries_)
            names.push_back(name);
        return names;
    }

    NamedLookup get(const std::string& name) const override {
        const std::lock_guard lock(mutex_);
        synchroniseOnce();
        const auto found = entries_.find(name);
        if (found == entries_.end() && !outage_.empty())
            throw RunError("it is not in the snapshot, and {}", outage_);
        if (found == entries_.end())
            throw FlowError("it is neither in the flow nor in the tier {} of {}.", inQuotes(tier_), server_);
        Entry& entry = found->second;
        if (!entry.lookup.map)
            entry.lookup = open(name, entry);
        return entry.lookup;
    }

private:
    struct Entry {
        /// Of its entries; empty where there are none to be had.
        std::string digest;
        bool injective = false;
        /// When the server last confirmed them.
        int64_t savedMs = 0;
        /// Why the server did not confirm them this time.
        std::string problem;
        /// Empty unless they were fetched just now.
        std::string text;
        NamedLookup lookup;
    };

    void synchroniseOnce() const {
        if (!std::exchange(hasAsked_, true)) {
            try {
                synchronise();
            } catch (const Error&) {
                failure_ = std::current_exception();
            } catch (const Stopped&) {
                // The next binding starts afresh.
                entries_.clear();
                hasAsked_ = false;
                throw;
            }
        }
        if (failure_)
            std::rethrow_exception(failure_);
    }

    void synchronise() const {
        const bool hasSnapshot = readSnapshot();
        const Download reply = std::move(
            listing_->download({fmt::format("{}/{}?detailed=true", statusPath, inUrl(tier_))}, true).front());
        if (!reply.failure.empty()) {
            outage_ = "the lookup server " + reply.failure;
            if (!hasSnapshot)
                throw BackendError("there is no snapshot to run from, and {}", outage_);
            for (auto& [name, entry] : entries_)
                entry.problem = outage_;
            return;
        }
        const Json status = statusIn(reply);
        std::map<std::string, Entry> saved = std::exchange(entries_, {});
        std::vector<const Json::Member*> changed;
        for (const Json::Member& lookup : status.members()) {
            Entry& entry = entries_[lookup.key] = std::move(saved[lookup.key]);
            const std::string& digest = lookup.value["digest"].text();
            if (digest.empty() && !lookup.value["loaded"].isTrue())
                entry.problem = fmt::format("{} has not loaded it: {}", server_, reasonIn(lookup.value));
            else if (!digest.empty() && digest == entry.digest && LookupFolder(snapshotPath_).hasText(digest))
                confirm(entry, lookup.value);
            else
                changed.push_back(&lookup);
        }
        fetch(changed);
        saveSnapshot();
    }

    /// A refusal is no outage: running from the snapshot would hide a revoked token or a removed tier.
    Json statusIn(const Download& reply) const {
        if (reply.status == 401 || reply.status == 403)
            throw RunError("{} refuses the request, with status {}. Check \"url\" and \"token\" under "
                           "\"lookupServer\".",
                           server_, reply.status);
        if (reply.status == 404)
            throw RunError("{} has no tier {}. Check \"url\" and \"tier\" under \"lookupServer\".", server_,
                           inQuotes(tier_));
        try {
            Json status = Json::parse(reply.body);
            const auto isStatus = [](const Json::Member& lookup) { return lookup.value.has("loaded"); };
            if (reply.status == 200 && status.isObject() && std::ranges::all_of(status.members(), isStatus))
                return status;
        } catch (const JsonSyntaxError&) {
            // As for any other strange reply.
        }
        throw RunError("{} does not answer as a lookup server does (status {}). Check \"url\" under "
                       "\"lookupServer\".",
                       listing_->resource(), reply.status);
    }

    void confirm(Entry& entry, const Json& status) const {
        entry.savedMs = millisecondsNow();
        // The entries may have been replaced since the server described them.
        entry.injective = status["injective"].isTrue() && status["digest"].text() == entry.digest;
        for (const Json& warning : status["warnings"].items())
            entry.lookup.warnings.push_back(printable(warning.text()));
        if (!status["loaded"].isTrue() || status.has("error"))
            entry.lookup.warnings.push_back(fmt::format("was loaded {} ago, and {} has nothing newer: {}",
                                                        ageText(status["ageMs"].toInt()), server_,
                                                        reasonIn(status)));
    }

    std::string pathOf(const std::string& name) const {
        return fmt::format("{}/{}?tier={}", introspectPath, inUrl(name), inUrl(tier_));
    }

    void fetch(const std::vector<const Json::Member*>& lookups) const {
        std::vector<std::string> paths;
        paths.reserve(lookups.size());
        for (const Json::Member* lookup : lookups)
            paths.push_back(pathOf(lookup->key));
        std::vector<Download> replies = fetching_->download(paths, false);
        for (size_t index = 0; index < lookups.size(); ++index) {
            Entry& entry = entries_[lookups[index]->key];
            if (!replies[index].failure.empty()) {
                entry.problem = "the lookup server " + replies[index].failure;
            } else if (!replies[index].body.starts_with('{')) {
                entry.problem = server_ + " did not give it as a JSON object.";
            } else {
                entry.text = std::move(replies[index].body);
                entry.digest = contentDigest(entry.text);
                confirm(entry, lookups[index]->value);
            }
        }
    }

    bool readSnapshot() const {
        try {
            const Json index = LookupFolder(snapshotPath_).readIndex();
            for (const auto& [name, saved] : index["lookups"].members())
                entries_[name] = {saved["entries"].text(), saved["injective"].isTrue(),
                                  saved["savedMs"].toInt()};
            return !index.isNull();
        } catch (const LookupFolder::NewerFormat& error) {
            snapshotProblem_ = error.what();
        } catch (const RunError&) {
            // A damaged one is replaced.
        }
        return false;
    }

    void saveSnapshot() const {
        if (!snapshotProblem_.empty())
            return;
        Json lookups = Json::object();
        std::map<std::string, std::string_view> texts;
        for (const auto& [name, entry] : entries_) {
            if (entry.digest.empty())
                continue;
            lookups.members().push_back({name, Json::object({{"entries", entry.digest},
                                                             {"injective", entry.injective},
                                                             {"savedMs", entry.savedMs}})});
            if (std::string_view& text = texts[entry.digest]; text.empty())
                text = entry.text;
        }
        try {
            LookupFolder folder(snapshotPath_);
            folder.lock(true);
            folder.save(Json::object({{"tier", tier_}, {"lookups", lookups}}), texts);
        } catch (const RunError& error) {
            snapshotProblem_ = error.what();
        }
    }

    /// From the snapshot, unless they were fetched just now.
    void readEntries(const std::string& name, Entry& entry) const {
        const LookupFolder snapshot(snapshotPath_);
        if (entry.text.empty() && !entry.digest.empty())
            entry.text = snapshot.readText(entry.digest).value_or("");
        if (entry.text.empty() && entry.problem.empty()) {
            snapshot.discard(entry.digest);
            const Json::Member again{
                name,
                Json::object({{"loaded", true}, {"digest", entry.digest}, {"injective", entry.injective}})};
            fetch({&again});
            saveSnapshot();
        }
        if (entry.text.empty())
            throw BackendError("there is no whole snapshot of it, and {}", entry.problem);
    }

    NamedLookup open(const std::string& name, Entry& entry) const {
        readEntries(name, entry);
        NamedLookup lookup{nullptr, fmt::format("the tier {} of {}", inQuotes(tier_), server_),
                           entry.lookup.warnings};
        if (!entry.problem.empty()) {
            const int64_t ageMs = millisecondsNow() - entry.savedMs;
            if (!maxAgeMs_.isNull() && ageMs > maxAgeMs_.toInt())
                throw BackendError("its snapshot is {} old, which is past \"maxSnapshotAgeMs\", and {}",
                                   ageText(ageMs), entry.problem);
            lookup.origin = "a snapshot of " + lookup.origin;
            lookup.warnings.push_back(
                fmt::format("comes from a snapshot that is {} old, since {}", ageText(ageMs), entry.problem));
        } else if (!snapshotProblem_.empty()) {
            lookup.warnings.push_back("has no new snapshot for when the server is down: " + snapshotProblem_);
        }
        try {
            lookup.map = lookupMapOf(Json::parse(entry.text), entry.injective);
        } catch (const Error& error) {
            throw RunError("what {} gave for it cannot be used: {}", server_, error.what());
        }
        return lookup;
    }

    const std::string tier_;
    const Json maxAgeMs_;
    const std::shared_ptr<const HttpApi> listing_;
    const std::shared_ptr<const HttpApi> fetching_;
    /// For messages.
    const std::string server_;
    const std::filesystem::path snapshotPath_;

    mutable std::mutex mutex_;
    mutable bool hasAsked_ = false;
    mutable std::exception_ptr failure_;
    /// Why the server could not list the tier.
    mutable std::string outage_;
    mutable std::string snapshotProblem_;
    mutable std::map<std::string, Entry> entries_;
};

Settings serverSettings() {
    Settings traffic = trafficSettings(8, 60'000);
    for (Setting& setting : traffic)
        setting.advanced = true;
    std::ranges::find(traffic, "maxReplyMb", &Setting::key)->defaultValue = 1024;
    return Settings{
               {.key = "url",
                .label = "Address",
                .help = "Where `flowrun serve` listens, such as `http://localhost:8081`.",
                .required = true},
               {.key = "tier",
                .label = "Tier",
                .help = "Which of the server's sets of lookups the flow takes.",
                .defaultValue = defaultTier},
               {.key = "token",
                .kind = SettingKind::Secret,
                .label = "Token",
                .help = "The server's token, if it has one."},
               {.key = "maxSnapshotAgeMs",
                .kind = SettingKind::Integer,
                .label = "Oldest snapshot (ms)",
                .help = "With the server down, an older snapshot fails the run. By default any will do.",
                .advanced = true,
                .minimum = 0},
               {.key = "listTimeoutMs",
                .kind = SettingKind::Integer,
                .label = "Time limit for the list (ms)",
                .help =
                    "How long one try at the list of lookups may take. It tells whether the server is up.",
                .defaultValue = 3000,
                .advanced = true,
                .minimum = 1,
                .maximum = 86'400'000}} +
           traffic;
}

}

LookupServerType lookupServerType() {
    return {serverSettings(), [](const Json& settings, const Environment& environment) {
                const auto connect = [&] { return std::make_shared<ServedTier>(settings, environment); };
                return environment.resultCache ? environment.resultCache->get<ServedTier>(
                                                     fingerprintOf({"lookup server", settings}), connect,
                                                     ResultCache::bytesOfHandle)
                                               : connect();
            }};
}

int64_t millisecondsNow() {
    return currentInstant().micros / 1000;
}

}
