#include "plugins/plugin_entry.h"
#include "plugins/plugin_kinds.h"

#include <QJsonObject>
#include <QPluginLoader>

namespace rowflow {

PluginRegistration openNativePlugin(PluginReport& report) {
    if (std::error_code failure; !std::filesystem::is_regular_file(report.path, failure))
        throw Error("It is not a file, or a link to one.");
    const auto loader = std::make_shared<QPluginLoader>(QString::fromStdString(report.path));
    const QJsonObject qtMetadata = loader->metaData();
    if (qtMetadata["IID"].toString() != qobject_interface_iid<PluginEntry*>())
        throw Error("It is not a Rowflow plugin{}. Remove it, or build it with rowflow_plugin().",
                    qtMetadata.isEmpty() ? ": " + loader->errorString().toStdString() : "");

    const QJsonObject metadata = qtMetadata["MetaData"].toObject();
    const auto text = [&](const char* key) { return metadata[key].toString().toStdString(); };
    report.name = text("name");
    report.version = text("version");
    report.description = text("description");
    if (text("headers") != ROWFLOW_HEADER_DIGEST) {
        const bool sameNumber = text("rowflow") == ROWFLOW_VERSION;
        throw PluginRefusal(PluginState::Outdated,
                            fmt::format("It was built for {}Rowflow {}{}. Build it again.",
                                        sameNumber ? "another edition of " : "", text("rowflow"),
                                        sameNumber ? "" : ", and this is " ROWFLOW_VERSION));
    }

    return [loader, icon = QByteArray::fromHex(metadata["icon"].toString().toLatin1())](Plugin& plugin) {
        // A missing symbol is then found now, and not in the middle of a run.
        loader->setLoadHints(QLibrary::ResolveAllSymbolsHint | QLibrary::PreventUnloadHint);
        const auto* entry = qobject_cast<PluginEntry*>(loader->instance());
        if (!entry)
            throw Error("{}", loader->errorString().toStdString());
        entry->registerIn(plugin);
        for (NodeType& type : plugin.nodes) {
            if (type.icon.empty())
                type.icon = icon.toStdString();
        }
    };
}

}
