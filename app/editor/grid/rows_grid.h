#pragma once

#include "app/editor/grid/table_state.h"

#include <QAbstractScrollArea>

namespace rowflow {

/// Paints the rows of a view, and lets the user select cells. It holds nothing for each row, unlike a
/// QTableView, so its work does not grow with them.
///
/// A cell is a QPoint, with the column as x and the place in the view as y. The header is at y = -1, and the
/// row numbers are at x = -1.
class RowsGrid : public QAbstractScrollArea {
    Q_OBJECT
public:
    explicit RowsGrid(TableState& table);

    /// Empty where nothing is selected.
    QRect selection() const;
    QPoint current() const { return current_; }
    void select(QPoint anchor, QPoint current);
    void selectAll();
    /// In the viewport.
    QRect rectOf(QPoint cell) const;
    void reveal(QPoint cell);

    /// For rows that have come since the view was shown.
    void followGrowth();
    /// Greys the rows, which are about to be replaced.
    void setStale(bool isStale);
    /// Its profile is worked out first.
    void setFavouredColumn(std::optional<size_t> column);

signals:
    void selectionChanged();
    void menuWanted(QPoint cell, QPoint globalPosition);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    int columnCount() const { return static_cast<int>(edges_.size()) - 1; }
    int rowHeight() const { return fontMetrics().height() + 9; }
    int rowsInView() const;
    std::vector<size_t> columnsInView() const;
    /// The nearest, for a point past the last row or column.
    QPoint cellAt(QPoint point) const;
    std::optional<int> edgeAt(QPoint point) const;
    Batch pageOf(const std::vector<size_t>& columns) const;

    void followView();
    void widenToFit(const std::vector<size_t>& columns, const Batch& page);
    void layOut();
    void pressHeader(int column, const QMouseEvent& event);
    void paintRowNumbers(QPainter& painter, const Batch& page) const;

    TableState& table_;
    RowView view_;
    int rows_ = 0;
    /// By name, so that a column that stays keeps its width.
    std::map<std::string, int> widths_;
    /// Those that have had room made for their cells.
    std::vector<bool> isFitted_;
    std::set<std::string> resizedByHand_;
    /// The left edge of each column, and then the right one of the last.
    std::vector<int> edges_{0};
    int gutter_ = 0;
    QPoint anchor_{-1, -1};
    QPoint current_{-1, -1};
    std::optional<int> resized_;
    bool isSelecting_ = false;
    int pointedColumn_ = -1;
    std::optional<size_t> favoured_;
    bool isStale_ = false;
};

}
