#pragma once

#include "runtime/flow/document.h"
#include "runtime/plan/registry.h"

namespace rowflow {

/// Calls `visit` for each single value in the settings of the flow's nodes, connections and lookups.
void forEachValue(FlowDocument& flow, const Registry& registry,
                  const std::function<void(const Setting&, Json&)>& visit);

/// Sets one setting, in the place that its declaration suggests. Null or its default removes it.
void setSetting(Json& config, const Settings& declared, const std::string& key, Json value);

/// The first setting of that kind, or null.
const Setting* findSetting(const Settings& declared, SettingKind kind);

/// Whether the value is one `${…}` and nothing else.
bool isReference(const Json& value);
/// The NAME of a value that is `${secret:NAME}`, else empty.
std::string secretNameIn(const Json& value);

/// The path as a flow in `folder` holds it: relative if it lies inside that folder.
std::string pathFrom(const std::filesystem::path& folder, const std::filesystem::path& absolute);

/// Makes the paths of a flow that lived in `from` mean the same files from `to`.
/// With an empty `to` they become absolute.
void rebasePaths(FlowDocument& flow, const Registry& registry, const std::filesystem::path& from,
                 const std::filesystem::path& to);

/// Whether it has paths that `rebasePaths` must leave as they are, and which may be relative.
bool dependsOnFolder(FlowDocument flow, const Registry& registry);

/// A few words that tell the node from others of its type, such as its file's name.
std::string gistOf(const NodeEntry& node, const NodeType& type);

}
