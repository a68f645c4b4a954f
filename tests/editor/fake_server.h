#pragma once

#include "app/editor/jobs/secret_vault.h"
#include "runtime/plan/registry.h"

namespace rowflow::test {

/// What the connections of the type "server" have been asked since the last `reset`.
struct ServerLog {
    std::atomic<int> contacts = 0;
    std::atomic<int> requests = 0;

    void reset() { contacts = requests = 0; }
};
ServerLog& serverLog();

/// The built-in types, and "server": a SQLite file at `host` that poses as remote and wants the
/// password "hunter2".
const Registry& registryWithServer();

/// A keychain in memory.
struct FakeKeychain {
    std::mutex mutex;
    std::map<std::string, std::string> entries;
    bool present = true;
    std::atomic<int> reads = 0;
};
Keychain keychainOver(const std::shared_ptr<FakeKeychain>& fake);

}
