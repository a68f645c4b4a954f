#pragma once

#include "app/editor/model/node_shape.h"

#include <QGraphicsItem>

namespace rowflow {

/// Paints one wire, with the number of rows that went through it.
class WireItem : public QGraphicsItem {
public:
    enum { Type = UserType + 2 };

    WireItem(Edge edge, PortKind kind);

    const Edge edge;
    const PortKind kind;

    void setEnds(QPointF from, QPointF to);
    void setLabel(const QString& label);
    const QString& label() const { return label_; }
    /// Marks the wire that a dragged node would be spliced into.
    void setMarked(bool marked);
    QPointF middle() const { return (from_ + to_) / 2; }

    int type() const override { return Type; }
    QRectF boundingRect() const override { return bounds_; }
    QPainterPath shape() const override;
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    QPointF from_;
    QPointF to_;
    QPainterPath curve_;
    QRectF bounds_;
    QString label_;
    bool marked_ = false;
};

}
