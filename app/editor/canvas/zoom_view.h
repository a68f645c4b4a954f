#pragma once

#include <QGraphicsView>

namespace rowflow {

/// A dotted plane that pans with Space, the middle button or the wheel, and zooms with Ctrl and the wheel.
class ZoomView : public QGraphicsView {
    Q_OBJECT
public:
    ZoomView();

    double zoom() const { return transform().m11(); }
    void setZoom(double zoom);
    /// Shows all of `area`, at no more than full size.
    void fit(const QRectF& area);
    void panBy(QPoint pixels);
    QRectF visibleRect() const { return mapToScene(viewport()->rect()).boundingRect(); }

signals:
    void viewChanged();

protected:
    /// Whether the press began a pan, so that it means nothing else.
    bool startsPan(QMouseEvent* event);
    bool isPanning() const { return panFrom_.has_value(); }

    void drawBackground(QPainter* painter, const QRectF& rect) override;
    void scrollContentsBy(int dx, int dy) override;
    void wheelEvent(QWheelEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    void zoomAround(double zoom, QPoint anchor);
    void holdSpace(bool held);

    bool spaceHeld_ = false;
    std::optional<QPoint> panFrom_;
};

}
