#pragma once

#include "app/editor/canvas/minimap.h"
#include "app/editor/canvas/wire_drag.h"

#include <QLabel>

namespace rowflow {

/// The type of drag data that names a node type.
inline constexpr const char* nodeTypeMime = "application/x-rowflow-node-type";

/// Where a new node goes, and what it is wired to.
struct Placement {
    QPointF corner;
    std::optional<PortEnd> from;
    std::optional<Edge> spliceInto;
};

/// Turns the mouse and the arrow keys into selections, moves and wires. What needs a choice or a dialog
/// leaves as a signal.
class Canvas : public ZoomView {
    Q_OBJECT
public:
    explicit Canvas(OpenFlow& flow);

    FlowScene& flowScene() const { return *scene_; }
    /// A corner for a new node: under the pointer if that is on the canvas, else in the middle.
    QPointF handyCorner() const;
    /// Selects the node and brings it into view.
    void goTo(const std::string& node);
    /// Scrolls until this part of the scene is in view, and under neither the minimap nor the zoom buttons.
    void reveal(const QRectF& area);
    void fitAll() { fit(scene_->contentRect()); }
    void setMinimapShown(bool shown);
    /// Shows a message for a few seconds.
    void say(const QString& message);

signals:
    void portPicked(const rowflow::PortEnd& port);
    void searchWanted(const rowflow::Placement& placement);
    void nodeDropped(const rowflow::NodeType& type, const rowflow::Placement& placement);
    void filesDropped(const QStringList& paths, QPointF corner);
    /// The selected item was double-clicked.
    void opened();
    void matchRateClicked(const std::string& node);
    void menuWanted(QPoint globalPosition);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragMoveEvent(QDragMoveEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void drawForeground(QPainter* painter, const QRectF& rect) override;

private:
    void addZoomButtons();
    void placeOverlays();
    void pickSelected();
    void endWire(QPointF point);
    void cancelWire();
    void stepSelection(QPointF direction);
    std::optional<Edge> wireUnderDraggedNode() const;
    const NodeType* draggedType(const QDropEvent& event) const;
    Placement dropPlacement(const QDropEvent& event) const;

    OpenFlow& flow_;
    FlowScene* scene_;
    Minimap* minimap_;
    bool minimapWanted_ = true;
    QFrame* zoomButtons_ = nullptr;
    QLabel* message_;
    QTimer messageTimer_;
    QPoint pressedAt_;
    std::optional<PortEnd> pressedPort_;
    std::unique_ptr<WireDrag> wireDrag_;
};

}
