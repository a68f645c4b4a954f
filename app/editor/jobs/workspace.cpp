#include "app/editor/jobs/workspace.h"

#include "app/editor/jobs/limited_connection.h"
#include "app/editor/jobs/remembered_connection.h"
#include "app/editor/model/outside_reach.h"
#include "app/process.h"
#include "app/run_history.h"
#include "runtime/run/result_cache.h"
#include "runtime/run/row_store.h"

namespace rowflow {
namespace {

/// One for all open flows, so that its budget holds for the process.
const std::shared_ptr<ResultCache>& keptRowsOfProcess() {
    static const auto cache = std::make_shared<ResultCache>(RowStore::Limits::usual().bytes);
    return cache;
}

uint64_t newEpoch() {
    static uint64_t last = 0;
    return ++last;
}

}

Workspace::Workspace(const Registry& registry, Keychain keychain)
    : flow(registry), vault_(std::make_shared<SecretVault>(std::move(keychain))),
      cache_(std::make_shared<ResultCache>()), epoch_(newEpoch()) {
    keychainWriter_.setMaxThreadCount(1);
    connect(&flow, &OpenFlow::replaced, this, [this] {
        cache_ = std::make_shared<ResultCache>();
        entered_.clear();
    });
}

Environment Workspace::runEnvironment(const TypedSecrets& typed) const {
    Environment environment = environmentFor(flow.folder() / "");
    if (!flow.path().isEmpty())
        environment.flowFiles = {flow.path().toStdString()};
    environment.lastRun = flow.path().isEmpty() ? nullptr : RunHistory(environment).lastRunReader();
    environment.showsInnerOutputs = true;
    environment.trustsFlow = [&registry = flow.registry](const std::filesystem::path& path,
                                                         FlowDocument inner) {
        inner.origin.folder = path.parent_path();
        const OutsideReach reach = reachOf(inner, registry);
        return reach.items.isEmpty() || wasTrusted(toQt(path.string()), reach);
    };
    environment.hasStandardStreams = false;
    environment.trusted = flow.isTrusted();
    environment.readSecret = [vault = vault_, typed](const std::string& name) {
        return typed.contains(name) ? typed.at(name) : vault->read(name);
    };
    return environment;
}

Environment Workspace::previewEnvironment(const TypedSecrets& typed, bool asksServers) const {
    Environment environment = runEnvironment(typed);
    environment.sampleOnly = true;
    environment.resultCache = cache_;
    environment.keptRows = keptRowsOfProcess();
    environment.epoch = epoch_;
    environment.allowance = asksServers ? nullptr : std::make_shared<RemoteAllowance>();
    environment.wrapRemote = [cache = std::weak_ptr(cache_), allowance = environment.allowance](
                                 ConnectionPtr connection, const Json& settings) {
        if (const std::shared_ptr<ResultCache> held = cache.lock())
            connection = rememberAnswersOf(std::move(connection), settings, held);
        return allowance ? limitedBy(allowance, std::move(connection)) : connection;
    };
    return environment;
}

Json Workspace::enteredParameters() const {
    Json values = Json::object();
    for (const auto& [name, fallback] : flow.document().parameters.members()) {
        if (const auto found = entered_.find(name);
            found != entered_.end() && found->second.first == fallback)
            values.set(name, found->second.second);
    }
    return values;
}

void Workspace::enterParameters(const Json& values) {
    const Json before = enteredParameters();
    entered_.clear();
    for (const auto& [name, value] : values.members()) {
        if (const Json& fallback = flow.document().parameters[name];
            value.text() != fallback.text() || fallback.isNull())
            entered_[name] = {fallback, value};
    }
    if (enteredParameters() != before)
        emit refreshed();
}

FlowDocument Workspace::flowToShow(const FlowDocument* given) const {
    FlowDocument shown = given ? *given : flow.document();
    const Json entered = enteredParameters();
    for (const auto& [name, value] : entered.members())
        shown.parameters.set(name, value);
    return shown;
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
    keptRowsOfProcess()->clear();
    vault_->retryMissing();
    noteRun(true);
}

void Workspace::noteRun(bool onServers) {
    if (onServers)
        cache_ = std::make_shared<ResultCache>();
    epoch_ = newEpoch();
    emit refreshed();
}

}
