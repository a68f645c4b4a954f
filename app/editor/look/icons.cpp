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
        if (size.isEmpty())
            return {};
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

/// `read` gives the SVG the first time that `key` is wanted in this colour. Gives false if it is not valid.
bool paintDrawing(QPainter& painter, const QRectF& rect, const QString& key, const QColor& colour,
                  const std::function<QByteArray()>& read) {
    static std::map<QString, QSvgRenderer> renderers;
    const auto [entry, isNew] = renderers.try_emplace(key + colour.name());
    QSvgRenderer& renderer = entry->second;
    if (const QByteArray name = colour.name().toLatin1(); isNew)
        renderer.load(read().replace("#808893", name).replace("currentColor", name));
    renderer.render(&painter, rect);
    return renderer.isValid();
}

void paintIcon(QPainter& painter, const QRectF& rect, const QString& name, const QColor& colour) {
    paintDrawing(painter, rect, name, colour, [&] {
        QFile file(iconFile(name));
        return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
    });
}

}

QIcon paintedIcon(std::function<void(QPainter&, const QRectF&)> paint) {
    return QIcon(new PaintedIcon(std::move(paint)));
}

void paintNodeIcon(QPainter& painter, const QRectF& rect, const NodeType* type) {
    const QColor colour = theme().ofCategory(type ? type->category : "");
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().tint(colour, 0.16F));
    painter.drawRoundedRect(rect, rect.width() / 4.5, rect.width() / 4.5);
    const double margin = rect.width() / 6;
    const QRectF inner = rect.adjusted(margin, margin, -margin, -margin);
    if (type && !type->icon.empty() && paintDrawing(painter, inner, "node " + toQt(type->type), colour, [&] {
            return QByteArray::fromStdString(type->icon);
        }))
        return;
    const QString name = !type                                       ? "unknown"
                         : QFile::exists(iconFile(toQt(type->type))) ? toQt(type->type)
                                                                     : "node";
    paintIcon(painter, inner, name, colour);
}

QIcon icon(const QString& name, QColor Theme::*colour) {
    return paintedIcon(
        [=](QPainter& painter, const QRectF& rect) { paintIcon(painter, rect, name, theme().*colour); });
}

QIcon whiteIcon(const QString& name) {
    return paintedIcon(
        [=](QPainter& painter, const QRectF& rect) { paintIcon(painter, rect, name, Qt::white); });
}

QIcon nodeIcon(const NodeType* type) {
    return paintedIcon([=](QPainter& painter, const QRectF& rect) { paintNodeIcon(painter, rect, type); });
}

}
