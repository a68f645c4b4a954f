#pragma once

#include "app/serve/module/load_scheduler.h"
#include "app/serve/module/lookup_spec.h"
#include "nodes/named_lookups/lookup_folder.h"

namespace rowflow {

struct ServedLookup {
    std::shared_ptr<const LookupSpec> spec;
    /// The last that could be loaded, perhaps by an earlier spec. Without `json` where there are none yet.
    ServedEntries entries;
    /// Why the latest load failed.
    std::string error;

    bool isLoaded() const { return entries.json && entries.version == spec->version(); }
    /// Why the entries are older than they should be, or empty.
    std::string problem() const;
};

using Tier = std::map<std::string, ServedLookup>;
using Tiers = std::map<std::string, Tier>;

/// The server's lookups. A change is on disk before anyone sees it, and tables are loaded in the background.
/// Any thread may use it.
class LookupCatalogue {
public:
    struct Posted {
        std::string tier;
        std::string id;
        Json spec;
    };

    /// Takes up what the state folder holds. Throws RunError.
    LookupCatalogue(const ServeOptions& options, const Registry& registry);

    /// Never changes, so a request sees whole lookups however long it takes.
    std::shared_ptr<const Tiers> tiers() const;

    /// Stores all or none, and gives tables a moment to load. Throws Refused.
    void post(const std::vector<Posted>& lookups);
    /// One lookup, or else the whole tier. False if there was none.
    bool remove(const std::string& tier, const std::optional<std::string>& id);

private:
    using Clock = std::chrono::steady_clock;

    struct Load {
        std::string tier;
        std::string id;
        /// The load is dropped once another spec has taken this one's place.
        std::weak_ptr<const LookupSpec> spec;
        int failures = 0;
    };

    ServedLookup restore(const Json& saved) const;
    /// With `changing_` held.
    void save(const Tiers& tiers);
    void publish(Tiers tiers);
    void schedule(const Load& load, std::chrono::milliseconds delay);
    void reload(Load load);
    void log(const std::string& tier, const std::string& id, std::string_view event, bool isWarning) const;

    const ServeOptions& options_;
    const Registry& registry_;

    /// Held through a whole change, so that readers need not wait for the disk.
    std::mutex changing_;
    LookupFolder folder_;
    Clock::time_point lastSave_;

    mutable std::mutex mutex_;
    std::condition_variable published_;
    std::shared_ptr<const Tiers> tiers_;
    LoadScheduler scheduler_;
};

/// Null if there is none.
const ServedLookup* findLookup(const Tiers& tiers, const std::string& tier, const std::string& id);

}
