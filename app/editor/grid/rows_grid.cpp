#include "app/editor/grid/rows_grid.h"

#include "app/editor/grid/cell_painting.h"
#include "app/editor/grid/column_header.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"

#include <QKeyEvent>
#include <QScrollBar>
#include <QTimer>
#include <QToolTip>

namespace rowflow {

RowsGrid::RowsGrid(TableState& table) : table_(table) {
    setAccessibleName("Rows");
    setFrameShape(NoFrame);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    horizontalScrollBar()->setSingleStep(24);
    connect(&table, &TableState::viewChanged, this, &RowsGrid::followView);
    connect(&table, &TableState::arrangementChanged, viewport(), qOverload<>(&QWidget::update));
    connect(&table, &TableState::profiled, viewport(),
            [this] { viewport()->update(0, 0, width(), ColumnHeader::height()); });
}

void RowsGrid::followView() {
    const RowView before = std::exchange(view_, table_.view());
    if (before.store == view_.store && before.members == view_.members && before.order == view_.order)
        return followGrowth();
    std::map<std::string, int> earlier = std::exchange(widths_, {});
    const Schema columns = view_.store ? view_.schema() : Schema();
    QList<int> added;
    for (const Field& field : columns) {
        if (!earlier.contains(field.name))
            added << static_cast<int>(widths_.size());
        widths_[field.name] = earlier.contains(field.name) ? earlier[field.name] : 100;
    }
    isFitted_.assign(columns.size(), false);
    followGrowth();
    if (before.store == view_.store || view_.members || added.size() * 2 > std::ssize(columns))
        verticalScrollBar()->setValue(0);
    // Where most columns stay, those that are new come into view.
    if (added.size() * 2 > std::ssize(columns)) {
        horizontalScrollBar()->setValue(0);
    } else if (!added.isEmpty()) {
        std::vector<size_t> fitted(std::min<size_t>(columns.size(), 40));
        std::iota(fitted.begin(), fitted.end(),
                  std::max(0, added.front() + 8 - static_cast<int>(fitted.size())));
        std::erase_if(fitted, [&](size_t column) { return column >= columns.size(); });
        widenToFit(fitted, pageOf(fitted));
        reveal({added.back(), -1});
        reveal({added.front(), -1});
    }
    anchor_ = current_ = {current_.x() < columnCount() && added.isEmpty() ? current_.x() : -1, -1};
    emit selectionChanged();
}

void RowsGrid::followGrowth() {
    rows_ = static_cast<int>(view_.rows());
    layOut();
}

void RowsGrid::layOut() {
    gutter_ = view_.store
                  ? fontMetrics().horizontalAdvance(groupedNumber(view_.store->rows())) + 2 * cellPadding
                  : 0;
    edges_ = {0};
    for (size_t column = 0; column < isFitted_.size(); ++column)
        edges_.push_back(edges_.back() + widths_[view_.schema()[column].name]);
    horizontalScrollBar()->setRange(0, std::max(0, gutter_ + edges_.back() - viewport()->width()));
    horizontalScrollBar()->setPageStep(viewport()->width());
    verticalScrollBar()->setRange(0, std::max(0, rows_ - rowsInView()));
    verticalScrollBar()->setPageStep(rowsInView());
    viewport()->update();
}

void RowsGrid::widenToFit(const std::vector<size_t>& columns, const Batch& page) {
    constexpr int widest = 380;
    bool hasWidened = false;
    for (const size_t column : columns) {
        const Field& field = view_.schema()[column];
        if (isFitted_[column] || resizedByHand_.contains(field.name))
            continue;
        isFitted_[column] = true;
        const int wanted = std::max(ColumnHeader{table_, column}.width(),
                                    widthOfCells(fontMetrics(), field, *page.columns[column]) + 12);
        int& width = widths_[field.name];
        hasWidened = hasWidened || width < std::min(wanted, widest);
        width = std::max(width, std::min(wanted, widest));
    }
    if (hasWidened)
        layOut();
}

void RowsGrid::setStale(bool isStale) {
    if (std::exchange(isStale_, isStale) != isStale)
        viewport()->update();
}

void RowsGrid::setFavouredColumn(std::optional<size_t> column) {
    favoured_ = column;
    viewport()->update(0, 0, width(), ColumnHeader::height());
}

int RowsGrid::rowsInView() const {
    return std::max(1, (viewport()->height() - ColumnHeader::height()) / rowHeight());
}

std::vector<size_t> RowsGrid::columnsInView() const {
    std::vector<size_t> columns;
    for (int column = cellAt({gutter_, 0}).x(); column >= 0 && column <= cellAt({viewport()->width(), 0}).x();
         ++column)
        columns.push_back(column);
    return columns;
}

Batch RowsGrid::pageOf(const std::vector<size_t>& columns) const {
    const int top = verticalScrollBar()->value();
    return view_.page(top, std::clamp(rows_ - top, 0, rowsInView() + 1), columns);
}

QRect RowsGrid::rectOf(QPoint cell) const {
    constexpr int farRows = 10'000;
    const int row = std::clamp(cell.y() - verticalScrollBar()->value(), -farRows, farRows);
    const int left = cell.x() < 0 ? 0 : gutter_ + edges_[cell.x()] - horizontalScrollBar()->value();
    const int ownWidth = cell.x() < 0 ? gutter_ : edges_[cell.x() + 1] - edges_[cell.x()];
    return cell.y() < 0 ? QRect(left, 0, ownWidth, ColumnHeader::height())
                        : QRect(left, ColumnHeader::height() + row * rowHeight(), ownWidth, rowHeight());
}

QPoint RowsGrid::cellAt(QPoint point) const {
    const int x = point.x() - gutter_ + horizontalScrollBar()->value();
    const auto column = static_cast<int>(std::ranges::upper_bound(edges_, x) - edges_.begin()) - 1;
    const int below = point.y() - ColumnHeader::height();
    return {point.x() < gutter_ ? -1 : std::min(column, columnCount() - 1),
            below < 0 ? -1 : std::min(verticalScrollBar()->value() + below / rowHeight(), rows_ - 1)};
}

std::optional<int> RowsGrid::edgeAt(QPoint point) const {
    const QPoint cell = cellAt(point - QPoint(4, 0));
    const bool isOnEdge = point.y() < ColumnHeader::height() && cell.x() >= 0 &&
                          std::abs(rectOf(cell).right() - point.x()) <= 3;
    return isOnEdge ? std::optional(cell.x()) : std::nullopt;
}

void RowsGrid::reveal(QPoint cell) {
    QScrollBar& across = *horizontalScrollBar();
    QScrollBar& down = *verticalScrollBar();
    if (cell.x() >= 0)
        across.setValue(std::min(edges_[cell.x()], std::max(across.value(), edges_[cell.x() + 1] + gutter_ -
                                                                                viewport()->width())));
    if (cell.y() >= 0)
        down.setValue(std::clamp(down.value(), cell.y() + 1 - rowsInView(), cell.y()));
}

QRect RowsGrid::selection() const {
    return current_.x() < 0 || current_.y() < 0 ? QRect() : QRect::span(anchor_, current_);
}

void RowsGrid::select(QPoint anchor, QPoint current) {
    anchor_ = anchor;
    current_ = current;
    viewport()->update();
    emit selectionChanged();
}

void RowsGrid::selectAll() {
    select({columnCount() - 1, rows_ - 1}, {std::min(0, columnCount() - 1), std::min(0, rows_ - 1)});
}

void RowsGrid::resizeEvent(QResizeEvent*) {
    layOut();
}

void RowsGrid::paintEvent(QPaintEvent* event) {
    const Theme& colours = theme();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), colours.surface);
    if (!view_.store)
        return;
    const std::vector<size_t> columns = columnsInView();
    const Batch page = pageOf(columns);
    widenToFit(columns, page);
    const int top = verticalScrollBar()->value();
    const int bottom = ColumnHeader::height() + static_cast<int>(page.rows) * rowHeight();
    const QRect chosen = selection();
    for (const size_t column :
         event->rect().bottom() < ColumnHeader::height() ? std::vector<size_t>() : columns) {
        const QRect first = rectOf({static_cast<int>(column), top});
        const QRect strip(first.topLeft(), QPoint(first.right(), bottom - 1));
        if (ColumnHeader{table_, column}.isOverwritten())
            painter.fillRect(strip, colours.tint(colours.warning, 0.08F));
        if (!chosen.isEmpty())
            painter.fillRect(strip & (rectOf(chosen.topLeft()) | rectOf(chosen.bottomRight())),
                             colours.tint(colours.accent, 0.18F));
        painter.fillRect(strip.right(), strip.top(), 1, strip.height(), colours.tint(colours.muted));
        paintColumn(painter, first, view_.schema()[column], *page.columns[column]);
    }
    if (!chosen.isEmpty()) {
        painter.setPen(colours.accent);
        painter.drawRect(rectOf(current_).adjusted(0, 0, -1, -2));
    }
    for (const size_t column : columns)
        ColumnHeader{table_, column}.paint(painter, rectOf({static_cast<int>(column), -1}),
                                           static_cast<int>(column) == pointedColumn_);
    paintRowNumbers(painter, page);
    if (QColor veil = colours.surface; isStale_ || table_.isArranging()) {
        veil.setAlpha(150);
        painter.fillRect(viewport()->rect(), veil);
    }
    // Later, so that the rows are on the screen before the cores are taken.
    std::vector<size_t> wanted = columns;
    if (favoured_ && *favoured_ < isFitted_.size())
        wanted.insert(wanted.begin(), *favoured_);
    QTimer::singleShot(0, this, [this, wanted, store = view_.store.get()] {
        if (store == table_.view().store.get() && !isStale_)
            table_.wantProfiles(wanted);
    });
}

