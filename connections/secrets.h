#pragma once

#include <string>

namespace rowflow {

/// The value of `${secret:NAME}`: the variable ROWFLOW_SECRET_NAME, else the system keychain's entry.
/// Throws a RunError that says how to provide it.
std::string readSecret(const std::string& name);

}
