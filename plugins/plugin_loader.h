#pragma once

#include "runtime/plan/registry.h"

#include <filesystem>

namespace rowflow {

enum class PluginState : uint8_t {
    Loaded,
    Broken,
    /// It was made for another version of Rowflow.
    Outdated,
    /// Its name, or that of something in it, is taken.
    Clashing,
};

/// What became of one plugin.
struct PluginReport {
    std::string name;
    /// Its library or manifest.
    std::filesystem::path path;
    bool isNative = false;
    std::string version;
    std::string description;

    PluginState state = PluginState::Loaded;
    /// Why it is not loaded, and what to do.
    std::string problem;
    std::vector<std::string> nodes;
    std::vector<std::string> connections;
    std::vector<std::string> formats;
    std::vector<std::string> functions;

    /// "loaded", "broken", "outdated" or "clashing".
    std::string_view stateName() const;
    /// Such as "node mask; functions MASK, UNMASK".
    std::string contents() const;
};

struct PluginSurvey {
    /// In the order in which they were searched.
    std::vector<std::filesystem::path> folders;
    /// Those of them that were asked for and are not there.
    std::vector<std::filesystem::path> missingFolders;
    std::vector<PluginReport> plugins;

    /// A sentence for each missing folder, and for each plugin that is not loaded.
    std::vector<std::string> complaints() const;
};

/// Adds the plugins under `folders`, ROWFLOW_PLUGIN_PATH, the user's folder and the installation's, in that
/// order. One that is at fault adds nothing. Call it before any flow is bound.
PluginSurvey loadPlugins(Registry& registry, const std::vector<std::string>& folders);

/// The name of the plugin that gave the type; null for a built-in one.
const std::string* pluginOf(const NodeType& type);

}
