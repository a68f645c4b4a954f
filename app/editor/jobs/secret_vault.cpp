#include "app/editor/jobs/secret_vault.h"

#include "runtime/diagnostics/errors.h"

namespace rowflow {

std::string SecretVault::read(const std::string& name) {
    std::unique_lock lock(mutex_);
    if (!known_.contains(name) && !missing_.contains(name)) {
        lock.unlock();
        const std::optional<std::string> value = keychain.find(name);
        lock.lock();
        if (value)
            known_.emplace(name, *value);
        else
            missing_.insert(name);
    }
    if (!known_.contains(name))
        throw RunError("the secret {} has not been entered yet.", name);
    return known_[name];
}

void SecretVault::remember(const std::string& name, const std::string& value) {
    const std::lock_guard lock(mutex_);
    known_[name] = value;
}

bool SecretVault::isMissing(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    return missing_.contains(name) && !known_.contains(name);
}

void SecretVault::retryMissing() {
    const std::lock_guard lock(mutex_);
    missing_.clear();
}

}
