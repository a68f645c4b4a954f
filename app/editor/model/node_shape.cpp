#include "app/editor/model/node_shape.h"

#include "app/editor/model/inner_types.h"

#include <cmath>

namespace rowflow {
namespace {

using WiredPorts = std::set<std::pair<bool, std::string>>;

QPointF withinReach(Position position) {
    constexpr double reach = 1e7;
    return {std::clamp(position.x, -reach, reach), std::clamp(position.y, -reach, reach)};
}

bool isSidePort(const ShownPort& port) {
    return port.kind == PortKind::Error || port.kind == PortKind::Notify;
}

NodeShape makeShape(const NodeEntry& node, const NodeType* type, WiredPorts wired) {
    NodeShape shape;
    for (const bool isInput : {true, false}) {
        static const std::vector<Port> none;
        const size_t first = shape.ports.size();
        for (const Port& port : !type ? none : isInput ? type->inputs : type->outputs) {
            const bool isWired = wired.erase({isInput, port.name}) > 0;
            if (!isWired && !type->hasPort(port, node.config))
                continue;
            ShownPort& shown =
                shape.ports.emplace_back(ShownPort{port.name, port.help, port.kind, isInput, isWired});
            shown.isSpare =
                !isWired && (isInput ? port.optional : isSidePort(shown) || shape.ports.size() > first + 1);
        }
        for (const auto& [side, name] : wired) {
            if (side == isInput)
                shape.ports.push_back({name, "", PortKind::Rows, isInput, true});
        }
    }
    for (const bool isInput : {true, false}) {
        int row = 0;
        for (const bool spares : {false, true}) {
            for (ShownPort& port : shape.ports) {
                if (port.isInput != isInput || port.isSpare != spares)
                    continue;
                row = std::max(row, isSidePort(port) || spares ? 1 : 0);
                port.row = row++;
                shape.rows = spares ? shape.rows : std::max(shape.rows, port.row);
                shape.allRows = std::max(shape.allRows, port.row);
            }
        }
    }
    return shape;
}

}

QPointF ShownPort::centre() const {
    return {isInput ? 0 : NodeShape::width,
            row == 0 ? NodeShape::headerHeight / 2
                     : NodeShape::headerHeight + 3 + (row - 0.5) * NodeShape::rowHeight};
}

QRectF NodeShape::rect(bool withSpares) const {
    const int shown = withSpares ? allRows : rows;
    return {0, 0, width, headerHeight + (shown == 0 ? 0 : shown * rowHeight + 6)};
}

const ShownPort* NodeShape::find(std::string_view name, bool isInput) const {
    const auto found = std::ranges::find_if(
        ports, [&](const ShownPort& port) { return port.isInput == isInput && port.name == name; });
    return found == ports.end() ? nullptr : &*found;
}

const ShownPort* NodeShape::mainPort(bool isInput) const {
    const auto found = std::ranges::find_if(
        ports, [&](const ShownPort& port) { return port.isInput == isInput && port.kind == PortKind::Rows; });
    return found == ports.end() ? nullptr : &*found;
}

const ShownPort* NodeShape::previewPort() const {
    const ShownPort* output = mainPort(false);
    return output ? output : mainPort(true);
}

std::map<std::string, NodeShape> shapesOf(const FlowDocument& flow, const Registry& registry) {
    std::map<std::string, WiredPorts> wired;
    for (const Edge& edge : flow.edges) {
        wired[edge.from.node].emplace(false, edge.from.port);
        wired[edge.to.node].emplace(true, edge.to.port);
    }
    std::map<std::string, NodeShape> shapes;
    for (const NodeEntry& node : flow.nodes)
        shapes[node.id] = makeShape(node, typeOfNode(flow, node, registry), std::move(wired[node.id]));
    return shapes;
}

NodeShape shapeOf(const FlowDocument& flow, const Registry& registry, const NodeEntry& node) {
    return shapesOf({.nodes = {node}, .edges = flow.edges, .origin = flow.origin}, registry).at(node.id);
}

QPointF positionOf(const NodeEntry& node) {
    return withinReach(node.position.value_or(Position()));
}

QRectF rectOf(const Note& note) {
    const QPointF size = withinReach({note.width, note.height});
    return {withinReach(note.position), QSizeF(size.x(), size.y()).expandedTo({96, 40})};
}

Position snapped(QPointF point) {
    // Adding zero turns -0 into 0, which the file would otherwise show.
    const auto snap = [](double value) {
        return std::round(value / NodeShape::grid) * NodeShape::grid + 0.0;
    };
    return {snap(point.x()), snap(point.y())};
}

}
