#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// Between the id of a node that uses a flow and that of a node within it.
inline constexpr char innerIdSeparator = '/';

/// A flow with the nodes of the flows that it uses in place of the nodes that use them.
struct ExpandedFlow {
    /// One use of a flow file. The first is the outermost flow, and has only its `document`.
    struct Scope {
        /// Without nodes and edges.
        FlowDocument document;
        std::filesystem::path path;
        size_t outer = 0;
        /// The setting `parameters` of the node that uses it, as written.
        Json parameters;
    };

    /// What the entry of a node cannot say.
    struct Part {
        size_t scope = 0;
        /// Null where it is the registry's.
        std::shared_ptr<const NodeType> type;
        /// Besides those of its own `after`.
        std::vector<std::string> after;
        /// Why it cannot stand for its flow.
        std::optional<Message> failure;
    };

    FlowDocument flow;
    std::vector<Scope> scopes;
    std::map<std::string, Part> parts;
    /// As in Plan.
    std::vector<std::string> leftOut;
    /// All that were read, those of `forEach` too.
    std::vector<std::filesystem::path> files;

    const Part& partOf(const std::string& id) const;
};

ExpandedFlow expandFlow(const FlowDocument& flow, const Registry& registry, const Environment& environment);

/// The file that a node with the trait UsesFlow names, in a flow whose folder that is.
std::filesystem::path pathOfInnerFlow(const NodeEntry& node, const std::filesystem::path& folder);

/// The type of such a node with the ports and parameters of that flow. Throws FlowError.
NodeType typeForInnerFlow(const NodeEntry& node, const FlowDocument& inner, const Registry& registry);

}
