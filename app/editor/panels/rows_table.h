#pragma once

#include "app/editor/panels/rows_model.h"

#include <QTableView>

namespace rowflow {

/// Shows rows as plain text, with each column's type and profile in its header.
class RowsTable : public QTableView {
public:
    RowsTable();

    const ShownRows& rows() const { return model_.rows(); }
    /// Columns that stay keep their width. A column that is new is scrolled into view if `showNew`.
    void setRows(const ShownRowsPtr& rows, bool showNew);

private:
    int widthFor(const ShownColumn& column) const;

    RowsModel model_;
};

}
