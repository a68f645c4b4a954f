#include "app/editor/forms/form_context.h"

#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/table_from_input.h"

namespace rowflow {
namespace {

bool isReplacedByWire(const Setting& setting, const NodeEntry& node, const FlowDocument& flow,
                      const Registry& registry) {
    const NodeType* type = registry.findNodeType(node.type);
    const auto* table = type ? type->traits.find<TableFromInput>() : nullptr;
    return table && std::ranges::count(table->connectionSettings, setting.key) > 0 &&
           std::ranges::count(flow.edges, PortName{node.id, table->input}, &Edge::to) > 0;
}

}

const ScopeSample& FormContext::scopeOf(const Setting& setting, const std::string& place) const {
    static const ScopeSample unknown;
    for (const std::string& name : {place, setting.scope.empty() ? firstInput : setting.scope}) {
        if (const auto found = facts.scopes.find(name); found != facts.scopes.end())
            return found->second;
    }
    return unknown;
}

bool FormContext::suitsConnection(const Setting& setting) const {
    const NodeEntry* node = ownerIsLookup ? nullptr : flow.findNode(owner);
    if (node && isReplacedByWire(setting, *node, flow, registry))
        return false;
    if (setting.forConnections.empty())
        return true;
    const Json& config = node ? node->config : flow.lookups[owner];
    const LookupType* lookup = ownerIsLookup ? registry.findLookupType(config["type"].text()) : nullptr;
    const Settings* declared = node     ? &registry.nodeType(node->type).settings
                               : lookup ? &lookup->settings
                                        : nullptr;
    const Setting* chooser = declared ? findSetting(*declared, SettingKind::Connection) : nullptr;
    if (!chooser)
        return true;
    // Which connection an expression or a parameter names is not known here.
    const Json& id = config[chooser->key];
    return id.isObject() || isReference(id) ||
           std::ranges::count(setting.forConnections, flow.connections[id.text()]["type"].text()) > 0;
}

QStringList FormContext::parameterReferences() const {
    QStringList references;
    for (const Json::Member& parameter : flow.parameters.members())
        references << "${param:" + toQt(parameter.key) + '}';
    return references;
}

TypedSecrets FormContext::secretsUsedIn(const Json& settings) const {
    const std::string text = settings.compact();
    TypedSecrets used = typedSecrets;
    std::erase_if(used, [&](const auto& secret) { return text.find(secret.first) == std::string::npos; });
    return used;
}

}
