#pragma once

#include "app/editor/jobs/shown_rows.h"

#include <QAbstractTableModel>

namespace rowflow {

class RowsModel : public QAbstractTableModel {
public:
    const ShownRows& rows() const { return *rows_; }
    void setRows(ShownRowsPtr rows);

    const std::optional<QString>& cell(const QModelIndex& index) const {
        return rows_->columns[index.column()].cells[index.row()];
    }

    /// Separated by tabs, as a spreadsheet takes them. NULL is empty, and empty text is `""`.
    QString textOf(const QModelIndexList& cells, bool withNames) const;

    int rowCount(const QModelIndex& = {}) const override { return rows_->rows; }
    int columnCount(const QModelIndex& = {}) const override {
        return static_cast<int>(rows_->columns.size());
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    ShownRowsPtr rows_ = noRows({});
};

}
