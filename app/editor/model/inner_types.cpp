#include "app/editor/model/inner_types.h"

#include "app/editor/model/flow_files.h"
#include "runtime/os/file_stamp.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/plan/inner_flows.h"

#include <deque>
#include <mutex>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

/// Null if the file cannot be read as a flow.
const NodeType* typeOfFlowFile(const fs::path& path, const NodeEntry& node, const Registry& registry) {
    struct Known {
        FileStamp stamp;
        const NodeType* type = nullptr;
    };
    static std::mutex mutex;
    static std::deque<NodeType> types;
    static std::map<std::pair<fs::path, bool>, Known> known;
    const FileStamp stamp = FileStamp::of(path);
    const std::scoped_lock lock(mutex);
    Known& entry = known[{path, node.config["forEach"].isTrue()}];
    if (entry.stamp == stamp)
        return entry.type;
    entry = {stamp};
    try {
        const FlowDocument inner = loadFlow(path);
        NodeType type = typeForInnerFlow(node, inner, registry);
        const std::string name = path.filename();
        type.title = name.substr(0, name.rfind(flowSuffix));
        type.category = "Flows";
        type.keywords.clear();
        if (!inner.description.empty())
            type.summary = inner.description;
        type.traits.add(FlowPreset{Json::object({{"path", name}}), path});
        entry.type = &types.emplace_back(std::move(type));
    } catch (const Error&) {
        // Binding the node says what is wrong.
        entry.type = nullptr;
    }
    return entry.type;
}

}

fs::path innerFlowOf(const FlowDocument& flow, const NodeEntry& node, const Registry& registry) {
    const NodeType* type = registry.findNodeType(node.type);
    return type && type->traits.find<UsesFlow>() && !node.config["path"].text().empty()
               ? pathOfInnerFlow(node, flow.origin.folder)
               : fs::path();
}

const NodeType* typeOfNode(const FlowDocument& flow, const NodeEntry& node, const Registry& registry) {
    const fs::path path = innerFlowOf(flow, node, registry);
    const NodeType* own = path.empty() ? nullptr : typeOfFlowFile(path, node, registry);
    return own ? own : registry.findNodeType(node.type);
}

std::vector<const NodeType*> offeredTypes(const fs::path& ownFile, const Registry& registry) {
    constexpr qsizetype mostFlows = 200;
    std::vector<const NodeType*> types;
    for (const NodeType& type : registry.nodeTypes())
        types.push_back(&type);
    if (ownFile.empty())
        return types;
    for (const QFileInfo& file : QDir(ownFile.parent_path())
                                     .entryInfoList({QString('*') + flowSuffix}, QDir::Files)
                                     .mid(0, mostFlows)) {
        const fs::path path = file.filesystemAbsoluteFilePath();
        if (const NodeType* type =
                path == ownFile ? nullptr
                                : typeOfFlowFile(path, {.type = flowUserType(registry).type}, registry))
            types.push_back(type);
    }
    return types;
}

const std::string& keyOfType(const NodeType& type) {
    const auto* preset = type.traits.find<FlowPreset>();
    return preset ? preset->key : type.type;
}

NodeEntry newNodeOf(const NodeType& type) {
    const auto* preset = type.traits.find<FlowPreset>();
    return {.id = type.type,
            .type = type.type,
            .name = type.title,
            .config = preset ? preset->config : Json::object()};
}

const NodeType& flowUserType(const Registry& registry) {
    return *std::ranges::find_if(
        registry.nodeTypes(), [](const NodeType& type) { return type.traits.find<UsesFlow>() != nullptr; });
}

const NodeType& flowPortType(const Registry& registry, bool isInput) {
    return *std::ranges::find_if(registry.nodeTypes(), [&](const NodeType& type) {
        const auto* port = type.traits.find<FlowPort>();
        return port && port->isInput == isInput;
    });
}

}
