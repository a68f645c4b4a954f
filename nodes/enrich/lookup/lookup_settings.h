#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

Settings lookupSettings();

/// The keys of those that say which table of which connection is meant.
std::vector<std::string> settingsNamingTable();
/// Those, and the ones that say how it is asked.
std::vector<std::string> settingsOfConnection();

}
