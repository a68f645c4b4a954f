#include "app/editor/model/lookup_tables.h"

#include "app/editor/model/file_source.h"
#include "app/editor/model/setting_values.h"
#include "connections/storage/compression.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/plan/connection_set.h"
#include "runtime/text/utf8.h"

namespace rowflow {

LookupFile lookupFileAt(const std::filesystem::path& file, const Registry& registry,
                        const Environment& environment) {
    const auto& types = registry.connectionTypes();
    auto type =
        std::ranges::find_if(types, [extension = formatExtension(file.string())](const ConnectionType& own) {
            return std::ranges::count(own.fileExtensions, extension) > 0;
        });
    if (type == types.end())
        type = std::ranges::find(types, ConnectionKind::File, &ConnectionType::kind);
    const Setting* path = type == types.end() ? nullptr : findSetting(type->settings, SettingKind::InputFile);
    if (!path)
        throw FlowError("No connection opens a file like {}.", inQuotes(file.filename().string()));
    LookupFile found{
        Json::object({{"type", type->type}, {path->key, literalSetting(pathFrom(environment.folder, file))}}),
        (compressionOf(file.string()) == Compression::None ? file : file.stem()).stem().string()};
    References references(Json::object(), environment);
    ConnectionSet connections(Json::object({{found.name, found.connection}}), registry, references);
    found.tables = connections.resolve(found.name).connection->tables();
    return found;
}

std::vector<std::filesystem::path> filesReadBy(FlowDocument flow, const Registry& registry,
                                               const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files;
    forEachValue(flow, registry, [&](const Setting& setting, const Json& value) {
        const std::filesystem::path file = (folder / value.text()).lexically_normal();
        if (setting.kind == SettingKind::InputFile && isDataFile(file, registry) &&
            std::ranges::count(files, file) == 0)
            files.push_back(file);
    });
    return files;
}

std::string connectionFor(FlowEdit& edit, const Json& settings, const std::string& name) {
    const auto& known = edit.flow.connections.members();
    const auto same = std::ranges::find(known, settings, &Json::Member::value);
    return same != known.end() ? same->key : edit.addConnection(name, settings);
}

Json lookingIn(FlowEdit& edit, const NodeType& type, Json config, const LookupFile& file,
               const std::string& table) {
    const Setting& setting = *findSetting(type.settings, SettingKind::Table);
    setSetting(config, type.settings, setting.scope,
               literalSetting(connectionFor(edit, file.connection, file.name)));
    setSetting(config, type.settings, setting.key, table.empty() ? Json() : Json(literalSetting(table)));
    return config;
}

}
