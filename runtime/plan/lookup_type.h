#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

class FlowResources;
class NamedLookups;
struct NamedLookup;

/// One kind of entry under a flow's "lookups".
struct LookupType {
    std::string type;
    std::string title;
    std::string summary;
    Settings settings;
    /// Throws an Error.
    std::function<NamedLookup(const Json& settings, FlowResources& flow)> load;
};

/// What a flow's "lookupServer" may hold, and how its lookups are had.
struct LookupServerType {
    Settings settings;
    std::function<std::shared_ptr<const NamedLookups>(const Json& settings, const Environment& environment)>
        connect;
};

}
