#include "app/editor/canvas/canvas.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/inner_types.h"

#include <QApplication>
#include <QMimeData>
#include <QMouseEvent>

namespace rowflow {
namespace {

/// A corner that puts the node's header under the point.
QPointF cornerAround(QPointF point) {
    return point - QPointF(NodeShape::width / 2, NodeShape::headerHeight / 2);
}

/// A node's bounds have room for ports that may not be shown.
QPointF anchorOf(QGraphicsItem* item) {
    const auto* node = qgraphicsitem_cast<NodeItem*>(item);
    return node ? node->nameRect().center() : item->sceneBoundingRect().center();
}

}

Canvas::Canvas(OpenFlow& flow)
    : flow_(flow), scene_(new FlowScene(flow, this)), minimap_(new Minimap(*this, *scene_, flow)),
      message_(plainLabel({}, "toast")) {
    setScene(scene_);
    setAcceptDrops(true);
    setAccessibleName("Canvas");
    setMinimumHeight(200);
    addZoomButtons();
    message_->setParent(this);
    message_->setAttribute(Qt::WA_TransparentForMouseEvents);
    message_->hide();
    messageTimer_.setSingleShot(true);
    connect(&messageTimer_, &QTimer::timeout, message_, &QWidget::hide);

    connect(&flow, &OpenFlow::refused, this, &Canvas::say);
    connect(&flow, &OpenFlow::sideEffect, this, &Canvas::say);
    connect(&flow, &OpenFlow::changed, this, [this] {
        cancelWire();
        placeOverlays();
        viewport()->update();
    });
    connect(scene_, &QGraphicsScene::selectionChanged, this, &Canvas::pickSelected);
}

void Canvas::addZoomButtons() {
    zoomButtons_ = styledFrame("floating");
    zoomButtons_->setParent(this);
    QToolButton* level = linkButton("100%", [this] { setZoom(1); });
    setRole(level, "");
    level->setToolTip("Actual size (Ctrl+0)");
    level->setFixedWidth(level->fontMetrics().horizontalAdvance("100%") + 20);
    connect(this, &ZoomView::viewChanged, level,
            [this, level] { level->setText(QString::number(qRound(zoom() * 100)) + '%'); });
    auto* layout = makeLayout<QHBoxLayout>(zoomButtons_, {2, 2, 2, 2});
    for (QToolButton* button : {iconButton("minus", "Zoom out", [this] { setZoom(zoom() / 1.25); }), level,
                                iconButton("add", "Zoom in", [this] { setZoom(zoom() * 1.25); }),
                                iconButton("fit", "Fit the flow", [this] { fitAll(); })}) {
        button->setFocusPolicy(Qt::NoFocus);
        layout->addWidget(button);
    }
}

void Canvas::placeOverlays() {
    constexpr int margin = 12;
    zoomButtons_->adjustSize();
    zoomButtons_->move(margin, height() - zoomButtons_->height() - margin);
    minimap_->move(width() - minimap_->width() - margin, height() - minimap_->height() - margin);
    minimap_->setVisible(minimapWanted_ && !scene_->nodes().empty());
    message_->move((width() - message_->width()) / 2, margin);
}

void Canvas::resizeEvent(QResizeEvent* event) {
    ZoomView::resizeEvent(event);
    placeOverlays();
}

void Canvas::setMinimapShown(bool shown) {
    minimapWanted_ = shown;
    placeOverlays();
}

void Canvas::say(const QString& message) {
    showText(message_, message);
    message_->setWordWrap(false);
    const int wanted = message_->sizeHint().width() + 2;
    message_->setWordWrap(true);
    const int ownWidth = std::min(wanted, width() - 48);
    message_->resize(ownWidth, message_->heightForWidth(ownWidth));
    placeOverlays();
    messageTimer_.start(5000);
}

void Canvas::drawForeground(QPainter* painter, const QRectF&) {
    if (!scene_->nodes().empty() || !scene_->notes().empty())
        return;
    painter->save();
    painter->resetTransform();
    const QRect upper(0, 0, width(), height() / 2 - 6);
    painter->setFont(canvasFont(15, true));
    painter->setPen(theme().text);
    painter->drawText(upper, Qt::AlignHCenter | Qt::AlignBottom,
                      "Drop a CSV, Excel, JSON or SQLite file here");
    painter->setFont(canvasFont(12));
    painter->setPen(theme().muted);
    painter->drawText(upper.translated(0, height() / 2 + 4), Qt::AlignHCenter | Qt::AlignTop,
                      "Or drag a node from the left, or press Tab to search for one.");
    painter->restore();
}

QPointF Canvas::handyCorner() const {
    const QPoint pointer = viewport()->mapFromGlobal(QCursor::pos());
    return cornerAround(viewport()->underMouse() ? mapToScene(pointer) : visibleRect().center());
}

void Canvas::goTo(const std::string& node) {
    if (!scene_->nodes().contains(node))
        return;
    scene_->select({{node}});
    reveal(scene_->nodes().at(node)->look().shape.rect(true).translated(scene_->nodes().at(node)->pos()));
    setFocus();
}

void Canvas::reveal(const QRectF& area) {
    ensureVisible(area, 48, 32);
    for (const QWidget* overlay : std::initializer_list<QWidget*>{minimap_, zoomButtons_}) {
        const QRect shown = mapFromScene(area).boundingRect();
        const QRect covered = overlay->geometry().adjusted(-8, -8, 8, 8);
        if (overlay->isHidden() || !shown.intersects(covered))
            continue;
        const int up = shown.bottom() + 1 - covered.top();
        const int aside = covered.center().x() > width() / 2 ? covered.left() - 1 - shown.right()
                                                             : covered.right() + 1 - shown.left();
        panBy(up <= shown.top() && up <= std::abs(aside) ? QPoint(0, -up) : QPoint(aside, 0));
    }
}

void Canvas::pickSelected() {
    if (const auto* node = scene_->soleSelected<NodeItem>()) {
        const std::optional<PortEnd> own = node->look().watched;
        if (const ShownPort* port = node->look().shape.previewPort(); port && !own)
            emit portPicked(node->endOf(*port));
    } else if (const auto* wire = scene_->soleSelected<WireItem>()) {
        emit portPicked({wire->edge.from});
    }
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (startsPan(event) || event->button() != Qt::LeftButton)
        return;
    pressedAt_ = event->pos();
    pressedPort_ = zoom() >= detailZoom ? scene_->portAt(mapToScene(event->pos())) : std::nullopt;
    if (pressedPort_)
        return;
    // Shift adds to the selection, as Ctrl does.
    if (event->modifiers().testFlag(Qt::ShiftModifier))
        event->setModifiers(Qt::ControlModifier);
    ZoomView::mousePressEvent(event);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const bool dragged = (event->pos() - pressedAt_).manhattanLength() >= QApplication::startDragDistance();
    if (!pressedPort_ || isPanning()) {
        if (dragged || !scene_->mouseGrabberItem())
            ZoomView::mouseMoveEvent(event);
        if (dragged && scene_->mouseGrabberItem())
            scene_->markWire(wireUnderDraggedNode());
        return;
    }
    if (!wireDrag_ && dragged)
        wireDrag_ = std::make_unique<WireDrag>(*scene_, flow_, *pressedPort_);
    if (wireDrag_) {
        say(wireDrag_->moveTo(mapToScene(event->pos())).refusal);
        ensureVisible(QRectF(mapToScene(event->pos()), QSizeF(1, 1)), 0, 0);
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (isPanning())
        return ZoomView::mouseReleaseEvent(event);
    if (event->button() != Qt::LeftButton)
        return;
    if (wireDrag_)
        return endWire(mapToScene(event->pos()));
    if (const std::optional<PortEnd> port = std::exchange(pressedPort_, std::nullopt)) {
        emit portPicked(*port);
        return scene_->select({{port->name.node}});
    }
    const bool moved = scene_->mouseGrabberItem();
    const std::optional<Edge> spliceInto = wireUnderDraggedNode();
    ZoomView::mouseReleaseEvent(event);
    scene_->markWire(std::nullopt);
    if (moved)
        scene_->commitMoves(spliceInto);
    const QPointF point = mapToScene(event->pos());
    const NodeItem* node = scene_->nodeAt(point);
    if (node && node->rateRect().contains(point) && zoom() >= labelZoom && !event->modifiers() &&
        (event->pos() - pressedAt_).manhattanLength() < QApplication::startDragDistance())
        emit matchRateClicked(node->id);
}

std::optional<Edge> Canvas::wireUnderDraggedNode() const {
    const auto* item = scene_->soleSelected<NodeItem>();
    if (!item || std::ranges::any_of(item->look().shape.ports, &ShownPort::wired))
        return std::nullopt;
    const NodeEntry& node = *flow_.document().findNode(item->id);
    return item->pos() == positionOf(node) ? std::nullopt : scene_->spliceTarget(node, item->cardRect());
}

void Canvas::endWire(QPointF point) {
    const WireDrag::Target target = wireDrag_->moveTo(point);
    const PortEnd origin = wireDrag_->origin();
    const std::optional<Edge> lifted = wireDrag_->lifted();
    cancelWire();
    say(target.refusal);
    if (!target.refusal.isEmpty() || (lifted && target.edge == lifted))
        return;
    if (target.edge || lifted) {
        flow_.edit(target.edge ? "connect" : "disconnect", [&](FlowEdit& edit) {
            if (target.edge)
                edit.wire(*target.edge);
            if (lifted)
                edit.unwire(*lifted);
        });
    } else if (!scene_->nodeAt(point)) {
        emit searchWanted({point - ShownPort{.isInput = !origin.isInput}.centre(), origin});
    }
}

void Canvas::cancelWire() {
    wireDrag_.reset();
    pressedPort_.reset();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || scene_->portAt(mapToScene(event->pos())))
        return mousePressEvent(event);
    QGraphicsItem* item = itemAt(event->pos());
    const auto* wire = qgraphicsitem_cast<WireItem*>(item);
    if (item && !wire)
        emit opened();
    else
        emit searchWanted(
            {cornerAround(mapToScene(event->pos())), {}, wire ? std::optional(wire->edge) : std::nullopt});
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    QGraphicsItem* item = itemAt(event->pos());
    if (event->reason() == QContextMenuEvent::Mouse && (!item || !item->isSelected())) {
        scene_->clearSelection();
        if (item)
            item->setSelected(true);
    }
    emit menuWanted(event->globalPos());
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    static const std::map<int, QPointF> directions{
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    const auto arrow = directions.find(event->key());
    if (event->key() == Qt::Key_Escape) {
        pressedPort_ ? cancelWire() : scene_->clearSelection();
    } else if (arrow == directions.end()) {
        ZoomView::keyPressEvent(event);
    } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
        flow_.edit(
            "move",
            [&](FlowEdit& edit) { edit.move(scene_->selection(), arrow->second * 2 * NodeShape::grid); },
            "nudge");
    } else if (event->modifiers().testFlag(Qt::ControlModifier)) {
        panBy((arrow->second * -80).toPoint());
    } else {
        stepSelection(arrow->second);
    }
}

/// Goes to the nearest node or note that way, and counts straying sideways double.
void Canvas::stepSelection(QPointF direction) {
    const QList<QGraphicsItem*> selected = scene_->selectedItems();
    const QPointF from = selected.isEmpty() ? visibleRect().center() : anchorOf(selected.front());
    std::map<double, QGraphicsItem*> candidates;
    for (QGraphicsItem* item : scene_->items()) {
        const QPointF offset = anchorOf(item) - from;
        const double ahead = QPointF::dotProduct(offset, direction);
        if (item->type() != WireItem::Type && item->type() != GroupItem::Type &&
            (selected.isEmpty() || ahead > NodeShape::rowHeight))
            candidates[std::abs(ahead) + 2 * (offset - direction * ahead).manhattanLength()] = item;
    }
    if (candidates.empty())
        return;
    scene_->clearSelection();
    candidates.begin()->second->setSelected(true);
    reveal(candidates.begin()->second->sceneBoundingRect());
}

const NodeType* Canvas::draggedType(const QDropEvent& event) const {
    const std::string key = event.mimeData()->data(nodeTypeMime).toStdString();
    const std::vector<const NodeType*> types = offeredTypes(flow_.path().toStdString(), flow_.registry);
    const auto found = std::ranges::find(types, key, [](const NodeType* type) { return keyOfType(*type); });
    return found == types.end() ? nullptr : *found;
}

Placement Canvas::dropPlacement(const QDropEvent& event) const {
    const QPointF point = mapToScene(event.position().toPoint());
    const NodeType* type = draggedType(event);
    const std::optional<Edge> wire =
        type ? scene_->spliceTarget(newNodeOf(*type), QRectF(point - QPointF(20, 20), QSizeF(40, 40)))
             : std::nullopt;
    return {cornerAround(point), {}, wire};
}

void Canvas::dragEnterEvent(QDragEnterEvent* event) {
    dragMoveEvent(event);
}

void Canvas::dragMoveEvent(QDragMoveEvent* event) {
    // Always a copy: a file manager would take a move as leave to delete the file.
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(draggedType(*event) || !localFilesIn(*event->mimeData()).isEmpty());
    scene_->markWire(dropPlacement(*event).spliceInto);
}

void Canvas::dragLeaveEvent(QDragLeaveEvent*) {
    scene_->markWire(std::nullopt);
}

void Canvas::dropEvent(QDropEvent* event) {
    scene_->markWire(std::nullopt);
    event->setDropAction(Qt::CopyAction);
    event->accept();
    if (const NodeType* type = draggedType(*event))
        emit nodeDropped(*type, dropPlacement(*event));
    else
        emit filesDropped(localFilesIn(*event->mimeData()), dropPlacement(*event).corner);
}

}
