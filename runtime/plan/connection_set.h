#pragma once

#include "runtime/flow/references.h"
#include "runtime/plan/registry.h"

namespace rowflow {

struct ResolvedConnection {
    ConnectionPtr connection;
    /// With "type", and with references expanded, so it may hold secrets.
    Json settings;
    ConnectionKind kind = ConnectionKind::Other;
};

/// A flow's connections. Each is resolved on first use, so that an unused one needs no secret.
class ConnectionSet {
public:
    /// An inner flow also has the connections of the `outer` one.
    ConnectionSet(Json declared, const Registry& registry, References& references,
                  ConnectionSet* outer = nullptr)
        : declared_(std::move(declared)), registry_(registry), references_(references), outer_(outer) {}

    /// Throws an Error that names the connection.
    const ResolvedConnection& resolve(const std::string& id);

    std::vector<std::string> ids() const;
    /// Those that were asked for since the last call, and could be resolved.
    std::vector<const ResolvedConnection*> takeUsed();

    /// Once all nodes are bound: throws FlowError if the environment has a connection that was probably meant
    /// to replace one that is in use. `writes` says whether the flow changes any database.
    void checkReplacements(bool writes) const;

private:
    Json declared_;
    const Registry& registry_;
    References& references_;
    ConnectionSet* outer_;
    std::map<std::string, ResolvedConnection> resolved_;
    std::mutex usedMutex_;
    std::set<std::string> used_;
};

}
