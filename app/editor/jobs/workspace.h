#pragma once

#include "app/editor/jobs/secret_vault.h"
#include "app/editor/model/open_flow.h"

#include <QThreadPool>

namespace rowflow {

using TypedSecrets = std::map<std::string, std::string>;

/// The open flow, and what it is bound with: secrets, trust, and the answers that previews remember.
class Workspace : public QObject {
    Q_OBJECT
public:
    Workspace(const Registry& registry, Keychain keychain);

    OpenFlow flow;

    /// `typed` are secrets from a dialog that has not been accepted yet.
    Environment runEnvironment(const TypedSecrets& typed = {}) const;
    /// For one plan, whose dry runs take only a little from servers unless `asksServers`.
    Environment previewEnvironment(const TypedSecrets& typed = {}, bool asksServers = false) const;

    /// The values that take the place of the parameters' defaults. One is forgotten when its default is
    /// edited.
    Json enteredParameters() const;
    void enterParameters(const Json& values);
    /// `flow`, or by default the open one, with those values.
    FlowDocument flowToShow(const FlowDocument* flow = nullptr) const;

    /// They hold at once, and go to the keychain if there is one.
    void keepSecrets(const TypedSecrets& secrets);
    /// Those that the flow has asked for in vain.
    std::vector<std::string> missingSecrets() const;

    /// Forgets what files held and servers answered, and which secrets were missing.
    void refresh();
    /// A run may have changed stores, and with `onServers` tables too.
    void noteRun(bool onServers);

signals:
    /// The same flow may now give other rows.
    void refreshed();
    void keychainMissing();

private:
    std::shared_ptr<SecretVault> vault_;
    std::shared_ptr<ResultCache> cache_;
    uint64_t epoch_;
    /// By name: the default when the value was entered, and the value.
    std::map<std::string, std::pair<Json, Json>> entered_;
    QThreadPool keychainWriter_;
};

}
