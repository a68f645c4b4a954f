#pragma once

#include <QAbstractSlider>

#include <vector>

namespace rowflow {

/// Chooses the least confidence, in hundredths, on the curve of the match rate that each would give. The
/// value changes when the handle is let go.
class ConfidenceSlider : public QAbstractSlider {
public:
    ConfidenceSlider();

    /// As `Doubts::matchedAt`.
    void setCurve(std::vector<uint64_t> matchedAt);
    /// At the handle, from 0 to 1.
    double matchRate() const { return rateAt(sliderPosition()); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    /// Scrolling past must not edit the flow.
    void wheelEvent(QWheelEvent* event) override;

private:
    double rateAt(int hundredths) const;
    QRectF plot() const;

    std::vector<uint64_t> matchedAt_;
};

}
