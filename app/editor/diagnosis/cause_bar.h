#pragma once

#include "analysis/diagnosis.h"

#include <QWidget>

namespace rowflow {

QColor colourOf(Cause cause);
/// A square in the cause's colour, which follows the theme.
QIcon swatchOf(Cause cause);

/// The rows of a diagnosis as one bar: those that match, and then those of each cause.
class CauseBar : public QWidget {
    Q_OBJECT
public:
    CauseBar();

    void showRowsOf(const Diagnosis& diagnosis);
    void mark(std::optional<Cause> cause);
    /// Where the cause is drawn; empty if it has no rows.
    QRectF rectOf(Cause cause) const;

signals:
    void chosen(rowflow::Cause cause);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    struct Stretch {
        QString title;
        uint64_t rows;
        std::optional<Cause> cause;
        bool isMatched = false;
    };

    std::vector<QRectF> rects() const;
    const Stretch* stretchAt(QPointF point) const;

    std::vector<Stretch> stretches_;
    std::optional<Cause> marked_;
};

}
