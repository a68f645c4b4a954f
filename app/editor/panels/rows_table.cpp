#include "app/editor/panels/rows_table.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/visible_text.h"
#include "app/editor/model/wording.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QToolTip>

namespace rowflow {
namespace {

constexpr int cellPadding = 8;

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

QString typeLine(const ShownColumn& column) {
    return column.type + " · " + groupedNumber(column.profile.distinct) + " distinct";
}

QString qualityLine(const ShownColumn& column) {
    QStringList parts;
    if (column.isOverwritten)
        parts << "overwritten";
    if (column.profile.untidy > 0)
        parts << "stray spaces in " + groupedNumber(column.profile.untidy);
    parts << (column.profile.nulls > 0 ? groupedNumber(column.profile.nulls) + " NULL" : "no NULLs");
    return parts.join(" · ");
}

/// In a box, so that it cannot be taken for the text "NULL".
void paintTag(QPainter& painter, const QRect& inner, const QString& word, bool atRight) {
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
}

void paintText(QPainter& painter, QRect rest, const QString& text, bool atRight) {
    const QFontMetrics metrics = painter.fontMetrics();
    if (atRight)
        rest.setLeft(std::max(rest.left(), rest.right() - metrics.horizontalAdvance(visibleText(text))));
    for (const TextRun& run : visibleRuns(text)) {
        const QString shown = metrics.elidedText(run.text, Qt::ElideRight, rest.width() + 1);
        const int width = metrics.horizontalAdvance(shown);
        if (run.isStandIn)
            painter.fillRect(rest.left(), rest.top() + 4, width, rest.height() - 8,
                             theme().tint(theme().warning, 0.3F));
        painter.setPen(run.isStandIn ? theme().warning : theme().text);
        painter.drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, shown);
        rest.setLeft(rest.left() + width);
        if (shown != run.text)
            break;
    }
}

class CellDelegate : public QStyledItemDelegate {
public:
    CellDelegate(const RowsModel& model, QObject* parent) : QStyledItemDelegate(parent), model_(model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme& colours = theme();
        const ShownColumn& column = model_.rows().columns[index.column()];
        painter->save();
        painter->setClipRect(option.rect);
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, colours.tint(colours.accent, 0.18F));
        else if (column.isOverwritten)
            painter->fillRect(option.rect, colours.tint(colours.warning, 0.08F));
        if (option.state.testFlag(QStyle::State_HasFocus)) {
            painter->setPen(colours.accent);
            painter->drawRect(option.rect.adjusted(0, 0, -1, -1));
        }
        paintCell(*painter, option.rect, model_.cell(index), column.isNumeric);
        painter->restore();
    }

private:
    const RowsModel& model_;
};

class ProfileHeader : public QHeaderView {
public:
    ProfileHeader(const RowsModel& model, QWidget* parent)
        : QHeaderView(Qt::Horizontal, parent), model_(model) {
        setSectionsClickable(true);
    }

    QSize sizeHint() const override { return {0, fontMetrics().height() * 3 + 17}; }

protected:
    void paintSection(QPainter* painter, const QRect& rect, int section) const override {
        const Theme& colours = theme();
        const ShownColumn& column = model_.rows().columns[section];
        painter->fillRect(rect, colours.border);
        painter->fillRect(rect.adjusted(0, 0, -1, -1), column.isOverwritten
                                                           ? colours.tint(colours.warning)
                                                           : colours.tint(colours.muted, 0.05F));
        QRect line(rect.left() + cellPadding, rect.top() + 5, rect.width() - 2 * cellPadding,
                   fontMetrics().height());
        const auto write = [&](const QString& text, const QFont& font, const QColor& colour) {
            painter->setFont(font);
            painter->setPen(colour);
            painter->drawText(line, Qt::AlignVCenter,
                              painter->fontMetrics().elidedText(text, Qt::ElideRight, line.width()));
            line.translate(0, line.height());
        };
        write(visibleText(column.name), boldFont(), colours.text);
        write(typeLine(column), smallFont(), colours.muted);
        write(qualityLine(column), smallFont(),
              column.profile.untidy > 0 || column.isOverwritten ? colours.warning : colours.muted);

        // From the left: clean values, untidy values, NULLs.
        const auto share = [&](int count) {
            return count == 0 ? 0 : std::max(2, line.width() * count / model_.rowCount());
        };
        const QRect bar(line.left(), line.top() + 3, line.width(), 3);
        painter->fillRect(bar, colours.border);
        if (model_.rowCount() > 0) {
            const QRect values = bar.adjusted(0, 0, -share(column.profile.nulls), 0);
            painter->fillRect(values, colours.warning);
            painter->fillRect(
                values.adjusted(0, 0, -std::min(values.width(), share(column.profile.untidy)), 0),
                colours.tint(colours.success, 0.6F));
        }
    }

private:
    const RowsModel& model_;
};

}

