#include "app/editor/canvas/wire_drag.h"

#include "app/editor/model/wording.h"

namespace rowflow {

WireDrag::WireDrag(FlowScene& scene, OpenFlow& flow, const PortEnd& pressed)
    : scene_(scene), flow_(flow), origin_(pressed) {
    const std::optional<PortName> feeder =
        pressed.isInput ? outputAt(flow.document(), pressed) : std::nullopt;
    if (feeder && scene.wires().contains({*feeder, pressed.name})) {
        origin_ = {*feeder};
        scene.wires().at(lifted_.emplace(Edge{*feeder, pressed.name}))->hide();
    }
    loose_ = std::make_unique<WireItem>(Edge(), scene.portOf(origin_).kind);
    loose_->setMarked(true);
    loose_->setZValue(3);
    scene.addItem(loose_.get());

    const std::vector<PortEnd> takers = wireTakers(flow.document(), flow.registry, origin_);
    std::map<std::string, std::vector<PortEnd>> offered{{origin_.name.node, {origin_}}};
    for (const PortEnd& end : takers)
        offered[end.name.node].push_back(end);
    for (const auto& entry : scene.nodes())
        entry.second->restyle([&](NodeItem::Look& look) { look.offered = offered[entry.first]; });
}

WireDrag::~WireDrag() {
    for (const auto& [id, node] : scene_.nodes())
        node->restyle([](NodeItem::Look& look) { look.offered.reset(); });
    if (lifted_ && scene_.wires().contains(*lifted_))
        scene_.wires().at(*lifted_)->show();
}

QString WireDrag::refusalFor(const PortEnd& end) const {
    if (end.isInput == origin_.isInput)
        return end.isInput ? "Both are inputs. Draw the wire to an output, on the right of a node."
                           : "Both are outputs. Draw the wire to an input, on the left of a node.";
    return toQt(whyNotWire(flow_.document(), flow_.registry, edgeBetween(origin_, end.name)).value_or(""));
}

WireDrag::Target WireDrag::moveTo(QPointF point) {
    std::optional<PortEnd> end = scene_.portAt(point);
    Target target;
    if (const NodeItem* node = scene_.nodeAt(point); node && !end) {
        std::multimap<std::pair<bool, bool>, PortEnd> ranked;
        for (const ShownPort& port : node->look().shape.ports) {
            if (port.isInput != origin_.isInput)
                ranked.emplace(
                    std::pair(!refusalFor(node->endOf(port)).isEmpty(), port.isInput && port.wired),
                    node->endOf(port));
        }
        if (ranked.empty())
            target.refusal = node->look().name + (origin_.isInput ? " has no output." : " has no input.");
        else
            end = ranked.begin()->second;
    }
    if (end && *end != origin_) {
        target.refusal = refusalFor(*end);
        if (target.refusal.isEmpty()) {
            target.edge = edgeBetween(origin_, end->name);
            point = scene_.centreOf(*end);
        }
    }
    const QPointF fixed = scene_.centreOf(origin_);
    loose_->setEnds(origin_.isInput ? point : fixed, origin_.isInput ? fixed : point);
    return target;
}

}
