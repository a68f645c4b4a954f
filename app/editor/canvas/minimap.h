#pragma once

#include "app/editor/canvas/flow_scene.h"
#include "app/editor/canvas/zoom_view.h"

namespace rowflow {

/// The whole flow in small, with the part that is in view. A click or a drag moves the view.
class Minimap : public QWidget {
public:
    Minimap(ZoomView& view, const FlowScene& scene, const OpenFlow& flow);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent*) override {}

private:
    void drawPicture();

    ZoomView& view_;
    const FlowScene& scene_;
    /// Kept from frame to frame, since panning changes only the frame on top of it.
    QPixmap picture_;
    QTransform toMap_;
};

}