/// A row keeps the number that it has in the flow, however the view is arranged.
void RowsGrid::paintRowNumbers(QPainter& painter, const Batch& page) const {
    const Theme& colours = theme();
    const int right = std::min(viewport()->width(), gutter_ + edges_.back() - horizontalScrollBar()->value());
    painter.fillRect(0, 0, gutter_, viewport()->height(), colours.surface);
    painter.fillRect(0, ColumnHeader::height() - 1, gutter_, 1, colours.border);
    painter.setFont(font());
    painter.setPen(colours.muted);
    for (size_t row = 0; row < page.rows; ++row) {
        const QRect cell = rectOf({-1, verticalScrollBar()->value() + static_cast<int>(row)});
        painter.drawText(cell.adjusted(0, 0, -cellPadding, 0), Qt::AlignRight | Qt::AlignVCenter,
                         groupedNumber(page.numbers[row] + 1));
        painter.fillRect(0, cell.bottom(), right, 1, colours.tint(colours.muted));
        painter.fillRect(cell.right(), cell.top(), 1, cell.height(), colours.tint(colours.muted));
    }
}

void RowsGrid::pressHeader(int column, const QMouseEvent& event) {
    const QRect rect = rectOf({column, -1});
    const bool extends = event.modifiers().testFlag(Qt::ShiftModifier);
    if (ColumnHeader::menuButton(rect).contains(event.pos())) {
        emit menuWanted({column, -1}, viewport()->mapToGlobal(ColumnHeader::menuButton(rect).bottomLeft()));
    } else if (ColumnHeader::sortButton(rect).contains(event.pos())) {
        const std::optional<bool> isDescending =
            ColumnHeader{table_, static_cast<size_t>(column)}.direction();
        table_.sortBy(view_.schema()[column].name,
                      isDescending.value_or(false) ? std::nullopt : std::optional(isDescending.has_value()),
                      extends);
    } else {
        select({extends && anchor_.x() >= 0 ? anchor_.x() : column, rows_ - 1},
               {column, std::min(0, rows_ - 1)});
    }
}

