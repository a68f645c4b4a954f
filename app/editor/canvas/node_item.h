#pragma once

#include "app/editor/model/node_shape.h"

#include <QGraphicsItem>

namespace rowflow {

/// Below this zoom, a card has only its name, at a size that can be read.
inline constexpr double labelZoom = 0.6;
/// Below this, items are plain shapes without ports.
inline constexpr double detailZoom = 0.35;
/// Below this, not even a name fits.
inline constexpr double nameZoom = 0.2;

/// An item that keeps to the grid while it is dragged.
class MovableItem : public QGraphicsItem {
public:
    MovableItem();

    std::function<void()> moved;

protected:
    QVariant itemChange(GraphicsItemChange change, const QVariant& value) override;
};

/// Paints one node.
class NodeItem : public MovableItem {
public:
    enum { Type = UserType + 1 };

    struct Look {
        const NodeType* type = nullptr;
        QString name;
        QString subtitle;
        NodeShape shape;
        /// The time of the last run, and the match rate.
        QString figures;
        /// The end of `figures` that is the match rate, and whether any row missed.
        QString rate;
        bool hasMisses = false;
        QString problem;
        bool problemIsWarning = false;
        /// It is disabled, or behind a node that is.
        bool isLeftOut = false;
        bool isPointedAt = false;
        /// The port whose rows are on show.
        std::optional<PortEnd> watched;
        /// While a wire is being drawn: the ports that would take it.
        std::optional<std::vector<PortEnd>> offered;
        bool operator==(const Look&) const = default;
    };

    explicit NodeItem(std::string id);

    const std::string id;

    const Look& look() const { return look_; }
    /// Repaints only if `change` changed something.
    void restyle(const std::function<void(Look&)>& change);

    PortEnd endOf(const ShownPort& port) const { return {{id, port.name}, port.isInput}; }
    const ShownPort* portAt(QPointF scenePoint) const;
    /// In the scene.
    QRectF cardRect() const { return look_.shape.rect().translated(pos()); }
    QRectF nameRect() const;
    /// Empty where no match rate is shown.
    QRectF rateRect() const;

    int type() const override { return Type; }
    QRectF boundingRect() const override;
    QPainterPath shape() const override;
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

protected:
    void hoverEnterEvent(QGraphicsSceneHoverEvent* event) override;
    void hoverMoveEvent(QGraphicsSceneHoverEvent* event) override;
    void hoverLeaveEvent(QGraphicsSceneHoverEvent* event) override;
    QVariant itemChange(GraphicsItemChange change, const QVariant& value) override;

private:
    bool showsSpares() const;
    QRectF shownRect() const { return look_.shape.rect(showsSpares()); }
    void followStacking();
    QRectF figuresRect() const;
    void paintLargeName(QPainter& painter) const;
    void paintLabels(QPainter& painter) const;
    void paintFigures(QPainter& painter) const;
    void paintCard(QPainter& painter) const;
    void paintPort(QPainter& painter, const ShownPort& port) const;

    Look look_;
};

}
