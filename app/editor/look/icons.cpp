#include "app/editor/look/icons.h"

#include "app/editor/model/wording.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>

namespace rowflow {
namespace {

class PaintedIcon : public QIconEngine {
public:
    using Paint = std::function<void(QPainter&, const QRectF&)>;

    explicit PaintedIcon(Paint paint) : paint_(std::move(paint)) {}

    QIconEngine* clone() const override { return new PaintedIcon(paint_); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setOpacity(mode == QIcon::Disabled ? 0.35 : 1);
        paint_(*painter, rect);
        painter->restore();
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap pixmap(size);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        paint(&painter, pixmap.rect(), mode, state);
        return pixmap;
    }

private:
    Paint paint_;
};

QString iconFile(const QString& name) {
    return ":/icons/" + name + ".svg";
}

}

void paintIcon(QPainter& painter, const QRectF& rect, const QString& name, const QColor& colour) {
    static std::map<QString, QSvgRenderer> renderers;
    QSvgRenderer& renderer = renderers[name + colour.name()];
    if (QFile file(iconFile(name)); !renderer.isValid() && file.open(QIODevice::ReadOnly))
        renderer.load(file.readAll().replace("#808893", colour.name().toLatin1()));
    renderer.render(&painter, rect);
}

void paintNodeIcon(QPainter& painter, const QRectF& rect, const NodeType* type) {
    const QColor colour = theme().ofCategory(type ? type->category : "");
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().tint(colour, 0.16F));
    painter.drawRoundedRect(rect, rect.width() / 4.5, rect.width() / 4.5);
    const QString name = !type                                       ? "unknown"
                         : QFile::exists(iconFile(toQt(type->type))) ? toQt(type->type)
                                                                     : "node";
    const double margin = rect.width() / 6;
    paintIcon(painter, rect.adjusted(margin, margin, -margin, -margin), name, colour);
}

QIcon icon(const QString& name, QColor Theme::*colour) {
    return QIcon(new PaintedIcon(
        [=](QPainter& painter, const QRectF& rect) { paintIcon(painter, rect, name, theme().*colour); }));
}

QIcon whiteIcon(const QString& name) {
    return QIcon(new PaintedIcon(
        [=](QPainter& painter, const QRectF& rect) { paintIcon(painter, rect, name, Qt::white); }));
}

QIcon nodeIcon(const NodeType* type) {
    return QIcon(
        new PaintedIcon([=](QPainter& painter, const QRectF& rect) { paintNodeIcon(painter, rect, type); }));
}

}
