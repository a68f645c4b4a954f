#pragma once

#include "runtime/flow/document.h"
#include "runtime/plan/registry.h"

#include <QStringList>

namespace rowflow {

/// What a flow would touch beyond plain data files: servers, plugins, secrets, variables and `${file:…}`.
struct OutsideReach {
    /// For the user, such as "the secret CRM_PASSWORD".
    QStringList items;
    std::set<std::string> secrets;
    /// Differs whenever one of these, or a setting of one of the servers or plugins' nodes, does.
    QString fingerprint;
    /// Those that it uses, directly or not, by their paths. What they touch counts as its own.
    std::map<QString, FlowDocument> flows;
};

OutsideReach reachOf(const FlowDocument& flow, const Registry& registry);

/// Whether the user has trusted the flow file at `path` with this very reach.
bool wasTrusted(const QString& path, const OutsideReach& reach);
void rememberTrust(const QString& path, const OutsideReach& reach);

}
