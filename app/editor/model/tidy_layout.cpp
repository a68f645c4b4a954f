#include "app/editor/model/tidy_layout.h"

#include <deque>
#include <limits>

namespace rowflow {
namespace {

constexpr double laneGap = 32;

class Layering {
public:
    Layering(const FlowDocument& flow, const Registry& registry) : boxes_(flow.nodes.size()) {
        const std::map<std::string, NodeShape> shapes = shapesOf(flow, registry);
        std::map<std::string, size_t> indexes;
        for (size_t i = 0; i < flow.nodes.size(); ++i) {
            indexes[flow.nodes[i].id] = i;
            boxes_[i].height = shapes.at(flow.nodes[i].id).rect().height();
        }
        for (const Edge& edge : flow.edges) {
            if (!indexes.contains(edge.from.node) || !indexes.contains(edge.to.node))
                continue;
            const ShownPort& output = *shapes.at(edge.from.node).find(edge.from.port, false);
            const ShownPort& input = *shapes.at(edge.to.node).find(edge.to.port, true);
            const Link link{indexes[edge.from.node], indexes[edge.to.node], output.row, input.row};
            boxes_[link.from].outgoing.push_back(link);
            boxes_[link.to].incoming.push_back(link);
        }
    }

    /// In the order of the flow's nodes.
    std::vector<QPointF> places() {
        assignColumns();
        std::vector<bool> seen(boxes_.size());
        double top = 0;
        for (size_t node = 0; node < boxes_.size(); ++node) {
            if (!seen[node])
                top = stack(connectedTo(node, seen), top) + laneGap;
        }
        std::vector<QPointF> points;
        points.reserve(boxes_.size());
        for (const Box& box : boxes_)
            points.emplace_back(box.column * NodeShape::pitch, box.y);
        return points;
    }

private:
    struct Link {
        size_t from;
        size_t to;
        int fromRow;
        int toRow;
    };
    struct Box {
        double height = 0;
        std::vector<Link> incoming;
        std::vector<Link> outgoing;
        int column = 0;
        double y = 0;
    };

    /// Each node stands right of all that feed it, and a source just left of the first that it feeds.
    void assignColumns() {
        std::vector<size_t> waiting;
        std::deque<size_t> ready;
        for (size_t node = 0; node < boxes_.size(); ++node) {
            if (waiting.emplace_back(boxes_[node].incoming.size()) == 0)
                ready.push_back(node);
        }
        for (; !ready.empty(); ready.pop_front()) {
            for (const Link& link : boxes_[ready.front()].outgoing) {
                boxes_[link.to].column = std::max(boxes_[link.to].column, boxes_[link.from].column + 1);
                if (--waiting[link.to] == 0)
                    ready.push_back(link.to);
            }
        }
        for (Box& box : boxes_) {
            if (!box.incoming.empty() || box.outgoing.empty())
                continue;
            box.column = std::numeric_limits<int>::max();
            for (const Link& link : box.outgoing)
                box.column = std::min(box.column, boxes_[link.to].column - 1);
        }
    }

    std::vector<size_t> connectedTo(size_t start, std::vector<bool>& seen) const {
        std::vector<size_t> group{start};
        seen[start] = true;
        for (size_t i = 0; i < group.size(); ++i) {
            for (const auto* links : {&boxes_[group[i]].incoming, &boxes_[group[i]].outgoing}) {
                for (const Link& link : *links) {
                    const size_t other = link.from == group[i] ? link.to : link.from;
                    if (!seen[other])
                        group.push_back(other);
                    seen[other] = true;
                }
            }
        }
        return group;
    }

    /// Level with its first feeder, or a lane lower behind a port that is not the feeder's first.
    std::pair<double, int> wish(const Box& box, double top) const {
        if (box.incoming.empty())
            return {top, box.outgoing.empty() ? 0 : 100 + box.outgoing.front().toRow};
        const Link& link = *std::ranges::min_element(box.incoming, {}, &Link::toRow);
        const Box& feeder = boxes_[link.from];
        return {feeder.y + (link.fromRow > 0 ? feeder.height + laneGap : 0), link.fromRow};
    }

    /// Gives the group's lower edge.
    double stack(const std::vector<size_t>& group, double top) {
        std::map<int, std::vector<size_t>> columns;
        for (const size_t node : group)
            columns[boxes_[node].column].push_back(node);
        double bottom = top;
        for (auto& [column, nodes] : columns) {
            std::ranges::sort(nodes, {},
                              [&](size_t node) { return std::pair(wish(boxes_[node], top), node); });
            double free = top;
            for (const size_t node : nodes) {
                Box& box = boxes_[node];
                box.y = std::max(free, wish(box, top).first);
                free = box.y + box.height + laneGap;
            }
            bottom = std::max(bottom, free);
        }
        return bottom;
    }

    std::vector<Box> boxes_;
};

/// Of the notes, and of the nodes that have a position.
std::vector<QRectF> cardsOf(const FlowDocument& flow, const Registry& registry) {
    const std::map<std::string, NodeShape> shapes = shapesOf(flow, registry);
    std::vector<QRectF> cards;
    for (const NodeEntry& node : flow.nodes) {
        if (node.position)
            cards.push_back(shapes.at(node.id).rect().translated(positionOf(node)));
    }
    for (const Note& note : flow.notes)
        cards.push_back(rectOf(note));
    return cards;
}

}

void tidyLayout(FlowDocument& flow, const Registry& registry) {
    const std::vector<QPointF> places = Layering(flow, registry).places();
    for (size_t i = 0; i < places.size(); ++i)
        flow.nodes[i].position = snapped(places[i]);
}

void placeMissing(FlowDocument& flow, const Registry& registry) {
    FlowDocument missing{.edges = flow.edges};
    std::ranges::copy_if(flow.nodes, std::back_inserter(missing.nodes),
                         [](const NodeEntry& node) { return !node.position; });
    // A flow with no positions starts at the origin, wherever its notes are.
    const QRectF taken = missing.nodes.size() < flow.nodes.size() ? boundsOf(flow, registry) : QRectF();
    tidyLayout(missing, registry);
    const QPointF corner = taken.isNull() ? QPointF() : taken.bottomLeft() + QPointF(0, 2 * laneGap);
    auto placed = missing.nodes.begin();
    for (NodeEntry& node : flow.nodes) {
        if (!node.position)
            node.position = snapped(corner + positionOf(*placed++));
    }
}

QRectF boundsOf(const FlowDocument& flow, const Registry& registry) {
    QRectF bounds;
    for (const QRectF& card : cardsOf(flow, registry))
        bounds |= card;
    return bounds;
}

Position freePlace(const FlowDocument& flow, const Registry& registry, QPointF wanted, QSizeF size) {
    std::vector<QRectF> taken = cardsOf(flow, registry);
    std::ranges::sort(taken, {}, &QRectF::top);
    QRectF place(wanted, size);
    for (const QRectF& other : taken) {
        if (other.intersects(place))
            place.moveTop(other.bottom() + laneGap);
    }
    return snapped(place.topLeft());
}

}