void RowsGrid::mousePressEvent(QMouseEvent* event) {
    isSelecting_ = false;
    resized_.reset();
    if (event->button() != Qt::LeftButton || columnCount() == 0)
        return;
    const QPoint cell = cellAt(event->pos());
    const bool extends = event->modifiers().testFlag(Qt::ShiftModifier) && !selection().isEmpty();
    resized_ = edgeAt(event->pos());
    if (resized_)
        return;
    isSelecting_ = cell.x() >= 0 && cell.y() >= 0;
    if (isSelecting_)
        select(extends ? anchor_ : cell, cell);
    else if (cell.x() >= 0)
        pressHeader(cell.x(), *event);
    else if (cell.y() >= 0)
        select({columnCount() - 1, extends ? anchor_.y() : cell.y()}, {0, cell.y()});
    else
        selectAll();
}

void RowsGrid::mouseMoveEvent(QMouseEvent* event) {
    const QPoint cell = cellAt(event->pos());
    if (!event->buttons().testFlag(Qt::LeftButton)) {
        viewport()->setCursor(edgeAt(event->pos()) ? Qt::SplitHCursor : Qt::ArrowCursor);
        if (const int column = event->pos().y() < ColumnHeader::height() ? cell.x() : -1;
            std::exchange(pointedColumn_, column) != column)
            viewport()->update(0, 0, width(), ColumnHeader::height());
    } else if (resized_ && *resized_ < columnCount()) {
        const std::string& name = view_.schema()[*resized_].name;
        widths_[name] = std::max(48, event->pos().x() - rectOf({*resized_, -1}).left());
        resizedByHand_.insert(name);
        layOut();
    } else if (isSelecting_ && !selection().isEmpty()) {
        select(anchor_, {cell.x() < 0 ? std::max(0, current_.x() - 1) : cell.x(),
                         cell.y() < 0 ? std::max(0, verticalScrollBar()->value() - 1) : cell.y()});
        reveal(current_);
    }
}

