#pragma once

#include "app/editor/panels/rows_model.h"

#include <QTableView>

namespace rowflow {

/// Draws a value so that NULL, empty text and characters that cannot be seen stand out.
void paintCell(QPainter& painter, const QRect& rect, const std::optional<QString>& cell, bool atRight);

/// Shows rows as plain text, with each column's type and profile in its header.
class RowsTable : public QTableView {
public:
    RowsTable();

    const ShownRows& rows() const { return model_.rows(); }
    /// Columns that stay keep their width. Where most of them stay, those that are new come into view.
    void setRows(const ShownRowsPtr& rows);

private:
    int widthFor(const ShownColumn& column) const;

    RowsModel model_;
};

}
