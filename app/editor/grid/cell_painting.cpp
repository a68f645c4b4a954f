#include "app/editor/grid/cell_painting.h"

#include "analysis/results/visible_text.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "runtime/columns/convert.h"

#include <QApplication>

namespace rowflow {
namespace {

/// In a box, so that it cannot be taken for the text "NULL".
void paintTag(QPainter& painter, const QRect& inner, const QString& word, bool atRight) {
    painter.save();
    painter.setFont(smallFont());
    QRect tag(0, 0, painter.fontMetrics().horizontalAdvance(word) + 8, painter.fontMetrics().height() + 2);
    tag.moveCenter(inner.center());
    tag.moveLeft(atRight ? inner.right() - tag.width() + 1 : inner.left());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().tint(word == "NULL" ? theme().muted : theme().accent));
    painter.drawRoundedRect(tag, 3, 3);
    painter.setPen(theme().muted);
    painter.drawText(tag, Qt::AlignCenter, word);
    painter.restore();
}

void paintText(QPainter& painter, QRect rest, const QString& text, bool atRight) {
    const QFontMetrics metrics = painter.fontMetrics();
    const int baseline = rest.top() + (rest.height() - metrics.height()) / 2 + metrics.ascent();
    const std::vector<TextRun> runs = visibleRuns(text);
    if (atRight && runs.size() > 1)
        rest.setLeft(std::max(rest.left(), rest.right() + 1 - metrics.horizontalAdvance(visibleText(text))));
    for (const TextRun& run : runs) {
        const int width = metrics.horizontalAdvance(run.text);
        const bool fits = width <= rest.width();
        if (atRight && fits && runs.size() == 1)
            rest.setLeft(rest.right() + 1 - width);
        if (run.isStandIn)
            painter.fillRect(rest.left(), rest.top() + 4, std::min(width, rest.width()), rest.height() - 8,
                             theme().tint(theme().warning, 0.3F));
        painter.setPen(run.isStandIn ? theme().warning : theme().text);
        painter.drawText(rest.left(), baseline,
                         fits ? run.text : metrics.elidedText(run.text, Qt::ElideRight, rest.width()));
        rest.setLeft(rest.left() + width);
        if (!fits)
            break;
    }
}

/// A cell as it is drawn.
struct DrawnCell {
    std::optional<QString> text;
    /// Of its decimal mark and what follows that.
    int fractionWidth = 0;
};

struct DrawnColumn {
    DrawnColumn(const QFontMetrics& metrics, const Field& column, const Column& source)
        : isNumeric(isNumber(column.type.type)) {
        constexpr int mostDigitsInLine = 7;
        const QChar mark = shownDecimalMark(column);
        const bool groups = isShownWithThousands(column);
        const int digit = metrics.horizontalAdvance('0');
        for (size_t row = 0; row < source.size(); ++row) {
            DrawnCell& cell = cells.emplace_back(DrawnCell{cellText(source, row)});
            if (!isNumeric || !cell.text)
                continue;
            if (const qsizetype at = cell.text->lastIndexOf(mark); at >= 0 && cell.text->back().isDigit())
                cell.fractionWidth =
                    metrics.horizontalAdvance(mark) +
                    digit * std::min(static_cast<int>(cell.text->size() - at - 1), mostDigitsInLine);
            fractionWidth = std::max(fractionWidth, cell.fractionWidth);
            if (groups)
                cell.text = withThousands(*cell.text);
        }
    }

    bool isNumeric;
    std::vector<DrawnCell> cells;
    int fractionWidth = 0;
};

}

QFont smallFont() {
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * 0.88);
    return font;
}

QFont boldFont() {
    QFont font = QApplication::font();
    font.setBold(true);
    return font;
}

std::optional<QString> cellText(const Column& cells, size_t row) {
    return cells.isNull(row) ? std::nullopt : std::optional(toQt(spell(cells, row)));
}

void paintCell(QPainter& painter, const QRect& rect, const std::optional<QString>& cell, bool atRight) {
    const QRect inner = rect.adjusted(cellPadding, 0, -cellPadding, 0);
    if (cell && !cell->isEmpty())
        paintText(painter, inner, *cell, atRight);
    else
        paintTag(painter, inner, cell ? "empty" : "NULL", atRight);
}

void paintColumn(QPainter& painter, QRect first, const Field& column, const Column& cells) {
    const DrawnColumn drawn(painter.fontMetrics(), column, cells);
    const int fractionWidth = std::min(drawn.fractionWidth, first.width() / 2);
    for (const DrawnCell& cell : drawn.cells) {
        const int indent = cell.text ? std::max(0, fractionWidth - cell.fractionWidth) : 0;
        paintCell(painter, first.adjusted(0, 0, -indent, 0), cell.text, drawn.isNumeric);
        first.translate(0, first.height());
    }
}

int widthOfCells(const QFontMetrics& metrics, const Field& column, const Column& cells) {
    const DrawnColumn drawn(metrics, column, cells);
    int width = 0;
    for (const DrawnCell& cell : drawn.cells)
        width = std::max(width, metrics.horizontalAdvance(visibleText(cell.text.value_or("").left(80))) +
                                    drawn.fractionWidth - cell.fractionWidth);
    return width + 2 * cellPadding;
}

}