void RowsGrid::mouseDoubleClickEvent(QMouseEvent* event) {
    const std::optional<int> column = edgeAt(event->pos());
    if (!column)
        return mousePressEvent(event);
    resizedByHand_.erase(view_.schema()[*column].name);
    widths_[view_.schema()[*column].name] = 48;
    isFitted_[*column] = false;
    layOut();
}

void RowsGrid::keyPressEvent(QKeyEvent* event) {
    const bool toEnd = event->modifiers().testFlag(Qt::ControlModifier);
    const int across = toEnd ? columnCount() : 1;
    const int down = toEnd ? rows_ : 1;
    const std::map<int, QPoint> steps{{Qt::Key_Left, {-across, 0}},
                                      {Qt::Key_Right, {across, 0}},
                                      {Qt::Key_Up, {0, -down}},
                                      {Qt::Key_Down, {0, down}},
                                      {Qt::Key_PageUp, {0, -rowsInView()}},
                                      {Qt::Key_PageDown, {0, rowsInView()}},
                                      {Qt::Key_Home, {-columnCount(), toEnd ? -rows_ : 0}},
                                      {Qt::Key_End, {columnCount(), toEnd ? rows_ : 0}}};
    const auto step = steps.find(event->key());
    if (step == steps.end() || rows_ == 0 || columnCount() == 0)
        return event->ignore();
    const QPoint cell(
        std::clamp(current_.x() + step->second.x(), 0, columnCount() - 1),
        static_cast<int>(std::clamp<int64_t>(int64_t{current_.y()} + step->second.y(), 0, rows_ - 1)));
    select(event->modifiers().testFlag(Qt::ShiftModifier) && !selection().isEmpty() ? anchor_ : cell, cell);
    reveal(cell);
}

void RowsGrid::contextMenuEvent(QContextMenuEvent* event) {
    const bool byMouse = event->reason() == QContextMenuEvent::Mouse;
    const QPoint cell = byMouse ? cellAt(event->pos()) : current_;
    if (cell.x() < 0)
        return;
    if (cell.y() >= 0 && !selection().contains(cell))
        select(cell, cell);
    emit menuWanted(cell, byMouse ? event->globalPos() : viewport()->mapToGlobal(rectOf(cell).center()));
}

bool RowsGrid::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave) {
        pointedColumn_ = -1;
        viewport()->update(0, 0, width(), ColumnHeader::height());
    }
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const QPoint cell = cellAt(help->pos());
    const auto column = static_cast<size_t>(cell.x());
    QString tip;
    if (cell.x() >= 0 && cell.y() < 0) {
        tip = ColumnHeader{table_, column}.toolTip();
    } else if (cell.x() >= 0) {
        const std::optional<QString> text =
            cellText(*view_.page(cell.y(), 1, {&column, 1}).columns[column], 0);
        tip = !text ? "NULL: no value" : text->isEmpty() ? "Empty text" : plainTip(*text);
    }
    QToolTip::showText(help->globalPos(), rectOf(cell).contains(help->pos()) ? tip : QString(), viewport(),
                       rectOf(cell));
    return true;
}

}
