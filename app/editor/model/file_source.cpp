#include "app/editor/model/file_source.h"

#include "app/editor/model/flow_files.h"
#include "app/editor/model/lookup_tables.h"
#include "app/editor/model/setting_values.h"
#include "connections/storage/compression.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/flow/references.h"
#include "runtime/plan/connection_set.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

std::optional<FileSource> databaseSource(Json connection, const std::string& name, const Registry& registry,
                                         const Environment& environment) {
    for (const NodeType& type : registry.nodeTypes()) {
        const Setting* table = findSetting(type.settings, SettingKind::Table);
        if (type.role != Role::Source || !table)
            continue;
        References references(Json::object(), environment);
        ConnectionSet connections(Json::object({{name, connection}}), registry, references);
        const std::vector<std::string> tables = connections.resolve(name).connection->tables();
        FileSource source{{type.type, type.type, name}, std::move(connection)};
        if (!tables.empty())
            source.node.config.set(table->key, literalSetting(tables.front()));
        return source;
    }
    return std::nullopt;
}

/// Of a type of node or connection: the setting that takes such a file, or null if it reads none.
template <class Type>
const Setting* pathSettingFor(const std::string& extension, const Type& type) {
    return std::ranges::count(type.fileExtensions, extension) > 0
               ? findSetting(type.settings, SettingKind::InputFile)
               : nullptr;
}

}

bool isDataFile(const std::filesystem::path& file, const Registry& registry) {
    const auto reads = [extension = formatExtension(file.string())](const auto& type) {
        return pathSettingFor(extension, type) != nullptr;
    };
    return !file.string().ends_with(flowSuffix) && (std::ranges::any_of(registry.nodeTypes(), reads) ||
                                                    std::ranges::any_of(registry.connectionTypes(), reads));
}

FileSource sourceFor(const std::filesystem::path& file, const Registry& registry,
                     const Environment& environment) {
    const std::string extension = formatExtension(file.string());
    const std::string name =
        (compressionOf(file.string()) == Compression::None ? file : file.stem()).stem().string();
    const std::string path = literalSetting(pathFrom(environment.folder, file));
    for (const NodeType& type : registry.nodeTypes()) {
        if (const Setting* setting = pathSettingFor(extension, type); setting && type.role == Role::Source)
            return {{type.type, type.type, name, {}, Json::object({{setting->key, path}})}};
    }
    for (const ConnectionType& type : registry.connectionTypes()) {
        const Setting* setting = pathSettingFor(extension, type);
        if (!setting)
            continue;
        const Json connection = Json::object({{"type", type.type}, {setting->key, path}});
        if (std::optional<FileSource> source = databaseSource(connection, name, registry, environment))
            return std::move(*source);
    }
    throw FlowError("No node reads a file like {}. Add a reader and choose the file there.",
                    inQuotes(file.filename().string()));
}

std::string addSource(FlowEdit& edit, FileSource source, Position position) {
    source.node.position = position;
    if (!source.connection.isNull()) {
        const std::string id = connectionFor(edit, source.connection, source.node.name);
        const Settings& settings = edit.registry.nodeType(source.node.type).settings;
        setSetting(source.node.config, settings, findSetting(settings, SettingKind::Table)->scope, id);
    }
    return edit.add(std::move(source.node));
}

}
