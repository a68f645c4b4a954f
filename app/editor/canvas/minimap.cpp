#include "app/editor/canvas/minimap.h"

#include "app/editor/look/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace rowflow {

Minimap::Minimap(ZoomView& view, const FlowScene& scene, const OpenFlow& flow)
    : QWidget(&view), view_(view), scene_(scene) {
    setFixedSize(152, 88);
    setAccessibleName("Minimap");
    connect(&view, &ZoomView::viewChanged, this, qOverload<>(&QWidget::update));
    connect(&flow, &OpenFlow::changed, this, [this] {
        picture_ = {};
        update();
    });
}

void Minimap::changeEvent(QEvent*) {
    picture_ = {};
}

void Minimap::drawPicture() {
    const QRectF content = scene_.contentRect().adjusted(-160, -160, 160, 160);
    const double scale = std::min(width() / content.width(), height() / content.height());
    toMap_ = QTransform::fromTranslate(width() / 2.0, height() / 2.0)
                 .scale(scale, scale)
                 .translate(-content.center().x(), -content.center().y());
    picture_ = QPixmap(size() * devicePixelRatio());
    picture_.setDevicePixelRatio(devicePixelRatio());
    picture_.fill(Qt::transparent);
    QPainter painter(&picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme().border);
    painter.setBrush(theme().surface);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
    for (const NoteItem* note : scene_.notes())
        painter.fillRect(toMap_.mapRect(note->cardRect()), theme().note);
    for (const auto& [id, node] : scene_.nodes()) {
        const NodeType* type = node->look().type;
        painter.fillRect(toMap_.mapRect(node->cardRect()),
                         theme().tint(theme().ofCategory(type ? type->category : ""), 0.55F));
    }
}

void Minimap::paintEvent(QPaintEvent*) {
    if (picture_.isNull() || picture_.devicePixelRatio() != devicePixelRatio())
        drawPicture();
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme().accent);
    painter.drawRoundedRect(
        toMap_.mapRect(view_.visibleRect()) & QRectF(rect()).adjusted(3.5, 3.5, -3.5, -3.5), 3, 3);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    view_.centerOn(toMap_.inverted().map(event->position()));
}

}