void paintCell(QPainter& painter, const QRect& rect, const std::optional<QString>& cell, bool atRight) {
    const QRect inner = rect.adjusted(cellPadding, 0, -cellPadding, 0);
    if (cell && !cell->isEmpty())
        paintText(painter, inner, *cell, atRight);
    else
        paintTag(painter, inner, cell ? "empty" : "NULL", atRight);
}

RowsTable::RowsTable() {
    setAccessibleName("Rows");
    setHorizontalHeader(new ProfileHeader(model_, this));
    setItemDelegate(new CellDelegate(model_, this));
    setModel(&model_);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    verticalHeader()->setHighlightSections(false);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    const auto command = [&](const QString& text, const QKeySequence& key, const Callback& act) {
        addCommand(this, text, {}, {key}, act, Qt::WidgetShortcut);
    };
    const auto copy = [this](bool withNames) {
        QApplication::clipboard()->setText(model_.textOf(selectedIndexes(), withNames));
    };
    command("&Copy", Qt::CTRL | Qt::Key_C, [copy] { copy(false); });
    command("Copy with Column &Names", Qt::CTRL | Qt::SHIFT | Qt::Key_C, [copy] { copy(true); });
    command("Column &Profile", Qt::CTRL | Qt::Key_I, [this] {
        if (const QModelIndex cell = currentIndex(); cell.isValid())
            QToolTip::showText(viewport()->mapToGlobal(visualRect(cell).center()),
                               model_.headerData(cell.column(), Qt::Horizontal, Qt::ToolTipRole).toString(),
                               this);
    });
}

int RowsTable::widthFor(const ShownColumn& column) const {
    const QFontMetrics small(smallFont());
    int width =
        std::max({QFontMetrics(boldFont()).horizontalAdvance(visibleText(column.name)),
                  small.horizontalAdvance(typeLine(column)), small.horizontalAdvance(qualityLine(column))});
    for (size_t row = 0; row < std::min<size_t>(column.cells.size(), 20); ++row)
        width = std::max(
            width, fontMetrics().horizontalAdvance(visibleText(column.cells[row].value_or("").left(80))));
    return std::min(width, 380) + 2 * cellPadding + 4;
}

void RowsTable::setRows(const ShownRowsPtr& rows) {
    std::map<QString, int> widths;
    for (int column = 0; column < model_.columnCount(); ++column)
        widths[model_.rows().columns[column].name] = columnWidth(column);
    const int scrolled = horizontalScrollBar()->value();
    model_.setRows(rows);
    QList<int> added;
    for (int column = 0; column < model_.columnCount(); ++column) {
        const ShownColumn& shown = rows->columns[column];
        if (!widths.contains(shown.name))
            added << column;
        setColumnWidth(column, std::max(widths[shown.name], widthFor(shown)));
    }
    updateGeometries();
    const bool isRelated = added.size() * 2 <= model_.columnCount();
    horizontalScrollBar()->setValue(isRelated ? scrolled : 0);
    if (isRelated && !added.isEmpty()) {
        scrollTo(model_.index(0, added.back()));
        scrollTo(model_.index(0, added.front()));
    }
}

}
