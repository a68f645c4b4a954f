#include "app/editor/model/setting_values.h"

#include "app/editor/model/screen_words.h"
#include "app/editor/model/wording.h"
#include "connections/kafka/kafka_type.h"
#include "runtime/flow/column_set_setting.h"

namespace rowflow {
namespace {

using ValueVisitor = std::function<void(const Setting&, Json&)>;

void visitValue(const Setting& setting, Json& value, const ValueVisitor& visit);

void visitRecord(const Settings& declared, Json& config, const ValueVisitor& visit) {
    for (auto& [key, value] : config.members()) {
        if (const auto setting = std::ranges::find(declared, key, &Setting::key); setting != declared.end())
            visitValue(*setting, value, visit);
    }
}

void visitValue(const Setting& setting, Json& value, const ValueVisitor& visit) {
    if (setting.takesSets && isColumnSet(value)) {
        visitRecord(columnSetSettings(), value, visit);
    } else if (setting.kind == SettingKind::Record) {
        const auto shorthand = std::ranges::find(setting.parts, setting.shorthand, &Setting::key);
        if (value.isString() && shorthand != setting.parts.end())
            visitValue(*shorthand, value, visit);
        visitRecord(setting.parts, value, visit);
    } else if (setting.kind == SettingKind::List || setting.kind == SettingKind::Map) {
        for (Json& item : value.items())
            visitValue(setting.parts.front(), item, visit);
        for (Json::Member& member : value.members()) {
            if (setting.key == "properties" && isKafkaCredential(member.key))
                visit({.kind = SettingKind::Secret}, member.value);
            else
                visitValue(setting.parts.front(), member.value, visit);
        }
    } else {
        visit(setting, value);
    }
}

bool isPath(const Setting& setting) {
    return setting.kind == SettingKind::InputFile || setting.kind == SettingKind::OutputFile;
}

}

void forEachValue(FlowDocument& flow, const Registry& registry, const ValueVisitor& visit) {
    for (NodeEntry& node : flow.nodes) {
        if (const NodeType* type = registry.findNodeType(node.type))
            visitRecord(type->settings, node.config, visit);
    }
    for (Json::Member& connection : flow.connections.members()) {
        if (const ConnectionType* type = registry.findConnectionType(connection.value["type"].text()))
            visitRecord(type->settings, connection.value, visit);
    }
    for (Json::Member& lookup : flow.lookups.members()) {
        if (const LookupType* type = registry.findLookupType(lookup.value["type"].text()))
            visitRecord(type->settings, lookup.value, visit);
    }
    visitRecord(registry.lookupServer.settings, flow.lookupServer, visit);
}

void setSetting(Json& config, const Settings& declared, const std::string& key, Json value) {
    const auto rank = [&](const std::string& name) {
        return std::ranges::find(declared, name, &Setting::key);
    };
    const auto setting = rank(key);
    if (value.isNull() || (setting != declared.end() && value == setting->defaultValue)) {
        config.remove(key);
    } else if (config.has(key) || !config.isObject()) {
        config.set(key, std::move(value));
    } else {
        const auto later = std::ranges::find_if(config.members(), [&](const Json::Member& member) {
            return rank(member.key) > setting && rank(member.key) != declared.end();
        });
        config.members().insert(later, {key, std::move(value)});
    }
}

const Setting* findSetting(const Settings& declared, SettingKind kind) {
    const auto found = std::ranges::find(declared, kind, &Setting::kind);
    return found == declared.end() ? nullptr : &*found;
}

bool isReference(const Json& value) {
    return value.text().starts_with("${") && value.text().find('}') == value.text().size() - 1;
}

std::string secretNameIn(const Json& value) {
    constexpr std::string_view start = "${secret:";
    const std::string& text = value.text();
    return isReference(value) && text.starts_with(start)
               ? text.substr(start.size(), text.size() - start.size() - 1)
               : "";
}

std::string pathFrom(const std::filesystem::path& folder, const std::filesystem::path& absolute) {
    const std::filesystem::path relative = absolute.lexically_relative(folder);
    return (relative.empty() || *relative.begin() == ".." ? absolute : relative).string();
}

void rebasePaths(FlowDocument& flow, const Registry& registry, const std::filesystem::path& from,
                 const std::filesystem::path& to) {
    flow.origin.folder = to;
    if (from == to)
        return;
    forEachValue(flow, registry, [&](const Setting& setting, Json& value) {
        const std::string& path = value.text();
        if (isPath(setting) && !path.empty() && path != "-" && !path.starts_with("${"))
            value = pathFrom(to, (from / path).lexically_normal());
    });
}

bool dependsOnFolder(FlowDocument flow, const Registry& registry) {
    bool depends = false;
    forEachValue(flow, registry, [&](const Setting& setting, const Json& value) {
        depends = depends || (isPath(setting) && value.text().starts_with("${")) ||
                  value.text().find("${file:") != std::string::npos;
    });
    return depends;
}

std::string gistOf(const NodeEntry& node, const NodeType& type) {
    std::string fallback;
    for (const Setting& setting : type.settings) {
        const Json& given = node.config[setting.key];
        const Json& value = setting.perRow && given.isObject() ? given["expression"] : given;
        if (value.isNull() || !applies(setting, type.settings, node.config))
            continue;
        if (isPath(setting) && !setting.advanced)
            return std::filesystem::path(value.text()).filename().string() +
                   (node.config["sheet"].isString() ? " › " + node.config["sheet"].text() : "");
        if (setting.kind == SettingKind::Table || setting.kind == SettingKind::Expression ||
            setting.kind == SettingKind::Sql)
            return value.text();
        if (!fallback.empty() || setting.advanced)
            continue;
        QStringList words(labelOfChoice(setting, value.text()));
        for (const Json& item : value.items())
            words << toQt((item.members().empty() ? item : item.members().front().value).text());
        if (setting.kind == SettingKind::Map) {
            for (const Json::Member& member : value.members())
                words << toQt(member.key);
        }
        words.removeAll("");
        fallback = words.join(", ").toStdString();
        // Where a list is one of several that may be given, the same names mean different things.
        if (!fallback.empty() && !setting.required && (value.isArray() || value.isObject()))
            fallback.insert(0, setting.label + ": ");
    }
    return fallback;
}

}
