#include "app/editor/diagnosis/cause_bar.h"

#include "analysis/diagnosis_words.h"
#include "app/editor/look/icons.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"

#include <QMouseEvent>
#include <QPainter>

namespace rowflow {

QColor colourOf(Cause cause) {
    if (cause == Cause::NullKey)
        return theme().wire;
    if (cause == Cause::Absent)
        return theme().error;
    // Neighbours are far apart in hue, and none is the green of a match or the red of an absent key.
    constexpr std::array hues{38, 218, 300, 185, 262, 62, 22, 328, 240};
    static_assert(hues.size() == static_cast<size_t>(Cause::Absent) - 1);
    return QColor::fromHsl(hues[static_cast<size_t>(cause) - 1], theme().isDark ? 165 : 175,
                           theme().isDark ? 160 : 135);
}

QIcon swatchOf(Cause cause) {
    return paintedIcon([cause](QPainter& painter, const QRectF& rect) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colourOf(cause));
        painter.drawRoundedRect(rect.adjusted(2, 2, -2, -2), 3, 3);
    });
}

CauseBar::CauseBar() {
    setFixedHeight(fontMetrics().height() + 12);
    setMouseTracking(true);
    setAccessibleName("Rows by cause");
}

void CauseBar::showRowsOf(const Diagnosis& diagnosis) {
    stretches_ = {{"Matched", diagnosis.today.matched, std::nullopt, true}};
    for (const CauseCount& cause : diagnosis.causes)
        stretches_.push_back({toQt(causeTitle(cause.cause)), cause.rows, cause.cause});
    stretches_.push_back({"Not checked", diagnosis.today.unchecked});
    stretches_.push_back({"Errors", diagnosis.failed});
    std::erase_if(stretches_, [](const Stretch& stretch) { return stretch.rows == 0; });
    setVisible(!stretches_.empty());
    update();
}

void CauseBar::mark(std::optional<Cause> cause) {
    marked_ = cause;
    update();
}

/// Each is wide enough to be seen and clicked, and the rest of the width is shared by their rows.
std::vector<QRectF> CauseBar::rects() const {
    constexpr double least = 7;
    constexpr double gap = 2;
    double total = 0;
    for (const Stretch& stretch : stretches_)
        total += static_cast<double>(stretch.rows);
    const double shared = width() + gap - (least + gap) * static_cast<double>(stretches_.size());
    std::vector<QRectF> rects;
    double left = 0;
    for (const Stretch& stretch : stretches_) {
        rects.emplace_back(left, 0, least + shared * static_cast<double>(stretch.rows) / total, height() - 5);
        left = rects.back().right() + gap;
    }
    return rects;
}

QRectF CauseBar::rectOf(Cause cause) const {
    const auto found = std::ranges::find(stretches_, std::optional(cause), &Stretch::cause);
    return found == stretches_.end() ? QRectF() : rects()[found - stretches_.begin()];
}

const CauseBar::Stretch* CauseBar::stretchAt(QPointF point) const {
    const std::vector<QRectF> all = rects();
    const auto found =
        std::ranges::find_if(all, [&](const QRectF& rect) { return point.x() <= rect.right() + 1; });
    return found == all.end() ? nullptr : &stretches_[found - all.begin()];
}

void CauseBar::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<QRectF> all = rects();
    for (size_t index = 0; index < all.size(); ++index) {
        const Stretch& stretch = stretches_[index];
        const QRectF& rect = all[index];
        painter.setPen(Qt::NoPen);
        painter.setBrush(stretch.cause       ? colourOf(*stretch.cause)
                         : stretch.isMatched ? theme().tint(theme().success, 0.3F)
                                             : theme().border);
        painter.drawRoundedRect(rect, 3, 3);
        if (stretch.cause && stretch.cause == marked_)
            painter.fillRect(QRectF(rect.left(), rect.bottom() + 2, rect.width(), 2), theme().text);
        const QString label = stretch.title + "  " + groupedNumber(stretch.rows);
        painter.setPen(theme().text);
        if (!stretch.cause && fontMetrics().horizontalAdvance(label) + 16 < rect.width())
            painter.drawText(rect.adjusted(8, 0, 0, 0), Qt::AlignVCenter, label);
    }
}

void CauseBar::mousePressEvent(QMouseEvent* event) {
    const Stretch* stretch = stretchAt(event->position());
    if (const std::optional<Cause> cause = stretch ? stretch->cause : std::nullopt)
        emit chosen(*cause);
}

void CauseBar::mouseMoveEvent(QMouseEvent* event) {
    const Stretch* stretch = stretchAt(event->position());
    setCursor(stretch && stretch->cause ? Qt::PointingHandCursor : Qt::ArrowCursor);
    setToolTip(stretch ? stretch->title + ": " + counted(stretch->rows, "row") : QString());
}

}
