#pragma once

#include "runtime/flow/document.h"
#include "runtime/plan/registry.h"

namespace rowflow {

/// On a type that stands for one flow file: the settings of a new node of it.
struct FlowPreset {
    Json config;
    /// Tells it from the other types on offer.
    std::string key;
};

/// With the ports and parameters of the flow that the node uses, if it uses one. Null for an unknown type.
/// It lasts as long as the process.
const NodeType* typeOfNode(const FlowDocument& flow, const NodeEntry& node, const Registry& registry);

/// The file of the flow that the node uses, or an empty path.
std::filesystem::path innerFlowOf(const FlowDocument& flow, const NodeEntry& node, const Registry& registry);

/// Those of the registry, and one for each other flow in the folder of the flow file `ownFile`.
std::vector<const NodeType*> offeredTypes(const std::filesystem::path& ownFile, const Registry& registry);
const std::string& keyOfType(const NodeType& type);

/// Without a position.
NodeEntry newNodeOf(const NodeType& type);

/// The type by which one flow uses another, and those of a flow's ports.
const NodeType& flowUserType(const Registry& registry);
const NodeType& flowPortType(const Registry& registry, bool isInput);

}
