#include "app/editor/review/confidence_slider.h"

#include "app/editor/look/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QStyle>

namespace rowflow {

ConfidenceSlider::ConfidenceSlider() {
    setAccessibleName("Least confidence");
    setOrientation(Qt::Horizontal);
    setRange(5, 100);
    setPageStep(5);
    setTracking(false);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::SizeHorCursor);
    setFixedSize(204, 36);
}

void ConfidenceSlider::setCurve(std::vector<uint64_t> matchedAt) {
    matchedAt_ = std::move(matchedAt);
    update();
}

double ConfidenceSlider::rateAt(int hundredths) const {
    return matchedAt_.empty() || matchedAt_.front() == 0
               ? 0
               : static_cast<double>(matchedAt_[hundredths]) / static_cast<double>(matchedAt_.front());
}

QRectF ConfidenceSlider::plot() const {
    return QRectF(rect()).adjusted(7, 6, -7, -6);
}

void ConfidenceSlider::paintEvent(QPaintEvent*) {
    const QRectF area = plot();
    const auto pointAt = [&](int hundredths) {
        return QPointF(area.left() + area.width() * (hundredths - minimum()) / (maximum() - minimum()),
                       area.bottom() - area.height() * rateAt(hundredths));
    };
    QPolygonF curve;
    for (int hundredths = minimum(); hundredths <= maximum(); ++hundredths)
        curve << pointAt(hundredths);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(hasFocus() ? theme().accent : theme().border);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().tint(theme().accent, 0.22F));
    painter.drawPolygon(QPolygonF(curve) << area.bottomRight() << area.bottomLeft());
    painter.setPen(QPen(theme().accent, 1.5));
    painter.drawPolyline(curve);
    const QPointF handle = pointAt(sliderPosition());
    painter.drawLine(QLineF(handle.x(), 3, handle.x(), height() - 3));
    painter.setBrush(theme().surface);
    painter.drawEllipse(handle, 4.5, 4.5);
}

void ConfidenceSlider::mousePressEvent(QMouseEvent* event) {
    setSliderDown(event->button() == Qt::LeftButton);
    mouseMoveEvent(event);
}

void ConfidenceSlider::mouseMoveEvent(QMouseEvent* event) {
    if (isSliderDown())
        setSliderPosition(QStyle::sliderValueFromPosition(
            minimum(), maximum(), qRound(event->position().x() - plot().left()), qRound(plot().width())));
}

void ConfidenceSlider::mouseReleaseEvent(QMouseEvent*) {
    setSliderDown(false);
}

void ConfidenceSlider::wheelEvent(QWheelEvent* event) {
    event->ignore();
}

}
