#pragma once

#include "app/editor/canvas/flow_scene.h"

namespace rowflow {

/// A wire on its way from a port. While it lives, the scene shows which ports would take it.
class WireDrag {
public:
    /// From an input that is wired, the drag lifts that wire and goes on from its other end.
    WireDrag(FlowScene& scene, OpenFlow& flow, const PortEnd& pressed);
    WireDrag(const WireDrag&) = delete;
    ~WireDrag();

    const PortEnd& origin() const { return origin_; }
    const std::optional<Edge>& lifted() const { return lifted_; }

    struct Target {
        std::optional<Edge> edge;
        /// Why what lies under the pointer cannot take the wire.
        QString refusal;
    };

    /// Over a node's body, the wire goes to the port that fits best.
    Target moveTo(QPointF point);

private:
    QString refusalFor(const PortEnd& end) const;

    FlowScene& scene_;
    OpenFlow& flow_;
    PortEnd origin_;
    std::optional<Edge> lifted_;
    std::unique_ptr<WireItem> loose_;
};

}
