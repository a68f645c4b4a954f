// Compiled into each native plugin, so that its author needs to know nothing of Qt.

#include "plugins/plugin_entry.h"

namespace rowflow {

void registerPlugin(Plugin& plugin);

class QtPluginEntry : public QObject, public PluginEntry {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "rowflow.Plugin" FILE "rowflow_metadata.json")
    Q_INTERFACES(rowflow::PluginEntry)

public:
    void registerIn(Plugin& plugin) const override { registerPlugin(plugin); }
};

}

#include "plugin_entry.moc"
