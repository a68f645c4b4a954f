#include "app/editor/canvas/note_item.h"

#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"

#include <QCursor>
#include <QGraphicsSceneMouseEvent>
#include <QPainter>

namespace rowflow {

void NoteItem::setNote(const Note& note) {
    text_ = toQt(note.text);
    setAcceptHoverEvents(true);
    setPos(rectOf(note).topLeft());
    resize(rectOf(note).size());
}

void NoteItem::resize(QSizeF size) {
    prepareGeometryChange();
    size_ = size;
}

bool NoteItem::isOnGrip(QPointF point) const {
    return point.x() > size_.width() - 16 && point.y() > size_.height() - 16;
}

void NoteItem::hoverMoveEvent(QGraphicsSceneHoverEvent* event) {
    setCursor(isOnGrip(event->pos()) ? Qt::SizeFDiagCursor : Qt::ArrowCursor);
}

void NoteItem::mousePressEvent(QGraphicsSceneMouseEvent* event) {
    resizing_ = isOnGrip(event->pos());
    MovableItem::mousePressEvent(event);
}

void NoteItem::mouseMoveEvent(QGraphicsSceneMouseEvent* event) {
    if (!resizing_)
        return MovableItem::mouseMoveEvent(event);
    const Position corner = snapped(event->pos());
    resize(rectOf({.width = corner.x, .height = corner.y}).size());
}

void NoteItem::paint(QPainter* painter, const QStyleOptionGraphicsItem*, QWidget*) {
    const Theme& colours = theme();
    const QRectF card({}, size_);
    const QColor edge = colours.tint(colours.warning, 0.35F);
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(isSelected() ? QPen(colours.accent, 2) : QPen(edge, 1));
    painter->setBrush(colours.note);
    painter->drawRoundedRect(card.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    if (painter->worldTransform().m11() < detailZoom)
        return;
    painter->setPen(edge);
    for (const double size : {8.0, 12.0})
        painter->drawLine(card.bottomRight() - QPointF(size, 4), card.bottomRight() - QPointF(4, size));
    painter->setFont(canvasFont(12));
    painter->setPen(text_.isEmpty() ? colours.muted : colours.text);
    painter->drawText(card.adjusted(12, 10, -12, -8), Qt::TextWordWrap,
                      text_.isEmpty() ? "Double-click to write." : text_);
}

}
