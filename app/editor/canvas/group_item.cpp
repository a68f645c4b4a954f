#include "app/editor/canvas/group_item.h"

#include "app/editor/look/theme.h"

#include <QPainter>

namespace rowflow {
namespace {

constexpr double groupLabelHeight = 30;

}

GroupItem::GroupItem(size_t index) : index(index) {
    setZValue(-1);
}

/// The item stays at the origin between drags, so that the grid moves it as far as its nodes.
void GroupItem::setGroup(const QString& label, const QRectF& cards) {
    prepareGeometryChange();
    label_ = label;
    frame_ = cards.adjusted(-24, -groupLabelHeight - 18, 24, 20);
    setVisible(!cards.isNull());
    setPos({});
}

QRectF GroupItem::labelRect() const {
    return QRectF(frame_.left() + 14, frame_.top(), frame_.width() - 28, groupLabelHeight).translated(pos());
}

QPainterPath GroupItem::shape() const {
    QPainterPath path;
    path.addRect({frame_.topLeft(), QSizeF(frame_.width(), groupLabelHeight)});
    return path;
}

void GroupItem::mousePressEvent(QGraphicsSceneMouseEvent* event) {
    MovableItem::mousePressEvent(event);
    pressed();
}

/// A click leaves only the clicked item selected.
void GroupItem::mouseReleaseEvent(QGraphicsSceneMouseEvent* event) {
    MovableItem::mouseReleaseEvent(event);
    pressed();
}

void GroupItem::paint(QPainter* painter, const QStyleOptionGraphicsItem*, QWidget*) {
    const Theme& colours = theme();
    const double zoom = painter->worldTransform().m11();
    QColor fill = colours.violet;
    fill.setAlpha(18);
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(QPen(isSelected() ? colours.accent : colours.tint(colours.violet, 0.4F), 1));
    painter->setBrush(fill);
    painter->drawRoundedRect(frame_, 12, 12);
    if (zoom < nameZoom)
        return;
    const QRectF room = labelRect().translated(-pos()).adjusted(0, 0, 0, zoom < labelZoom ? 16 : 0);
    painter->setFont(canvasFont(std::max(12, qRound(9 / zoom)), true));
    painter->setPen(colours.violet);
    painter->drawText(room, Qt::AlignVCenter,
                      QFontMetricsF(painter->font()).elidedText(label_, Qt::ElideRight, room.width()));
}

}
