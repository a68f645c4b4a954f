#pragma once

#include <set>
#include <string>

namespace rowflow {

/// The secret, and what it becomes where a message, a program or a server quotes, escapes or encodes it.
std::set<std::string> formsOfSecret(const std::string& secret);

}
