#pragma once

#include "runtime/flow/document.h"
#include "runtime/plan/registry.h"

#include <QRectF>

namespace rowflow {

/// One end of a wire. An input and an output may have the same name.
struct PortEnd {
    PortName name;
    bool isInput = false;
    bool operator==(const PortEnd&) const = default;
};

struct ShownPort {
    std::string name;
    std::string help;
    PortKind kind = PortKind::Rows;
    bool isInput = false;
    bool wired = false;
    /// The first of each side is 0, and stands beside the name.
    int row = 0;
    /// It is shown only while the node is selected or pointed at.
    bool isSpare = false;

    /// From the node's top left corner.
    QPointF centre() const;
    bool operator==(const ShownPort&) const = default;
};

/// The geometry of a node: the ports that it has, and any other that an edge names.
struct NodeShape {
    static constexpr double width = 200;
    static constexpr double headerHeight = 48;
    static constexpr double rowHeight = 18;
    static constexpr double grid = 8;
    /// From a node to the next in a chain, with room for a row count on the wire.
    static constexpr double pitch = width + 88;

    /// The inputs come first.
    std::vector<ShownPort> ports;
    /// Under the name, without and with the spare ports.
    int rows = 0;
    int allRows = 0;

    QRectF rect(bool withSpares = false) const;
    static QSizeF usualSize() { return NodeShape{.rows = 1}.rect().size(); }
    const ShownPort* find(std::string_view name, bool isInput) const;
    /// The first port on that side for ordinary rows.
    const ShownPort* mainPort(bool isInput) const;
    /// The port whose rows stand for the node: its output, or what a sink is given.
    const ShownPort* previewPort() const;
    bool operator==(const NodeShape&) const = default;
};

/// By node id.
std::map<std::string, NodeShape> shapesOf(const FlowDocument& flow, const Registry& registry);
NodeShape shapeOf(const FlowDocument& flow, const Registry& registry, const NodeEntry& node);

/// Within the range that a view can scroll to, whatever the file says.
QPointF positionOf(const NodeEntry& node);
QRectF rectOf(const Note& note);
/// The nearest point of the grid.
Position snapped(QPointF point);

}
