#pragma once

#include "runtime/flow/document.h"
#include "runtime/lookups/named_lookups.h"

#include <map>
#include <mutex>
#include <set>

namespace rowflow {

class FlowResources;

/// A flow's named lookups: its own, and then those of its lookup server.
class LookupSet : public NamedLookups {
public:
    LookupSet(const FlowDocument& flow, FlowResources& resources)
        : declared_(flow.lookups), declaredServer_(flow.lookupServer), resources_(resources) {}

    std::vector<std::string> names() const override;
    NamedLookup get(const std::string& name) const override;

    /// Those that were asked for since the last call, and could be loaded.
    std::map<std::string, NamedLookup> takeUsed();

private:
    struct Outcome {
        NamedLookup lookup;
        std::exception_ptr failure;
    };

    NamedLookup load(const std::string& name) const;
    NamedLookup loadOwn(Json config) const;
    /// Null where the flow has none.
    const NamedLookups* server() const;

    const Json declared_;
    const Json declaredServer_;
    FlowResources& resources_;

    /// Recursive, since one lookup may be made from another.
    mutable std::recursive_mutex mutex_;
    mutable std::shared_ptr<const NamedLookups> server_;
    mutable std::map<std::string, Outcome> outcomes_;
    mutable std::set<std::string> used_;
};

}
