#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

/// The limits and the route of a connection's requests.
Settings trafficSettings(int concurrency, int timeoutMs);

/// A member of `auth` that is required where its `type` is one of `types`.
Setting credentialSetting(std::string key, SettingKind kind, std::string label, std::string help,
                          std::vector<Json> types);

Setting pagingSetting();
Setting safeToRepeatSetting();

/// What a Lookup needs to ask an `http` connection.
Settings httpLookupSettings();

}
