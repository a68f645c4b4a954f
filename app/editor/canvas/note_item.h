#pragma once

#include "app/editor/canvas/node_item.h"

namespace rowflow {

/// Paints one note. Its lower right corner resizes it.
class NoteItem : public MovableItem {
public:
    enum { Type = UserType + 3 };

    explicit NoteItem(size_t index) : index(index) {}

    /// Its place among the flow's notes.
    const size_t index;

    void setNote(const Note& note);
    QRectF cardRect() const { return {pos(), size_}; }

    int type() const override { return Type; }
    QRectF boundingRect() const override { return QRectF({}, size_).adjusted(-1, -1, 1, 1); }
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

protected:
    void hoverMoveEvent(QGraphicsSceneHoverEvent* event) override;
    void mousePressEvent(QGraphicsSceneMouseEvent* event) override;
    void mouseMoveEvent(QGraphicsSceneMouseEvent* event) override;

private:
    bool isOnGrip(QPointF point) const;
    void resize(QSizeF size);

    QString text_;
    QSizeF size_;
    bool resizing_ = false;
};

}
