#pragma once

#include "runtime/lookups/live_lookup.h"

namespace rowflow {

struct NamedLookup {
    LookupMapPtr map;
    /// Such as `table "stores" in crm.db`.
    std::string origin;
    /// What the user must know before trusting it, each to follow its name. Shown even in a quiet run.
    std::vector<std::string> warnings;
    /// Null unless it changes during a streaming run.
    std::shared_ptr<LiveLookup> live;

    LookupMapPtr current() const { return live ? live->current() : map; }
};

/// Lookups by name. Any thread may use it.
class NamedLookups {
public:
    virtual ~NamedLookups() = default;

    /// Both may have to ask a server, and throw an Error.
    virtual std::vector<std::string> names() const = 0;
    /// Loads it on first use. Every later call gives the same map, or the same failure.
    virtual NamedLookup get(const std::string& name) const = 0;
};

}
