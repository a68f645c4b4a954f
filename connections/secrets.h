#pragma once

#include <optional>
#include <string>

/// These block, and any thread may call them. Without a keychain they return at once; a locked one has
/// a minute to ask the user for its password.
namespace rowflow {

/// The value of `${secret:NAME}`: the variable ROWFLOW_SECRET_NAME, else the system keychain's entry.
std::optional<std::string> findSecret(const std::string& name);

/// As `findSecret`, but throws a RunError that says how to provide a secret that is missing.
std::string readSecret(const std::string& name);

/// Adds or replaces the keychain's entry. False where there is no keychain, or it stays locked.
bool storeSecret(const std::string& name, const std::string& value);

}
