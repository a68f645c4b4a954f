#pragma once

#include "app/editor/canvas/node_item.h"

namespace rowflow {

/// Paints the frame of a group behind its nodes. Only its label takes clicks.
class GroupItem : public MovableItem {
public:
    enum { Type = UserType + 4 };

    explicit GroupItem(size_t index);

    /// Its place among the flow's groups.
    const size_t index;
    /// Selects its nodes.
    std::function<void()> pressed;

    /// `cards` is around its nodes.
    void setGroup(const QString& label, const QRectF& cards);
    /// In the scene.
    QRectF labelRect() const;

    int type() const override { return Type; }
    QRectF boundingRect() const override { return frame_.adjusted(-1, -1, 1, 1); }
    QPainterPath shape() const override;
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

protected:
    void mousePressEvent(QGraphicsSceneMouseEvent* event) override;
    void mouseReleaseEvent(QGraphicsSceneMouseEvent* event) override;

private:
    QString label_;
    QRectF frame_;
};

}
