#include "app/editor/model/outside_reach.h"

#include "app/editor/model/inner_types.h"
#include "app/editor/model/wording.h"
#include "plugins/plugin_loader.h"

#include <QCryptographicHash>
#include <QRegularExpression>
#include <QSettings>

namespace rowflow {
namespace {

QString digestOf(const QString& text) {
    return QCryptographicHash::hash(text.toUtf8(), QCryptographicHash::Sha256).toHex();
}

void collectReferences(const Json& value, OutsideReach& reach) {
    static const QRegularExpression reference("(?<!\\$)\\$\\{(secret|env|file):([^}]*)\\}");
    if (value.text().find("${") != std::string::npos) {
        for (const QRegularExpressionMatch& match : reference.globalMatch(toQt(value.text()))) {
            const QString kind = match.captured(1);
            const QString name = match.captured(2);
            reach.items << (kind == "env" ? "the variable " + name.section(":-", 0, 0)
                                          : "the " + kind + ' ' + name);
            if (kind == "secret")
                reach.secrets.insert(name.toStdString());
        }
    }
    for (const Json& item : value.items())
        collectReferences(item, reach);
    for (const Json::Member& member : value.members())
        collectReferences(member.value, reach);
}

/// The first text among a connection's settings, which says where it leads, without any user and password.
QString addressOf(const ConnectionType& type, const Json& config) {
    for (const Setting& setting : type.settings) {
        if (setting.kind == SettingKind::Text && config.has(setting.key))
            return " to " + toQt(config[setting.key].text()).section('@', -1);
    }
    return {};
}

/// `servers` gets the settings that the fingerprint depends on.
void addReachOf(const FlowDocument& flow, const Registry& registry, OutsideReach& reach,
                std::string& servers) {
    for (const auto& [id, config] : flow.connections.members()) {
        const ConnectionType* type = registry.findConnectionType(config["type"].text());
        if (type && type->isLocal)
            continue;
        reach.items << QString("the %1 connection \"%2\"%3")
                           .arg(toQt(type ? type->title : config["type"].text()), toQt(id),
                                type ? addressOf(*type, config) : QString());
        servers += config.compact();
    }
    if (!flow.lookupServer.members().empty()) {
        reach.items << "the lookup server at " + toQt(flow.lookupServer["url"].text()).section('@', -1);
        servers += flow.lookupServer.compact();
    }
    // What a plugin's node does with its settings is unknown, so it counts as a server does. A copy of
    // such a node brings nothing new.
    std::set<std::string> pluginNodes;
    for (const NodeEntry& node : flow.nodes) {
        const NodeType* type = registry.findNodeType(node.type);
        if (const std::string* plugin = type ? pluginOf(*type) : nullptr) {
            reach.items
                << QString("the node \"%1\" of the plugin \"%2\"").arg(toQt(type->title), toQt(*plugin));
            pluginNodes.insert(node.type + node.config.compact());
        }
    }
    servers += fmt::to_string(fmt::join(pluginNodes, ""));
    for (const NodeEntry& node : flow.nodes) {
        const std::filesystem::path path = innerFlowOf(flow, node, registry);
        try {
            if (!path.empty() && !reach.flows.contains(toQt(path.string()))) {
                FlowDocument& inner = reach.flows[toQt(path.string())] = loadFlow(path);
                inner.origin.folder = path.parent_path();
                addReachOf(inner, registry, reach, servers);
            }
        } catch (const Error&) {
            // What cannot be read is not used.
            continue;
        }
        if (!path.empty() && !servers.empty())
            servers += node.config["parameters"].compact();
    }
    // A parameter can stand for a server's address.
    if (!servers.empty())
        servers += flow.parameters.compact();
    for (const Json* part : {&flow.connections, &flow.lookups, &flow.lookupServer})
        collectReferences(*part, reach);
    for (const NodeEntry& node : flow.nodes)
        collectReferences(node.config, reach);
}

}

OutsideReach reachOf(const FlowDocument& flow, const Registry& registry) {
    OutsideReach reach;
    std::string servers;
    addReachOf(flow, registry, reach, servers);
    reach.items.removeDuplicates();
    reach.fingerprint = digestOf(reach.items.join('\n') + toQt(servers));
    return reach;
}

bool wasTrusted(const QString& path, const OutsideReach& reach) {
    return QSettings().value("trusted/" + digestOf(path)).toString() == reach.fingerprint;
}

void rememberTrust(const QString& path, const OutsideReach& reach) {
    if (!path.isEmpty() && !reach.items.isEmpty())
        QSettings().setValue("trusted/" + digestOf(path), reach.fingerprint);
}

}
