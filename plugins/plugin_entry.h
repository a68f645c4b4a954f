#pragma once

#include <QtPlugin>

namespace rowflow {

struct Plugin;

/// The root object of a native plugin. The CMake function `rowflow_plugin` supplies it.
class PluginEntry {
public:
    virtual ~PluginEntry() = default;
    virtual void registerIn(Plugin& plugin) const = 0;
};

}

Q_DECLARE_INTERFACE(rowflow::PluginEntry, "rowflow.Plugin")
