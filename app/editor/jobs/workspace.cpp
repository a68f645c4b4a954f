#include "app/editor/jobs/workspace.h"

#include "app/editor/jobs/remembered_connection.h"
#include "app/editor/model/outside_reach.h"
#include "app/process.h"
#include "runtime/run/result_cache.h"

namespace rowflow {

Workspace::Workspace(const Registry& registry, Keychain keychain)
    : flow(registry), vault_(std::make_shared<SecretVault>(std::move(keychain))),
      cache_(std::make_shared<ResultCache>()) {
    keychainWriter_.setMaxThreadCount(1);
    connect(&flow, &OpenFlow::replaced, this, [this] { cache_ = std::make_shared<ResultCache>(); });
}

Environment Workspace::runEnvironment(const TypedSecrets& typed) const {
    Environment environment = environmentFor(flow.folder() / "");
    environment.hasStandardStreams = false;
    environment.trusted = flow.isTrusted();
    environment.readSecret = [vault = vault_, typed](const std::string& name) {
        return typed.contains(name) ? typed.at(name) : vault->read(name);
    };
    return environment;
}

Environment Workspace::previewEnvironment(const TypedSecrets& typed) const {
    Environment environment = runEnvironment(typed);
    environment.sampleOnly = true;
    environment.resultCache = cache_;
    environment.wrapRemote = [cache = std::weak_ptr(cache_)](ConnectionPtr connection, const Json& settings) {
        const std::shared_ptr<ResultCache> held = cache.lock();
        return held ? rememberAnswersOf(std::move(connection), settings, held) : connection;
    };
    return environment;
}

void Workspace::keepSecrets(const TypedSecrets& secrets) {
    if (secrets.empty())
        return;
    for (const auto& [name, value] : secrets)
        vault_->remember(name, value);
    keychainWriter_.start([this, secrets] {
        bool stored = true;
        for (const auto& [name, value] : secrets)
            stored = stored && vault_->keychain.store(name, value);
        if (!stored)
            QMetaObject::invokeMethod(this, &Workspace::keychainMissing, Qt::QueuedConnection);
    });
    emit refreshed();
}

std::vector<std::string> Workspace::missingSecrets() const {
    std::vector<std::string> missing;
    for (const std::string& name : reachOf(flow.document(), flow.registry).secrets) {
        if (vault_->isMissing(name))
            missing.push_back(name);
    }
    return missing;
}

void Workspace::refresh() {
    cache_ = std::make_shared<ResultCache>();
    vault_->retryMissing();
    emit refreshed();
}

}
