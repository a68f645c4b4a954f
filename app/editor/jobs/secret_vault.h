#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

namespace rowflow {

/// Where secrets outlive the editor. Both functions may block.
struct Keychain {
    std::function<std::optional<std::string>(const std::string& name)> find;
    /// False where there is no keychain.
    std::function<bool(const std::string& name, const std::string& value)> store;
};

/// The secrets that were typed or read since the editor started. Any thread may use it.
class SecretVault {
public:
    explicit SecretVault(Keychain keychain) : keychain(std::move(keychain)) {}

    const Keychain keychain;

    /// Asks the keychain once for each name. Throws a RunError if the secret is not there.
    std::string read(const std::string& name);
    void remember(const std::string& name, const std::string& value);
    /// Whether it was asked for and not found.
    bool isMissing(const std::string& name) const;
    void retryMissing();

private:
    mutable std::mutex mutex_;
    std::map<std::string, std::string> known_;
    std::set<std::string> missing_;
};

}
