#pragma once

#include "app/editor/model/node_shape.h"

namespace rowflow {

/// Some of a flow's nodes, wires and notes.
struct Selection {
    std::set<std::string> nodes;
    std::set<Edge> edges;
    std::set<size_t> notes;

    bool empty() const { return nodes.empty() && edges.empty() && notes.empty(); }
};

/// Why the edge cannot be added, if it cannot.
std::optional<std::string> whyNotWire(const FlowDocument& flow, const Registry& registry, const Edge& edge);

/// Whether adding the edge would take away the wire that feeds its input.
bool replacesWire(const FlowDocument& flow, const Registry& registry, const Edge& edge);

/// All ports that a wire from `end` could go to.
std::vector<PortEnd> wireTakers(const FlowDocument& flow, const Registry& registry, const PortEnd& end);

/// The edge that would join the two ends, which are an input and an output in either order.
Edge edgeBetween(const PortEnd& one, const PortName& other);

/// The port of a new node of this type that could take a wire from `end`.
std::optional<std::string> fittingPort(const NodeType& type, const PortEnd& end, PortKind kind);

/// The output whose rows are at `end`, if there is one.
std::optional<PortName> outputAt(const FlowDocument& flow, const PortEnd& end);

/// Whether the node has no wires yet, and ports by which it could stand in the middle of `edge`.
bool canSplice(const FlowDocument& flow, const Registry& registry, const NodeEntry& node, const Edge& edge);

/// The edges that name a node which is not there.
std::set<Edge> danglingEdges(const FlowDocument& flow);

/// Whether the two differ at most in positions, notes and groups.
bool sameLogic(const FlowDocument& one, const FlowDocument& other);

/// Puts another id in the place of each in the node's `after`, or none for an empty one.
void changeAfter(NodeEntry& node, const std::function<std::string(const std::string& id)>& change);

/// `stem`, or else `stem`, `separator` and the first number that makes it free.
std::string freeName(const std::string& stem, std::string_view separator,
                     const std::function<bool(const std::string&)>& isTaken);

/// Changes a document and keeps it well formed. What cannot be done throws a FlowError that says why.
class FlowEdit {
public:
    FlowEdit(FlowDocument& flow, const Registry& registry) : flow(flow), registry(registry) {}

    FlowDocument& flow;
    const Registry& registry;

    /// Numbers the id and the name where they are taken, and gives the id.
    std::string add(NodeEntry node);
    std::string add(const NodeType& type, Position position);
    void rename(const std::string& id, const std::string& name);
    /// Removes the wires of ports that the new settings take away.
    void configure(const std::string& id, Json config);
    /// The same for one setting.
    void set(const std::string& id, const std::string& key, Json value);

    /// Replaces any wire that already feeds the input.
    void wire(const Edge& edge);
    void unwire(const Edge& edge);
    /// Moves what follows to the right, if the node needs the room.
    void splice(const std::string& id, const Edge& edge);

    /// With `heal`, what fed a node is wired to what it fed.
    void remove(const Selection& selection, bool heal = false);
    void move(const Selection& selection, QPointF offset);
    /// A node is in one group at most.
    void group(const std::set<std::string>& nodes, std::string label);
    void ungroup(const std::set<std::string>& nodes);

    /// Numbers the id where it is taken, and gives it.
    std::string addConnection(const std::string& id, Json settings);
    /// Nodes that use the connection follow.
    void renameConnection(const std::string& id, const std::string& newId);
    /// The expressions and tables that name it follow.
    void renameLookup(const std::string& name, const std::string& newName);

    /// A sentence for each setting that an edit changed by itself.
    const std::vector<std::string>& sideEffects() const { return sideEffects_; }

private:
    NodeEntry& nodeAt(const std::string& id);
    void followErrorPort(const PortName& output, bool wired);
    void bypass(const NodeEntry& node);

    std::vector<std::string> sideEffects_;
};

}
