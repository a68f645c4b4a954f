#include "app/editor/canvas/node_item.h"

#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

#include <QGraphicsScene>
#include <QGraphicsSceneHoverEvent>
#include <QPainter>
#include <QStyleOptionGraphicsItem>

namespace rowflow {
namespace {

constexpr double portReach = 12;
/// Above and below a card: for its figures, and for a name of several lines when zoomed out.
constexpr double overhang = 36;

/// Each kind has a shape of its own, so that colour is not the only difference.
void drawPortShape(QPainter& painter, PortKind kind, QPointF centre) {
    switch (kind) {
    case PortKind::Rows:
        return painter.drawEllipse(centre, 4.75, 4.75);
    case PortKind::Error:
        return painter.drawPolygon(QPolygonF({{-4, -5}, {5.5, 0}, {-4, 5}}).translated(centre));
    case PortKind::Notify:
        return painter.drawPolygon(
            QPolygonF({{-5.25, 0}, {0, -5.25}, {5.25, 0}, {0, 5.25}}).translated(centre));
    case PortKind::Service:
        return painter.drawRect(QRectF(-4.25, -4.25, 8.5, 8.5).translated(centre));
    }
}

void drawLine(QPainter& painter, const QRectF& rect, const QString& text, const QFont& font,
              const QColor& colour, Qt::Alignment side = Qt::AlignLeft) {
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(rect, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip,
                     QFontMetricsF(font).elidedText(text, Qt::ElideRight, rect.width()));
}

}

MovableItem::MovableItem() {
    setFlags(ItemIsMovable | ItemIsSelectable | ItemSendsGeometryChanges);
}

QVariant MovableItem::itemChange(GraphicsItemChange change, const QVariant& value) {
    if (change == ItemPositionChange && scene() && scene()->mouseGrabberItem()) {
        const Position position = snapped(value.toPointF());
        return QPointF(position.x, position.y);
    }
    if (change == ItemPositionHasChanged && moved)
        moved();
    return value;
}

NodeItem::NodeItem(std::string id) : id(std::move(id)) {
    setAcceptHoverEvents(true);
    setZValue(2);
}

void NodeItem::restyle(const std::function<void(Look&)>& change) {
    Look look = look_;
    change(look);
    if (look == look_)
        return;
    if (look.shape.allRows != look_.shape.allRows)
        prepareGeometryChange();
    look_ = std::move(look);
    followStacking();
    update();
}

bool NodeItem::showsSpares() const {
    const auto isOffered = [this](const ShownPort& port) {
        return port.isSpare && std::ranges::count(*look_.offered, endOf(port)) > 0;
    };
    return look_.offered ? std::ranges::any_of(look_.shape.ports, isOffered)
                         : isSelected() || look_.isPointedAt;
}

/// A card that has unfolded lies over its neighbours.
void NodeItem::followStacking() {
    setZValue(look_.isPointedAt ? 2.2 : showsSpares() ? 2.1 : 2);
}

QVariant NodeItem::itemChange(GraphicsItemChange change, const QVariant& value) {
    if (change == ItemSelectedHasChanged)
        followStacking();
    return MovableItem::itemChange(change, value);
}

const ShownPort* NodeItem::portAt(QPointF scenePoint) const {
    for (const ShownPort& port : look_.shape.ports) {
        const QPointF offset = scenePoint - pos() - port.centre();
        if ((!port.isSpare || showsSpares()) && std::abs(offset.x()) <= portReach &&
            std::abs(offset.y()) <= NodeShape::rowHeight / 2)
            return &port;
    }
    return nullptr;
}

QRectF NodeItem::nameRect() const {
    return QRectF(48, 8, NodeShape::width - 56, 18).translated(pos());
}

QRectF NodeItem::figuresRect() const {
    return {6, -17, NodeShape::width - 24, 16};
}

QRectF NodeItem::rateRect() const {
    if (look_.rate.isEmpty())
        return {};
    const double before =
        QFontMetricsF(canvasFont(10)).horizontalAdvance(look_.figures.chopped(look_.rate.size()));
    return figuresRect().adjusted(before, 0, 0, 0).translated(pos());
}

QRectF NodeItem::boundingRect() const {
    return look_.shape.rect(true).adjusted(-portReach, -overhang, portReach, overhang);
}

QPainterPath NodeItem::shape() const {
    QPainterPath path;
    path.addRect(
        shownRect().adjusted(-portReach, look_.rate.isEmpty() ? 0 : figuresRect().top(), portReach, 2));
    return path;
}

void NodeItem::hoverEnterEvent(QGraphicsSceneHoverEvent*) {
    restyle([](Look& look) { look.isPointedAt = true; });
}

void NodeItem::hoverLeaveEvent(QGraphicsSceneHoverEvent*) {
    restyle([](Look& look) { look.isPointedAt = false; });
}

void NodeItem::hoverMoveEvent(QGraphicsSceneHoverEvent* event) {
    if (rateRect().contains(event->scenePos())) {
        setCursor(Qt::PointingHandCursor);
        return setToolTip("Explain the misses (F8)");
    }
    const ShownPort* port = portAt(event->scenePos());
    setCursor(port ? Qt::CrossCursor : Qt::ArrowCursor);
    setToolTip(
        port ? helpMarkup('`' + port->name + "` " + port->help)
             : plainTip(look_.name + '\n' + (look_.problem.isEmpty() ? look_.subtitle : look_.problem)));
}

void NodeItem::paint(QPainter* painter, const QStyleOptionGraphicsItem*, QWidget*) {
    const Theme& colours = theme();
    const double zoom = painter->worldTransform().m11();
    painter->setOpacity(look_.isLeftOut ? 0.5 : 1);
    if (zoom < detailZoom) {
        const QColor colour = look_.problem.isEmpty()
                                  ? colours.ofCategory(look_.type ? look_.type->category : "")
                                  : colours.error;
        painter->setRenderHint(QPainter::Antialiasing, false);
        const bool hasName = zoom >= nameZoom;
        painter->fillRect(look_.shape.rect().adjusted(0, -overhang / 2, 0, overhang / 2),
                          !isSelected() ? colours.tint(colour, hasName ? 0.25F : 0.5F)
                          : hasName     ? colours.tint(colours.accent, 0.55F)
                                        : colours.text);
        if (hasName)
            paintLargeName(*painter);
        return;
    }
    painter->setRenderHint(QPainter::Antialiasing);
    paintCard(*painter);
    if (zoom < labelZoom)
        paintLargeName(*painter);
    else
        paintLabels(*painter);
    for (const ShownPort& port : look_.shape.ports) {
        if (!port.isSpare || showsSpares())
            paintPort(*painter, port);
    }
    if (!look_.problem.isEmpty()) {
        const QRectF badge(NodeShape::width - 13, -7, 18, 18);
        painter->setPen(QPen(colours.canvas, 2));
        painter->setBrush(look_.problemIsWarning ? colours.warning : colours.error);
        painter->drawEllipse(badge);
        drawLine(*painter, badge, "!", canvasFont(11, true), colours.surface, Qt::AlignHCenter);
    }
}

/// In the screen's pixels, so that it keeps its size.
void NodeItem::paintLargeName(QPainter& painter) const {
    const QTransform toScreen = painter.worldTransform();
    const double over = toScreen.m11() < detailZoom ? overhang : 12;
    const QRectF room = toScreen.mapRect(look_.shape.rect().adjusted(8, -over, -8, over));
    const QFont font = canvasFont(toScreen.m11() < detailZoom ? 10 : 11, toScreen.m11() >= detailZoom);
    const QFontMetricsF metrics(font);
    QStringList lines{{}};
    for (const QString& word : look_.name.split(' ')) {
        const QString longer = (lines.back() + ' ' + word).trimmed();
        if (!lines.back().isEmpty() && metrics.horizontalAdvance(longer) > room.width() &&
            static_cast<double>(lines.size() + 1) * metrics.height() <= room.height())
            lines << word;
        else
            lines.back() = longer;
    }
    painter.setWorldMatrixEnabled(false);
    QRectF line(room.left(), room.center().y() - static_cast<double>(lines.size()) * metrics.height() / 2,
                room.width(), metrics.height());
    for (const QString& text : lines) {
        drawLine(painter, line, text, font, theme().text, Qt::AlignHCenter);
        line.translate(0, metrics.height());
    }
    painter.setWorldMatrixEnabled(true);
}

void NodeItem::paintLabels(QPainter& painter) const {
    const Theme& colours = theme();
    if (shownRect().height() > NodeShape::headerHeight)
        painter.fillRect(QRectF(2, NodeShape::headerHeight, NodeShape::width - 4, 1),
                         colours.tint(colours.muted));
    paintNodeIcon(painter, {10, 9, 30, 30}, look_.type);
    const QRectF name = nameRect().translated(-pos());
    drawLine(painter, name, look_.name, canvasFont(12, true), colours.text);
    drawLine(painter, name.translated(0, 15), look_.subtitle, canvasFont(10), colours.muted);
    paintFigures(painter);
}

/// The match rate looks like the link that it is.
void NodeItem::paintFigures(QPainter& painter) const {
    QFont font = canvasFont(10);
    drawLine(painter, figuresRect(), look_.figures.chopped(look_.rate.size()), font, theme().success);
    font.setUnderline(true);
    drawLine(painter, rateRect().translated(-pos()), look_.rate, font,
             look_.hasMisses ? theme().warning : theme().success);
}

void NodeItem::paintCard(QPainter& painter) const {
    const Theme& colours = theme();
    const QRectF card = shownRect().adjusted(0.5, 0.5, -0.5, -0.5);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(0, 0, 0, colours.isDark ? 50 : 12));
    painter.drawRoundedRect(card.adjusted(-1, 1, 1, 3), 10, 10);
    const bool fails = !look_.problem.isEmpty() && !look_.problemIsWarning;
    painter.setPen(QPen(isSelected() ? colours.accent
                        : fails      ? colours.tint(colours.error, 0.6F)
                                     : colours.border,
                        isSelected() ? 2 : 1, look_.type && !look_.isLeftOut ? Qt::SolidLine : Qt::DashLine));
    // Without the icon, only the card can show the category.
    painter.setBrush(painter.worldTransform().m11() < labelZoom
                         ? colours.tint(colours.ofCategory(look_.type ? look_.type->category : ""), 0.16F)
                         : colours.surface);
    painter.drawRoundedRect(card, 8, 8);
}

void NodeItem::paintPort(QPainter& painter, const ShownPort& port) const {
    const Theme& colours = theme();
    const QPointF centre = port.centre();
    const bool offered = look_.offered && std::ranges::count(*look_.offered, endOf(port)) > 0;
    const bool marked = look_.offered ? offered : look_.watched == endOf(port);
    const double opacity = painter.opacity();
    painter.setOpacity(look_.offered && !offered ? 0.35 : opacity);
    if (marked) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colours.tint(colours.accent, 0.3F));
        painter.drawEllipse(centre, 9, 9);
    }
    const QColor colour = marked && port.kind == PortKind::Rows ? colours.accent : colours.ofPort(port.kind);
    painter.setPen(QPen(colour, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setBrush(port.wired ? colour : colours.surface);
    drawPortShape(painter, port.kind, centre);
    if (painter.worldTransform().m11() >= labelZoom && port.row > 0)
        drawLine(painter, {13, centre.y() - 9, NodeShape::width - 26, 18}, portLabel(port.name),
                 canvasFont(10), port.wired ? colours.text : colours.muted,
                 port.isInput ? Qt::AlignLeft : Qt::AlignRight);
    painter.setOpacity(opacity);
}

}
