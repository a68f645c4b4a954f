#pragma once

#include "plugins/plugin.h"
#include "plugins/plugin_loader.h"

namespace rowflow {

inline constexpr std::string_view manifestName = "plugin.json";

/// A reason not to load a plugin, other than that it is broken.
class PluginRefusal : public Error {
public:
    PluginRefusal(PluginState state, std::string_view reason) : Error("{}", reason), state(state) {}

    PluginState state;
};

using PluginRegistration = std::function<void(Plugin&)>;

// Each reads the metadata at `report.path` into the report and checks its version, and runs none of the
// plugin's code. Both they and the functions that they give throw to refuse the plugin.

PluginRegistration openNativePlugin(PluginReport& report);
PluginRegistration openProcessPlugin(PluginReport& report);

}
