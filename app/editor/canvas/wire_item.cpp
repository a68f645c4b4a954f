#include "app/editor/canvas/wire_item.h"

#include "app/editor/canvas/node_item.h"
#include "app/editor/look/theme.h"

#include <QPainter>

namespace rowflow {

WireItem::WireItem(Edge edge, PortKind kind) : edge(std::move(edge)), kind(kind) {
    setFlag(ItemIsSelectable);
    setZValue(1);
}

void WireItem::setEnds(QPointF from, QPointF to) {
    if (from == from_ && to == to_)
        return;
    prepareGeometryChange();
    from_ = from;
    to_ = to;
    const double run = to.x() - from.x();
    const QPointF reach(run >= 0 ? std::max(run / 2, 40.0) : std::min(40 - run / 2, 200.0), 0);
    curve_ = QPainterPath(from);
    curve_.cubicTo(from + reach, to - reach, to);
    bounds_ =
        curve_.boundingRect().adjusted(-6, -6, 6, 6) | QRectF(middle() - QPointF(50, 10), QSizeF(100, 20));
}

void WireItem::setLabel(const QString& label) {
    if (std::exchange(label_, label) != label)
        update();
}

void WireItem::setMarked(bool marked) {
    if (std::exchange(marked_, marked) != marked)
        update();
}

QPainterPath WireItem::shape() const {
    return QPainterPathStroker(QPen(Qt::black, 12)).createStroke(curve_);
}

void WireItem::paint(QPainter* painter, const QStyleOptionGraphicsItem*, QWidget*) {
    const Theme& colours = theme();
    const bool lit = isSelected() || marked_;
    const QColor colour = lit ? colours.accent : colours.ofPort(kind);
    const bool detailed = painter->worldTransform().m11() >= detailZoom;
    painter->setRenderHint(QPainter::Antialiasing, detailed);
    if (!detailed) {
        painter->setPen(QPen(colour, 0));
        painter->drawLine(from_, to_);
        return;
    }
    const Qt::PenStyle style = kind == PortKind::Rows    ? Qt::SolidLine
                               : kind == PortKind::Error ? Qt::DashLine
                                                         : Qt::DotLine;
    painter->strokePath(curve_, QPen(colour, lit ? 2.5 : 1.6, style, Qt::RoundCap));
    if (label_.isEmpty())
        return;
    painter->setFont(canvasFont(10));
    QRectF pill(0, 0, std::max(24.0, QFontMetricsF(painter->font()).horizontalAdvance(label_) + 12), 17);
    pill.moveCenter(middle());
    painter->setPen(kind == PortKind::Rows && !lit ? colours.border : colour);
    painter->setBrush(colours.surface);
    painter->drawRoundedRect(pill, 8.5, 8.5);
    painter->setPen(colours.text);
    painter->drawText(pill, Qt::AlignCenter, label_);
}

}
