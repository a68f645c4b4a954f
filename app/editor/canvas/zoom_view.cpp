#include "app/editor/canvas/zoom_view.h"

#include "app/editor/look/theme.h"

#include <QMouseEvent>
#include <QScrollBar>

#include <cmath>

namespace rowflow {

ZoomView::ZoomView() {
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setTransformationAnchor(NoAnchor);
    setDragMode(RubberBandDrag);
    setOptimizationFlag(DontSavePainterState);
}

void ZoomView::zoomAround(double zoom, QPoint anchor) {
    const QPointF fixed = mapToScene(anchor);
    const double scale = std::clamp(zoom, 0.03, 3.0);
    setTransform(QTransform::fromScale(scale, scale));
    panBy(anchor - mapFromScene(fixed));
    emit viewChanged();
}

void ZoomView::setZoom(double zoom) {
    zoomAround(zoom, viewport()->rect().center());
}

void ZoomView::fit(const QRectF& area) {
    const QSizeF room = viewport()->size().shrunkBy({32, 32, 32, 32});
    setZoom(area.isEmpty() ? 1 : std::min({1.0, room.width() / area.width(), room.height() / area.height()}));
    centerOn(area.center());
}

void ZoomView::panBy(QPoint pixels) {
    horizontalScrollBar()->setValue(horizontalScrollBar()->value() - pixels.x());
    verticalScrollBar()->setValue(verticalScrollBar()->value() - pixels.y());
}

void ZoomView::drawBackground(QPainter* painter, const QRectF& rect) {
    painter->setRenderHint(QPainter::Antialiasing, false);
    painter->fillRect(rect, theme().canvas);
    if (zoom() < 0.5)
        return;
    constexpr int step = 24;
    const auto firstLine = [](double edge) { return static_cast<int>(std::floor(edge / step)) * step; };
    QList<QPoint> dots;
    for (int y = firstLine(rect.top()); y <= rect.bottom() + 1; y += step) {
        for (int x = firstLine(rect.left()); x <= rect.right() + 1; x += step)
            dots.emplace_back(x, y);
    }
    QPen pen(theme().tint(theme().muted, theme().isDark ? 0.2F : 0.4F), devicePixelRatio());
    pen.setCosmetic(true);
    painter->setPen(pen);
    painter->drawPoints(dots);
}

void ZoomView::scrollContentsBy(int dx, int dy) {
    QGraphicsView::scrollContentsBy(dx, dy);
    emit viewChanged();
}

void ZoomView::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier))
        return zoomAround(zoom() * std::pow(1.0015, event->angleDelta().y()), event->position().toPoint());
    const QPoint pixels = event->pixelDelta().isNull() ? event->angleDelta() / 2 : event->pixelDelta();
    panBy(event->modifiers().testFlag(Qt::ShiftModifier) ? pixels.transposed() : pixels);
}

bool ZoomView::startsPan(QMouseEvent* event) {
    if (event->button() != Qt::MiddleButton && !(spaceHeld_ && event->button() == Qt::LeftButton))
        return false;
    panFrom_ = event->pos();
    viewport()->setCursor(Qt::ClosedHandCursor);
    return true;
}

void ZoomView::mouseMoveEvent(QMouseEvent* event) {
    if (!panFrom_)
        return QGraphicsView::mouseMoveEvent(event);
    panBy(event->pos() - *panFrom_);
    panFrom_ = event->pos();
}

void ZoomView::mouseReleaseEvent(QMouseEvent* event) {
    if (!panFrom_)
        return QGraphicsView::mouseReleaseEvent(event);
    panFrom_.reset();
    holdSpace(spaceHeld_);
}

void ZoomView::holdSpace(bool held) {
    spaceHeld_ = held;
    viewport()->setCursor(held ? Qt::OpenHandCursor : Qt::ArrowCursor);
}

void ZoomView::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Space)
        QGraphicsView::keyPressEvent(event);
    else if (!event->isAutoRepeat())
        holdSpace(true);
}

void ZoomView::keyReleaseEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Space && !event->isAutoRepeat())
        holdSpace(false);
}

void ZoomView::focusOutEvent(QFocusEvent* event) {
    holdSpace(false);
    QGraphicsView::focusOutEvent(event);
}

}
