#include "app/editor/model/lookup_uses.h"

#include "app/editor/model/setting_values.h"
#include "expressions/syntax/lookup_names.h"

namespace rowflow {
namespace {

using NameVisitor = std::function<void(std::string&)>;

void visitNamesInExpression(Json& expression, const NameVisitor& visit) {
    const std::string before = expression.text();
    std::string after;
    size_t copied = 0;
    for (const Token& token : lookupNamesIn(before)) {
        if (token.unfinished)
            continue;
        std::string name = unquote(token);
        visit(name);
        after.append(before, copied, token.offset - copied).append(quoteString(name));
        copied = token.offset + token.text.size();
    }
    if (copied > 0)
        expression = after.append(before, copied);
}

void visitTableName(const Registry& registry, const Json& connections, const Settings& declared, Json& config,
                    const NameVisitor& visit) {
    const Setting* table = findSetting(declared, SettingKind::Table);
    if (!table || !config[table->key].isString() ||
        registry.kindOfConnection(connections[config[table->scope].text()]) != ConnectionKind::NamedLookups)
        return;
    std::string name = config[table->key].text();
    visit(name);
    config.set(table->key, name);
}

}

void forEachLookupUse(FlowDocument& flow, const Registry& registry, const NameVisitor& visit) {
    forEachValue(flow, registry, [&](const Setting& setting, Json& value) {
        if (setting.kind == SettingKind::Expression || setting.kind == SettingKind::Sql)
            visitNamesInExpression(value, visit);
        for (Json::Member& perRow : value.members())
            visitNamesInExpression(perRow.value, visit);
    });
    for (NodeEntry& node : flow.nodes) {
        if (const NodeType* type = registry.findNodeType(node.type))
            visitTableName(registry, flow.connections, type->settings, node.config, visit);
    }
    for (Json::Member& lookup : flow.lookups.members()) {
        if (const LookupType* type = registry.findLookupType(lookup.value["type"].text()))
            visitTableName(registry, flow.connections, type->settings, lookup.value, visit);
    }
}

std::set<std::string> lookupsUsedBy(FlowDocument flow, const Registry& registry) {
    std::set<std::string> names;
    forEachLookupUse(flow, registry, [&](const std::string& name) { names.insert(name); });
    return names;
}

}
